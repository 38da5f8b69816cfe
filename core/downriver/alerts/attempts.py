"""The log of attempts to deliver. Each is written before anything is sent."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from downriver.alerts import outbox
from downriver.alerts.model import Alert
from downriver.alerts.tables import attempts
from downriver.store.columns import among


class Attempt(NamedTuple):
    id: int
    alert_id: int
    channel: str
    started_at: datetime
    ended_at: datetime | None
    error: str | None


def begin(db: Connection, alert: Alert, now: datetime) -> int:
    outbox.update_alert(db, alert.id, attempts=alert.attempts + 1)
    new = attempts.insert().values(alert_id=alert.id, channel=alert.channel, started_at=now)
    attempt_id: int = db.execute(new.returning(attempts.c.id)).scalar_one()
    return attempt_id


def end(db: Connection, attempt_id: int, now: datetime, error: str | None) -> None:
    db.execute(attempts.update().filter_by(id=attempt_id).values(ended_at=now, error=error))


def newest(db: Connection, channel: str, *, ended: bool = False) -> Attempt | None:
    query = select(attempts).filter_by(channel=channel).order_by(attempts.c.id.desc())
    query = query.where(attempts.c.ended_at.is_not(None)) if ended else query
    row = db.execute(query.limit(1)).first()
    return Attempt(*row) if row else None


def of_alerts(db: Connection, alert_ids: Collection[int]) -> dict[int, list[Attempt]]:
    found: dict[int, list[Attempt]] = {each: [] for each in alert_ids}
    query = select(attempts).where(among(attempts.c.alert_id, alert_ids))
    for row in db.execute(query.order_by(attempts.c.id)):
        found[row.alert_id].append(Attempt(*row))
    return found

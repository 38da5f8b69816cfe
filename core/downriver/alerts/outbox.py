"""The alerts that are to be sent, and those that were."""

import uuid
from collections.abc import Collection
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from downriver.alerts.routing import Recipient
from downriver.alerts.tables import alerts
from downriver.store import work
from downriver.store.columns import among


class AlertType(StrEnum):
    OPENED = "incident.opened"
    UPDATED = "incident.updated"
    RESOLVED = "incident.resolved"


class Alert(NamedTuple):
    """A row of `alerts`."""

    id: int
    idempotency_key: str
    incident_id: int
    type: str
    channel: str
    team: str | None
    role: str
    reason: str
    cause_id: int
    severity: str
    incident: dict[str, Any]
    created_at: datetime
    next_attempt_at: datetime | None
    attempts: int
    delivered_at: datetime | None
    error: str | None


def enqueue(
    db: Connection,
    alert_type: str,
    to: Recipient,
    incident: dict[str, Any],
    cause_id: int,
    now: datetime,
) -> None:
    db.execute(
        alerts.insert().values(
            idempotency_key=str(uuid.uuid4()),
            incident_id=int(incident["id"]),
            type=alert_type,
            cause_id=cause_id,
            severity=incident["severity"],
            incident=incident,
            created_at=now,
            next_attempt_at=now,
            **to._asdict(),
        )
    )


def wake_channels(db: Connection, channels: Collection[str], now: datetime) -> None:
    """Delivery is due by channel, so that each keeps its order and a dead one holds up no other."""
    work.mark_due(db, work.Stage.DELIVER, channels, now)


def alerts_about(db: Connection, incident_ids: Collection[int]) -> list[Alert]:
    query = select(alerts).where(among(alerts.c.incident_id, incident_ids)).order_by(alerts.c.id)
    return [Alert(*row) for row in db.execute(query)]


def oldest_unsent(db: Connection, channel: str) -> Alert | None:
    unsent = select(alerts).filter_by(channel=channel).where(alerts.c.next_attempt_at.is_not(None))
    row = db.execute(unsent.order_by(alerts.c.id).limit(1)).first()
    return Alert(*row) if row else None


def record_attempt(
    db: Connection,
    alert: Alert,
    *,
    delivered_at: datetime | None = None,
    error: str | None = None,
    next_attempt_at: datetime | None = None,
) -> None:
    outcome = {"delivered_at": delivered_at, "error": error, "next_attempt_at": next_attempt_at}
    db.execute(
        alerts.update().filter_by(id=alert.id).values(attempts=alert.attempts + 1, **outcome)
    )

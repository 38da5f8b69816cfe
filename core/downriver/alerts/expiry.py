"""Deletes old incidents together with the record of who was told, and old silences."""

from collections.abc import Collection, Iterator
from datetime import datetime
from functools import partial

from sqlalchemy import Connection, Engine, exists, func, select

from downriver.alerts.tables import alerts, attempts, hidden_alerts, silences
from downriver.incidents import expiry
from downriver.store import locks, work
from downriver.store.columns import among
from downriver.store.expiry import Batch, Tally, expired_rows


def expired_incidents(engine: Engine, before: datetime) -> Iterator[Batch]:
    for heads in expiry.over_before(engine, before):
        with engine.connect() as db:
            ids = _told_in_full(db, heads, before)
            found = Tally(
                incidents=len(ids),
                findings=len(expiry.findings_only_of(db, ids)),
                alerts=db.scalar(select(func.count()).where(among(alerts.c.incident_id, ids))) or 0,
            )
        yield Batch(found, partial(_delete, heads, before))


def expired_silences(engine: Engine, before: datetime) -> Iterator[Batch]:
    hid_something = exists().where(hidden_alerts.c.silence_id == silences.c.id)
    return expired_rows(engine, "silences", silences, silences.c.ends_at < before, ~hid_something)


def _told_in_full(db: Connection, heads: Collection[int], before: datetime) -> list[int]:
    """Leaves out the incidents of which somebody is yet to hear."""
    unsent = select(alerts.c.incident_id).where(alerts.c.next_attempt_at.is_not(None))
    waiting = {*db.scalars(unsent), *map(int, work.scheduled_keys(db, work.Stage.NOTIFY))}
    families = expiry.families(db, heads, before)
    return [each for family in families if waiting.isdisjoint(family) for each in family]


def _delete(heads: Collection[int], before: datetime, db: Connection) -> Tally:
    locks.hold(db, locks.Lock.INCIDENTS)
    ids = _told_in_full(db, heads, before)
    ours = among(alerts.c.incident_id, ids)
    db.execute(attempts.delete().where(attempts.c.alert_id == alerts.c.id, ours))
    db.execute(hidden_alerts.delete().where(among(hidden_alerts.c.incident_id, ids)))
    deleted = db.execute(alerts.delete().where(ours)).rowcount
    return Tally(alerts=deleted) + expiry.delete_incidents(db, ids)

"""Silences: periods in which the alerts that match are held back."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import ValidationError
from sqlalchemy import Connection, Row, select

from downriver.alerts.tables import hidden_alerts, silences
from downriver.config.alerting import MuteMatch
from downriver.config.fields import Names
from downriver.config.model import Config
from downriver.errors import DownriverError, NotFoundError
from downriver.incidents.records import get_incident
from downriver.store import locks, work
from downriver.store.paging import Page, Window, fetch_page


class SilenceMatch(MuteMatch):
    incident: Names = ()


class Silence(NamedTuple):
    id: int
    match: SilenceMatch
    starts_at: datetime
    ends_at: datetime
    comment: str
    created_by: str | None

    def state(self, now: datetime) -> str:
        if self.ends_at <= now:
            return "expired"
        return "active" if self.starts_at <= now else "pending"


def add_silence(
    db: Connection,
    config: Config,
    match: Mapping[str, Any],
    *,
    starts_at: datetime,
    ends_at: datetime,
    comment: str,
    created_by: str | None,
) -> Silence:
    if ends_at <= starts_at:
        raise DownriverError("A silence must end after it starts.")
    new = silences.insert().values(
        match=_checked(db, config, match).model_dump(mode="json", exclude_defaults=True),
        starts_at=starts_at,
        ends_at=ends_at,
        comment=comment,
        created_by=created_by,
    )
    return _silence(db.execute(new.returning(silences)).one())


def end_silence(db: Connection, silence_id: int, now: datetime) -> None:
    """What it hid is sent now, if it is still wrong."""
    # Otherwise it might hide one more alert unseen, which would wait for its former end.
    locks.hold(db, locks.Lock.INCIDENTS)
    silence = get_silence(db, silence_id)
    period = {"starts_at": min(silence.starts_at, now), "ends_at": min(silence.ends_at, now)}
    db.execute(silences.update().filter_by(id=silence_id).values(period))
    hid = db.scalars(select(hidden_alerts.c.incident_id).filter_by(silence_id=silence_id))
    work.mark_due(db, work.Stage.NOTIFY, map(str, hid), now)


def get_silence(db: Connection, silence_id: int) -> Silence:
    row = db.execute(select(silences).filter_by(id=silence_id)).first()
    if row is None:
        raise NotFoundError(f"No silence has the id {silence_id}.")
    return _silence(row)


def list_silences(db: Connection, window: Window, ending_after: datetime | None) -> Page[Silence]:
    query = select(silences)
    query = query.where(silences.c.ends_at > ending_after) if ending_after else query
    return fetch_page(db, query, [silences.c.id], window, descending=True).map(_silence)


def active_silences(db: Connection, now: datetime) -> list[Silence]:
    query = select(silences).where(silences.c.starts_at <= now, silences.c.ends_at > now)
    return [_silence(row) for row in db.execute(query.order_by(silences.c.id))]


def _checked(db: Connection, config: Config, given: Mapping[str, Any]) -> SilenceMatch:
    try:
        match = SilenceMatch.model_validate(given)
    except ValidationError as invalid:
        causes = [f"{each['loc'][0]}: {each['msg']}." for each in invalid.errors()]
        raise DownriverError(" ".join(causes)) from None
    for reference in match.channel:
        if not config.channel_named(reference):
            raise DownriverError(f"There is no channel {reference!r}.")
    incidents = tuple(str(get_incident(db, each).id) for each in match.incident)
    return match.model_copy(update={"incident": incidents})


def _silence(row: Row[Any]) -> Silence:
    match = SilenceMatch.model_validate(row.match)
    return Silence(row.id, match, row.starts_at, row.ends_at, row.comment, row.created_by)

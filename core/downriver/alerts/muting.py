"""Which silence or maintenance window hides an alert, and the record of what they hid."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, exists, select

from downriver.alerts.facts import Facts, fits
from downriver.alerts.model import News, Recipient
from downriver.alerts.silences import active_silences
from downriver.alerts.tables import hidden_alerts
from downriver.config.alerting import MuteMatch
from downriver.config.fields import next_time
from downriver.config.model import Config
from downriver.incidents import timeline
from downriver.store.columns import among
from downriver.wording import moment


class Mute(NamedTuple):
    name: str
    until: datetime
    match: MuteMatch
    silence_id: int | None = None


class Mutes:
    """Those that are in force at one time."""

    def __init__(self, db: Connection, config: Config, facts: Facts, now: datetime) -> None:
        self._config, self._facts = config, facts
        self._in_force = list(_maintenance(config, now)) + [
            Mute(f"Silence {each.id} ({each.comment})", each.ends_at, each.match, each.id)
            for each in active_silences(db, now)
            if not each.match.incident or set(each.match.incident) & set(facts.incident_ids)
        ]

    def hiding(self, to: Recipient) -> Mute | None:
        for mute in self._in_force:
            channels = [self._config.channel_named(each) for each in mute.match.channel]
            on_channel = not channels or to.channel in channels
            if on_channel and fits(self._config, mute.match, self._facts, to.team):
                return mute
        return None


def _maintenance(config: Config, now: datetime) -> Iterator[Mute]:
    for window in config.alerts.maintenance:
        start = next_time(window.schedule, now - window.duration, window.timezone)
        if start <= now:
            yield Mute(f"Maintenance {window.name!r}", start + window.duration, window.match)


def record_hidden(db: Connection, incident_id: int, news: News, mute: Mute, now: datetime) -> None:
    """Once, however often the incident is looked at again."""
    what = {
        "incident_id": incident_id,
        "channel": news.to.channel,
        "occasion": news.occasion,
        "hidden_by": mute.name,
    }
    if db.execute(select(hidden_alerts.c.id).filter_by(**what)).first():
        return
    db.execute(
        hidden_alerts.insert().values(**what, team=news.to.team, at=now, silence_id=mute.silence_id)
    )
    text = (
        f"{mute.name} holds back the alert to {news.to.channel} ({news.occasion}) "
        f"until {moment(mute.until)}."
    )
    timeline.record(db, incident_id, timeline.Entry(now, "silenced", None, text))


def was_hidden(db: Connection, incident_ids: Collection[int]) -> bool:
    return bool(db.scalar(select(exists().where(among(hidden_alerts.c.incident_id, incident_ids)))))


def hidden_by_silence(db: Connection, silence_id: int) -> list[dict[str, Any]]:
    query = select(hidden_alerts).filter_by(silence_id=silence_id).order_by(hidden_alerts.c.id)
    return [row._asdict() for row in db.execute(query)]

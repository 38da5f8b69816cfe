"""Tells a replay of history from events that are sent as they happen."""

from datetime import datetime, timedelta

from sqlalchemy import Connection

from downriver.ingest import log
from downriver.ingest.event import parse_event

_HISTORY = timedelta(hours=1)
_PAUSE = timedelta(seconds=2)


def is_replaying(db: Connection, now: datetime) -> bool:
    """Whether old events are arriving, or are still on their way into the graph."""
    if not (newest := log.newest_event(db)):
        return False
    event, arrived_at = newest
    is_under_way = now - arrived_at < _PAUSE or log.oldest_pending_arrival(db) is not None
    return is_under_way and arrived_at - parse_event(event).at > _HISTORY

"""How far the stages have got."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection

from downriver import __version__
from downriver.ingest import log
from downriver.store import work


def status(db: Connection, now: datetime) -> dict[str, Any]:
    # Work may have been marked due between reading the clock and taking the snapshot.
    due_by = now + timedelta(seconds=1)
    return {"version": __version__, **log.counts(db), "pending": work.pending(db, due_by)}

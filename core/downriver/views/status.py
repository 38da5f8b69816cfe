"""How far the stages have got."""

from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from downriver import __version__
from downriver.ingest import log
from downriver.store import work


def status(db: Connection, now: datetime) -> dict[str, Any]:
    return {"version": __version__, **log.counts(db), "pending": work.pending(db, now)}

"""How much work each stage has, and how long it has waited."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, text

from downriver.store.work import Stage


class Load(NamedTuple):
    due: int = 0
    running: int = 0
    # Its last attempt raised an error, and it waits to be tried again.
    failing: int = 0
    # The longest that any of the due work has waited for a worker.
    waited: timedelta = timedelta(0)


def by_stage(db: Connection, now: datetime) -> dict[Stage, Load]:
    """Reads one row for each thing that is watched, however long the history."""
    rows = db.execute(
        text("""
            SELECT stage, count(*) FILTER (WHERE waits_since <= :now),
                count(*) FILTER (WHERE leased_until > :now),
                count(*) FILTER (WHERE lease IS NULL AND attempts > 0),
                :now - least(min(waits_since), :now)
            FROM (SELECT *, coalesce(leased_until, due_at) AS waits_since FROM work) each
            GROUP BY stage"""),
        {"now": now},
    )
    found = {stage: Load(*load) for stage, *load in rows}
    return {stage: found.get(stage, Load()) for stage in Stage}

"""The rank stage. Ranking jobs reads every run of a period, so with many jobs it is done ahead."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, Engine, select

from downriver.config.model import Config
from downriver.lineage.tables import jobs
from downriver.metrics.job_statistics import FIGURES, top_jobs
from downriver.metrics.tables import job_rankings
from downriver.store import bulk, work

# The periods that the UI offers.
DAYS = (7, 30, 90)
# As many as a request may ask for. So few jobs are quickly ranked when it does.
LENGTH = 1000
# A longer period costs more to rank, and changes more slowly.
_REST_PER_DAY = timedelta(minutes=4)


class Ranking(NamedTuple):
    job_ids: list[str]
    at: datetime


def schedule_rankings(db: Connection, _config: Config, now: datetime) -> None:
    work.mark_due(db, work.Stage.RANK, map(str, DAYS), now)


def rank_due(engine: Engine, _config: Config, now: datetime | None = None) -> int:
    def handle(keys: Sequence[str], at: datetime) -> work.NextDue:
        (days,) = map(int, keys)
        with engine.begin() as db:
            if db.scalar(select(jobs.c.id).offset(LENGTH).limit(1)):
                store_rankings(db, days, at)
        return {str(days): at + days * _REST_PER_DAY}

    return work.drain(engine, work.Stage.RANK, handle, lease=timedelta(hours=1), now=now)


def store_rankings(db: Connection, days: int, now: datetime) -> None:
    ranked = top_jobs(db, now - timedelta(days=days), now, FIGURES, LENGTH)
    rows = [{"days": days, "figure": by, "at": now, "job_ids": ranked[by]} for by in FIGURES]
    bulk.upsert(db, job_rankings, rows)


def stored_ranking(db: Connection, figure: str, days: int, now: datetime) -> Ranking | None:
    """None unless the workers keep it up."""
    query = select(job_rankings.c.job_ids, job_rankings.c.at).filter_by(days=days, figure=figure)
    row = db.execute(query.where(job_rankings.c.at > now - 2 * days * _REST_PER_DAY)).first()
    return Ranking(*row) if row else None

"""Keeps the estimates that judging makes, as making one reads hundreds of jobs' runs."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from downriver.judge.checks.forecast import Arrival
from downriver.judge.checks.tables import estimates
from downriver.store import bulk
from downriver.store.columns import among


class Estimate(NamedTuple):
    dataset_id: str
    at: datetime
    path: list[str]
    blocker_id: str | None = None
    trouble: str | None = None


def store_estimates(
    db: Connection, datasets: Collection[str], arrivals: Mapping[str, Arrival]
) -> None:
    if unknown := set(datasets) - arrivals.keys():
        db.execute(estimates.delete().where(among(estimates.c.dataset_id, unknown)))
    rows = []
    for dataset, arrival in sorted(arrivals.items()):
        blame = (arrival.blocker.job_id, arrival.blocker.trouble) if arrival.blocker else ()
        rows.append(Estimate(dataset, arrival.at, list(arrival.path), *blame)._asdict())
    bulk.upsert(db, estimates, rows)


def estimates_of(db: Connection, datasets: Collection[str]) -> list[Estimate]:
    rows = db.execute(select(estimates).where(among(estimates.c.dataset_id, datasets)))
    return [Estimate(*row) for row in rows]

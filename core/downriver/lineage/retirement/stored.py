"""Stores and reads the times at which datasets, jobs and consumers were retired."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

import msgspec
from sqlalchemy import Connection, select, tuple_

from downriver.lineage.retirement.tables import retirements
from downriver.lineage.tables import IS_REPORTED
from downriver.store import bulk
from downriver.store.columns import among
from downriver.store.lookup import ANY_ID, rows_of


class Retirement(msgspec.Struct, frozen=True):
    """A row of `retirements`, where the fields are explained."""

    subject_id: str
    at: datetime
    job_namespace_id: str | None = None


def add_retirements(db: Connection, new: Collection[Retirement]) -> None:
    bulk.insert_missing(db, retirements, new)


def remove_retirements(db: Connection, old: Collection[Retirement]) -> None:
    keys = [(each.subject_id, each.at) for each in old]
    db.execute(retirements.delete().where(tuple_(*retirements.primary_key).in_(keys)))


def has_retirements(db: Connection) -> bool:
    return db.scalar(select(retirements.c.at).limit(1)) is not None


def retirements_of(db: Connection, ids: Collection[str]) -> dict[str, list[Retirement]]:
    """Returns the retirements of those subjects that have any, oldest first."""
    query = select(retirements).where(among(retirements.c.subject_id, ids))
    found = defaultdict(list)
    for row in db.execute(query.order_by(retirements.c.at)) if ids else ():
        found[row.subject_id].append(Retirement(*row))
    return dict(found)


def retirement_times(db: Connection, ids: Collection[str]) -> dict[str, list[datetime]]:
    """Returns when each of those subjects was retired that ever was, oldest first."""
    query = f"""
        SELECT subject_id, array_agg(at ORDER BY at) FROM retirements
        WHERE subject_id = {ANY_ID} GROUP BY 1"""
    return dict(rows_of(db, query, ids))


def no_longer_written(db: Connection, main_ids: Collection[str]) -> set[str]:
    """Returns the datasets without a write since they, or all their writers, were retired."""
    query = f"""
        SELECT m.main_id FROM datasets m LEFT JOIN edges ON output_id = m.id AND {IS_REPORTED}
        WHERE m.main_id = {ANY_ID} GROUP BY 1
        HAVING count(edges.id) FILTER (WHERE valid_to IS NULL) = 0 AND max((
            SELECT max(at) FROM retirements WHERE subject_id IN (m.id, edges.job_id))) >= max((
            SELECT max(at) FROM dataset_reports WHERE dataset_id = m.id AND wrote))"""
    return {key for (key,) in rows_of(db, query, main_ids)} if has_retirements(db) else set()


def retired_among(db: Connection, ids: Collection[str]) -> dict[str, datetime]:
    """Returns those of some datasets, jobs and consumers that are retired now, and since when."""
    query = " UNION ALL ".join(
        f"SELECT id, retired_at FROM {table} WHERE retired_at IS NOT NULL AND id = {ANY_ID}"
        for table in ("datasets", "jobs", "consumers")
    )
    return dict(rows_of(db, query, ids))


def retired_by_a_manifest(db: Connection, main_ids: Collection[str]) -> set[str]:
    """Returns the datasets that are retired now because they left a manifest."""
    query = f"""
        SELECT main.id FROM datasets main
        JOIN datasets m ON m.main_id = main.id JOIN retirements ON subject_id = m.id
        WHERE main.id = {ANY_ID} AND at = main.retired_at AND job_namespace_id IS NOT NULL"""
    return {key for (key,) in rows_of(db, query, main_ids)}

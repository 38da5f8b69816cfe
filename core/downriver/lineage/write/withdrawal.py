"""Removes what events gave the graph, so that they can be projected again with another meaning."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, func, select, tuple_

from downriver.lineage import tables
from downriver.lineage.edges import Declaration
from downriver.lineage.retirement.tables import inventory_members, retirements
from downriver.lineage.runs.assertions import Assertion
from downriver.lineage.tables import EVENTS_EXPIRED, assertions, declarations, runs
from downriver.lineage.write.edges import refresh_all_edges
from downriver.lineage.write.runs import replace_reports
from downriver.store.columns import among


def vacate_jobs(db: Connection, new_ids: Mapping[str, str]) -> tuple[set[int], set[str]]:
    """Moves jobs' runs to new ids, and deletes all else that the old ids have.

    Returns the ids of those runs' events, and the datasets that have lost an edge.
    """
    if not new_ids:
        return set(), set()
    of_runs = select(func.unnest(runs.c.event_ids)).where(~EVENTS_EXPIRED)
    event_ids = set(db.scalars(of_runs.where(among(runs.c.job_id, new_ids))))
    for old, new in new_ids.items():
        for column in (runs.c.job_id, assertions.c.job_id, retirements.c.subject_id):
            db.execute(column.table.update().where(column == old).values({column: new}))
    for column in (
        declarations.c.job_id,
        tables.attributes.c.subject_id,
        tables.facets.c.subject_id,
        inventory_members.c.subject_id,
        tables.job_names.c.job_id,
        tables.jobs.c.id,
        tables.ownership_records.c.subject_id,
    ):
        db.execute(column.table.delete().where(among(column, new_ids)))
    return event_ids, refresh_all_edges(db, new_ids)


def remove_assertions(db: Connection, reported: Collection[Assertion]) -> set[str]:
    """Deletes those of the results that are stored, and returns their datasets."""
    if not reported:
        return set()
    keys = [(each.dataset_id, each.id, each.at) for each in reported]
    stored = tuple_(assertions.c.dataset_id, assertions.c.id, assertions.c.at).in_(keys)
    return set(db.scalars(assertions.delete().where(stored).returning(assertions.c.dataset_id)))


def remove_runless(
    db: Connection, report_ids: Collection[str], declared: Collection[Declaration]
) -> set[str]:
    """Deletes the reports and declarations of events without a run. Returns what that changed."""
    changed = replace_reports(db, report_ids, []).liveness if report_ids else set()
    if not declared:
        return changed
    keys = [(each.job_id, each.author_id, each.at, each.lineage_id) for each in declared]
    stored = declarations.delete().where(tuple_(*declarations.primary_key).in_(keys))
    job_ids = set(db.scalars(stored.returning(declarations.c.job_id)))
    return changed | refresh_all_edges(db, job_ids)

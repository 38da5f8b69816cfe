"""The SQL with which log compaction reads and deletes old runs, reports and declarations.

"shape_id" in these queries is the stored name of `lineage_id`.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, func, select, text, tuple_

from downriver.lineage.documents import load_documents
from downriver.lineage.edges import JOB_EVENTS, Declaration, RunLineage
from downriver.lineage.runs.model import Run, RunState
from downriver.lineage.schemas import PARTIAL
from downriver.lineage.tables import (
    EVENTS_EXPIRED,
    dataset_reports,
    declarations,
    edge_checkpoints,
    jobs,
    run_lineages,
    runs,
    schema_versions,
)
from downriver.lineage.write.periods import LineageReport
from downriver.store.columns import among

# A run's position in the order of its job's runs: its `first_at` and its id.
RunPosition = tuple[datetime, str]
BEGINNING: RunPosition = (datetime(1, 1, 2, tzinfo=UTC), "00000000-0000-0000-0000-000000000000")
# Declarations as a table, from the parameters that `_columns_of` makes.
_DECLARATIONS = """unnest(CAST(:job_id AS uuid[]), CAST(:author_id AS uuid[]),
    CAST(:at AS timestamptz[]), CAST(:lineage_id AS uuid[])) d (job_id, author_id, at, shape_id)"""


def job_ids_after(db: Connection, after: str, limit: int) -> list[str]:
    """Returns the next job ids above `after`, in order."""
    return list(
        db.scalars(select(jobs.c.id).where(jobs.c.id > after).order_by(jobs.c.id).limit(limit))
    )


def with_runs_before(db: Connection, job_ids: Collection[str], before: datetime) -> set[str]:
    """Returns those of the jobs that have a run that began before a time."""
    first = select(func.min(runs.c.first_at)).where(runs.c.job_id == jobs.c.id).scalar_subquery()
    return set(db.scalars(select(jobs.c.id).where(among(jobs.c.id, job_ids), first < before)))


def start_of_newest(db: Connection, job_id: str, count: int) -> datetime:
    """Returns when the oldest of the job's `count` newest runs began."""
    query = select(runs.c.first_at).filter_by(job_id=job_id).order_by(runs.c.first_at.desc())
    start: datetime | None = db.scalar(query.offset(count - 1).limit(1))
    return start or BEGINNING[0]


def runs_between(
    db: Connection,
    job_id: str,
    after: RunPosition,
    before: datetime,
    limit: int,
    *,
    events_expired: bool,
) -> list[Run]:
    """Returns a job's next runs in order: those whose events have expired, or those with events."""
    order = (runs.c.first_at, runs.c.id)
    query = select(*(runs.c[field] for field in Run.__struct_fields__)).filter_by(job_id=job_id)
    query = query.where(tuple_(*order) > after, runs.c.first_at < before)
    rows = db.execute(
        query.where(EVENTS_EXPIRED if events_expired else ~EVENTS_EXPIRED)
        .order_by(*order)
        .limit(limit)
    )
    return [Run(*row) for row in rows]


def edge_reports(
    db: Connection, window: Sequence[Run], after: RunPosition
) -> dict[RunPosition, LineageReport]:
    """Returns the lineage reports of the runs, and of the job events since `after`, in order."""
    place = tuple_(declarations.c.at, declarations.c.lineage_id)
    job_events = db.execute(
        select(declarations)
        .filter_by(job_id=window[0].job_id, author_id=JOB_EVENTS)
        .where(place > after, place <= (window[-1].first_at, window[-1].id))
    ).all()
    ids = {row.lineage_id for row in job_events} | {
        run.lineage_id for run in window if run.lineage_id
    }
    known = load_documents(db, ids, RunLineage, run_lineages)
    reports = {
        (row.at, row.lineage_id): LineageReport(
            row.at, row.at, None, known[row.lineage_id], is_declaration=True
        )
        for row in job_events
    }
    for run in window:
        if run.lineage_id:
            completed_at = run.ended_at if run.state == RunState.COMPLETED else None
            reports[run.first_at, run.id] = LineageReport(
                run.first_at,
                run.last_at,
                completed_at,
                known[run.lineage_id],
                parent_id=run.parent_id,
            )
    return dict(sorted(reports.items()))


def dataset_reports_of(db: Connection, run_ids: Collection[str]) -> Sequence[Row[Any]]:
    """Returns the runs' dataset reports.

    Each says in `shows_change` whether the history of a schema would differ without it.
    """
    query = text("""
        SELECT run_id, dataset_id, at, wrote, change, quality IS NOT NULL AS has_metrics,
            schema_id, observer, observed_at,
            CASE WHEN observer = :partial THEN observed_at = (
                SELECT max(since) FROM schema_versions v
                WHERE (v.dataset_id, v.observer) = (r.dataset_id, r.observer))
            WHEN observer IS NOT NULL THEN coalesce((
                SELECT true FROM schema_versions v
                WHERE (v.dataset_id, v.observer, v.since)
                    = (r.dataset_id, r.observer, r.observed_at)), (
                -- It hides another schema that was seen at the same instant.
                SELECT true FROM dataset_reports other
                WHERE (other.dataset_id, other.at, other.observer)
                    = (r.dataset_id, r.observed_at, r.observer)
                    AND other.schema_id > r.schema_id LIMIT 1))
            END AS shows_change
        FROM dataset_reports r WHERE run_id = ANY(CAST(:ids AS uuid[]))""")
    return db.execute(query, {"ids": list(run_ids), "partial": PARTIAL}).all()


def redundant_declarations(db: Connection, given: Collection[Declaration]) -> set[Declaration]:
    """Returns the declarations that equal the previous and the next one, with no run in between."""
    if not given:
        return set()
    neighbour = """
        SELECT at, shape_id FROM declarations n
        WHERE (n.job_id, n.author_id) = (d.job_id, d.author_id)
            AND (n.at, n.shape_id) {} (d.at, d.shape_id)
        ORDER BY n.at {way}, n.shape_id {way} LIMIT 1"""
    query = text(f"""
        SELECT d.* FROM {_DECLARATIONS},
            LATERAL ({neighbour.format("<", way="DESC")}) earlier,
            LATERAL ({neighbour.format(">", way="ASC")}) later
        WHERE earlier.shape_id = d.shape_id AND later.shape_id = d.shape_id
            AND (d.author_id <> :job_events OR (
                SELECT true FROM runs
                WHERE runs.job_id = d.job_id AND first_at BETWEEN earlier.at AND later.at
                    AND runs.shape_id IS NOT NULL LIMIT 1) IS NULL)""")
    rows = db.execute(query, {**_columns_of(given), "job_events": JOB_EVENTS})
    return {Declaration(*row) for row in rows}


def delete_declarations(db: Connection, given: Collection[Declaration]) -> None:
    if given:
        query = text(f"""
            DELETE FROM declarations n USING {_DECLARATIONS}
            WHERE (n.job_id, n.author_id, n.at, n.shape_id)
                = (d.job_id, d.author_id, d.at, d.shape_id)""")
        db.execute(query, _columns_of(given))


def detach_events(db: Connection, old: Sequence[Run]) -> None:
    """Keeps runs as history only, by clearing their events, lineage and schemas."""
    if not old:
        return
    ids = [run.id for run in old]
    _delete_partial_schemas(db, ids)
    db.execute(runs.update().where(among(runs.c.id, ids)).values(event_ids=[], lineage_id=None))
    seen = among(dataset_reports.c.run_id, ids), dataset_reports.c.observer.is_not(None)
    db.execute(
        dataset_reports.update()
        .where(*seen)
        .values(schema_id=None, observer=None, observed_at=None)
    )


def delete_runs(db: Connection, ids: Collection[str]) -> None:
    """Deletes runs and their dataset reports. A runless event's reports are under its digest."""
    if ids:
        _delete_partial_schemas(db, ids)
        db.execute(dataset_reports.delete().where(among(dataset_reports.c.run_id, ids)))
        db.execute(runs.delete().where(among(runs.c.id, ids)))


def drop_checkpoint(db: Connection, job_id: str, within: datetime) -> None:
    """Deletes a job's edge checkpoint if it lies among the compacted runs.

    It would mix edges derived from all runs with edges derived from those that are left.
    """
    db.execute(
        edge_checkpoints.delete()
        .filter_by(job_id=job_id)
        .where(edge_checkpoints.c.before <= within)
    )


def events_shared_with(db: Connection, fallback_run_ids: Collection[str]) -> set[int]:
    """Returns the events of the stored runs that have one of these fallback run ids.

    One run from dbt's artifacts may complete several runs, which then share its events.
    """
    if not fallback_run_ids:
        return set()
    query = select(func.unnest(runs.c.event_ids)).where(
        among(runs.c.fallback_run_id, fallback_run_ids)
    )
    return set(db.scalars(query))


def _delete_partial_schemas(db: Connection, run_ids: Collection[str]) -> None:
    """Deletes the partial schema versions that these runs reported.

    Readers that take turns each make a version, and only the newest is ever shown.
    """
    versions, reports = schema_versions.c, dataset_reports.c
    db.execute(
        schema_versions.delete().where(
            among(reports.run_id, run_ids),
            reports.observer == PARTIAL,
            versions.observer == PARTIAL,
            versions.dataset_id == reports.dataset_id,
            versions.since == reports.observed_at,
        )
    )


def _columns_of(given: Collection[Declaration]) -> Mapping[str, list[Any]]:
    return {name: [getattr(each, name) for each in given] for name in Declaration.__struct_fields__}

"""Writes runs, dataset reports and declarations, and derives again what depends on them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from msgspec import Raw
from sqlalchemy import Connection, select

from downriver.lineage.documents import missing_documents
from downriver.lineage.edges import JOB_EVENTS, Declaration
from downriver.lineage.runs.model import DatasetReport, Run, RunState
from downriver.lineage.schemas import refresh_versions
from downriver.lineage.tables import dataset_reports, declarations, run_lineages, runs
from downriver.lineage.write import liveness
from downriver.lineage.write.edge_replay import Replay, first_changes
from downriver.lineage.write.edges import refresh_declared_edges, refresh_run_edges
from downriver.store import bulk
from downriver.store.columns import among
from downriver.store.earliest import earliest_by_key


class ChangedReports(NamedTuple):
    """The datasets that are affected by replacing some runs' reports."""

    # Those that may have been dropped or brought back.
    liveness: set[str]
    written: set[str]
    # Those that have lost a write, as when a late FAIL takes it back.
    unwritten: set[str]


def missing_lineages(db: Connection, ids: Collection[str]) -> list[str]:
    """Returns those of the ids that no stored run lineage has."""
    return missing_documents(db, ids, run_lineages)


def store_lineages(db: Connection, json_by_id: Mapping[str, bytes]) -> None:
    """Stores run lineages that are already encoded as JSON."""
    rows = [{"id": key, "body": Raw(body)} for key, body in json_by_id.items()]
    bulk.insert_missing(db, run_lineages, rows)


def replace_runs(
    db: Connection, before: Sequence[Run], after: Sequence[Run], ahead: Mapping[str, Replay]
) -> set[str]:
    """Replaces stored runs and updates their jobs' edges. Returns the datasets on changed edges."""
    if gone := {run.id for run in before} - {run.id for run in after}:
        db.execute(runs.delete().where(among(runs.c.id, gone)))
    bulk.upsert(db, runs, after)
    return refresh_run_edges(db, first_changes([*before, *after]), ahead)


def replace_reports(
    db: Connection, of_runs: Collection[str], reports: Sequence[DatasetReport]
) -> ChangedReports:
    """Replaces the runs' dataset reports, and updates the schema versions."""
    columns = dataset_reports.c
    removed = db.execute(
        dataset_reports.delete()
        .where(among(columns.run_id, of_runs))
        .returning(
            columns.dataset_id, columns.change, columns.observed_at, columns.wrote, columns.at
        )
    ).all()
    bulk.insert_missing(db, dataset_reports, reports)
    touched: list[Any] = [*removed, *reports]
    refresh_versions(
        db, earliest_by_key((r.dataset_id, r.observed_at) for r in touched if r.observed_at)
    )
    # A change other than a drop, such as a job's daily overwrite, matters only to a dropped table.
    changed = {each.dataset_id for each in touched if each.change == "DROP"}
    changed |= {each.dataset_id for each in removed if each.change}
    reviving = {each.dataset_id for each in reports if each.change or each.wrote}
    before, after = _last_writes(removed), _last_writes(reports)
    return ChangedReports(
        changed | before.keys() | liveness.now_dropped(db, reviving),
        set(after),
        {key for key, at in before.items() if key not in after or after[key] < at},
    )


def add_declarations(db: Connection, rows: Sequence[Declaration]) -> set[str]:
    """Stores declarations and updates their jobs' edges. Returns the datasets on changed edges."""
    bulk.insert_missing(db, declarations, rows)
    own = [(row.job_id, row.at) for row in rows if row.author_id == JOB_EVENTS]
    others = {row.job_id for row in rows if row.author_id != JOB_EVENTS}
    return refresh_run_edges(db, earliest_by_key(own)) | refresh_declared_edges(db, others)


def jobs_of_relatives(db: Connection, changed: Sequence[Run]) -> set[str]:
    """Returns the jobs of these runs' failed ancestors and descendants.

    They need evaluating again, because whether a failure counts depends on the runs above and
    below.
    """
    found: set[str] = set()
    for own, other in ((runs.c.id, runs.c.parent_id), (runs.c.parent_id, runs.c.id)):
        upwards = own is runs.c.id
        ids = {run.parent_id if upwards else run.id for run in changed if run.ended_at}
        seen: set[str | None] = {None}
        while ids := ids - seen:
            seen |= ids
            failed = select(runs.c.job_id, other).filter_by(state=RunState.FAILED)
            rows = db.execute(failed.where(among(own, ids))).all()
            found |= {job for job, _ in rows}
            ids = {following for _, following in rows}
    return found


def _last_writes(reports: Iterable[Any]) -> dict[str, datetime]:
    return dict(sorted((each.dataset_id, each.at) for each in reports if each.wrote))

"""Keeps the edges table equal to what the jobs' runs and declarations imply."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime

from sqlalchemy import Connection, select, text

from downriver.lineage.documents import load_documents
from downriver.lineage.edges import JOB_EVENTS, RunLineage
from downriver.lineage.retirement.stored import retirement_times
from downriver.lineage.tables import declarations, edge_checkpoints, edges, run_lineages
from downriver.lineage.write.edge_patterns import add_patterns
from downriver.lineage.write.edge_replay import BEGINNING, EdgeRow, Replay, edge_rows, replay_stored
from downriver.lineage.write.periods import EdgeTimeline, LineageReport
from downriver.store import bulk
from downriver.store.columns import among
from downriver.store.lookup import Ids, Times

# An edge's id is a hash of its period, so a stored `valid_to` can differ only if it was replaced.
_UPDATE_AN_EDGE = """
    ON CONFLICT (id) DO UPDATE SET (closed_by, column_maps, pattern_id)
        = (excluded.closed_by, excluded.column_maps, excluded.pattern_id)
    WHERE (edges.closed_by, edges.column_maps, edges.pattern_id)
        IS DISTINCT FROM (excluded.closed_by, excluded.column_maps, excluded.pattern_id)"""


def refresh_run_edges(
    db: Connection, changed_since: Mapping[str, datetime], ahead: Mapping[str, Replay] | None = None
) -> set[str]:
    """Derives edges again from runs and job events. Returns the datasets whose edges changed.

    `changed_since` has the earliest `first_at` among each job's changed runs. `ahead` has the
    replays that were made before the lock was taken.
    """
    if not changed_since:
        return set()
    replays = replay_stored(db, changed_since, ahead or {})
    bulk.upsert(db, edge_checkpoints, [each.checkpoint_row for each in replays.values()])
    rewritten = {job: each.edge_rows for job, each in replays.items() if each.edge_rows is not None}
    since = {job: replays[job].history.start for job in rewritten}
    return _rewrite(db, rewritten, since, declared=False)


def refresh_declared_edges(db: Connection, job_ids: Collection[str]) -> set[str]:
    """Derives the jobs' declared edges again. Returns the datasets whose edges changed."""
    if not job_ids:
        return set()
    query = select(declarations).where(among(declarations.c.job_id, job_ids))
    query = query.where(declarations.c.author_id != JOB_EVENTS)
    rows_by_time = db.execute(query.order_by(declarations.c.at, declarations.c.lineage_id)).all()
    known = load_documents(db, {row.lineage_id for row in rows_by_time}, RunLineage, run_lineages)
    # By (job's id, author's id).
    timelines: dict[tuple[str, str], EdgeTimeline] = defaultdict(EdgeTimeline)
    for row in rows_by_time:
        timelines[row.job_id, row.author_id].add(
            LineageReport(row.at, row.at, None, known[row.lineage_id], is_declaration=True)
        )
    rows: dict[str, list[EdgeRow]] = {job: [] for job in job_ids}
    retired = retirement_times(db, job_ids)
    for (job, author), timeline in timelines.items():
        rows[job] += edge_rows(job, timeline.periods(retired.get(job, ())), author)
    return _rewrite(db, rows, dict.fromkeys(job_ids, BEGINNING), declared=True)


def refresh_all_edges(db: Connection, job_ids: Collection[str]) -> set[str]:
    """Derives the jobs' edges again from their whole history. Returns the datasets on them."""
    if not job_ids:
        return set()
    db.execute(edge_checkpoints.delete().where(among(edge_checkpoints.c.job_id, job_ids)))
    of_runs = refresh_run_edges(db, dict.fromkeys(job_ids, BEGINNING))
    return of_runs | refresh_declared_edges(db, job_ids)


def _rewrite(
    db: Connection,
    rows: Mapping[str, list[EdgeRow]],
    since: Mapping[str, datetime],
    *,
    declared: bool,
) -> set[str]:
    """Replaces each job's edges, except those closed before `since`. Returns their datasets."""
    if not rows:
        return set()
    wanted = {row["id"]: row for each in rows.values() for row in each}
    removed = db.execute(
        text("""
            DELETE FROM edges
            USING unnest(CAST(:ids AS uuid[]), CAST(:times AS timestamptz[])) job (id, since)
            WHERE job_id = job.id AND declared = :declared
                AND (closed_by IS NULL OR closed_by >= job.since)
                AND edges.id NOT IN (SELECT unnest(CAST(:kept AS uuid[])))
            RETURNING input_id, output_id"""),
        {
            "ids": Ids(since),
            "times": Times(since.values()),
            "declared": declared,
            "kept": Ids(wanted),
        },
    ).all()
    if not declared:
        add_patterns(db, wanted.values())
    bulk.insert(db, edges, wanted.values(), _UPDATE_AN_EDGE)
    ends = [*removed, *((row["input_id"], row["output_id"]) for row in wanted.values())]
    return {dataset for pair in ends for dataset in pair if dataset}

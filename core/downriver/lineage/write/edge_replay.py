"""Works out a job's edges by replaying its runs, in order of time, through an `EdgeTimeline`.

A checkpoint stores the edges that were open at some time, so that a new run replays only the runs
since then. Nothing here writes. A replay depends only on its `JobHistory`, so it can be made before
the graph's lock is taken, and is used under the lock if the history turns out to be the same.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection

from downriver.lineage.documents import document_id, load_documents
from downriver.lineage.edges import JOB_EVENTS, RunLineage
from downriver.lineage.retirement.stored import retirement_times
from downriver.lineage.runs.model import Run, RunState
from downriver.lineage.tables import run_lineages
from downriver.lineage.write.periods import EdgeInterval, EdgeTimeline, LineageReport
from downriver.store import jsonb
from downriver.store.earliest import earliest_by_key
from downriver.store.lookup import ANY_ID, Times, rows_of

BEGINNING = datetime(1, 1, 2, tzinfo=UTC)
# A checkpoint is taken before the runs that may still change: the newest, and recent unfinished
# ones. An event for a run before the checkpoint only costs a replay of that job's history.
_RECENT_RUNS = 2
_UNFINISHED_FOR = timedelta(days=1)

_CHECKPOINTS = f"""
    SELECT job_id, before, CAST(open_edges AS text), digest FROM edge_checkpoints
    WHERE job_id = {ANY_ID}"""
# "shape_id" is the stored name of `lineage_id`.
_REPORTS = """
    SELECT job.id, r.*
    FROM unnest(CAST(:ids AS uuid[]), CAST(:times AS timestamptz[])) job (id, since),
        LATERAL (
            SELECT first_at, id, last_at, ended_at, state, shape_id, parent_id FROM runs
            WHERE job_id = job.id AND first_at >= job.since AND shape_id IS NOT NULL
            UNION ALL
            SELECT at, shape_id, at, at, NULL, shape_id, NULL FROM declarations
            WHERE job_id = job.id AND author_id = :job_events AND at >= job.since) r"""

EdgeRow = dict[str, Any]

_periods = msgspec.json.Decoder(list[EdgeInterval])
_lineage = msgspec.json.Decoder(RunLineage)


class _Checkpoint(msgspec.Struct, gc=False):
    """A row of `edge_checkpoints`: the edges that the runs before a time left open, as JSON."""

    before: datetime
    open_edges: str
    # A hash of the job's edges as they were last written, so that unchanged ones are not rewritten.
    digest: str


class _Report(msgspec.Struct, gc=False):
    """A run, or a job event, which has no state."""

    first_at: datetime
    id: str
    last_at: datetime
    ended_at: datetime | None
    state: str | None
    lineage_id: str
    parent_id: str | None


class JobHistory(NamedTuple):
    """All that a job's edges are derived from: a checkpoint, and the reports since then."""

    checkpoint: _Checkpoint | None
    # By their time and id, which is the order in which they are replayed.
    reports: dict[tuple[datetime, str], _Report]
    retired_at: Sequence[datetime]

    @property
    def start(self) -> datetime:
        return self.checkpoint.before if self.checkpoint else BEGINNING

    @property
    def lineage_ids(self) -> set[str]:
        return {each.lineage_id for each in self.reports.values()}


class Replay(NamedTuple):
    """What is to be written for a history. `edge_rows` is None if no edge has changed."""

    history: JobHistory
    checkpoint_row: dict[str, Any]
    edge_rows: list[EdgeRow] | None


def first_changes(runs: Iterable[Run]) -> dict[str, datetime]:
    """Returns, for each job, the earliest `first_at` among those of the runs that have lineage."""
    return earliest_by_key((run.job_id, run.first_at) for run in runs if run.lineage_id)


def replay_ahead(
    db: Connection, before: Sequence[Run], after: Sequence[Run], new_lineages: Mapping[str, bytes]
) -> dict[str, Replay]:
    """Replays the histories that jobs will have once the runs `before` are replaced by `after`.

    `new_lineages` has the JSON of the lineages that are not stored yet.
    """
    histories = _histories(db, first_changes([*before, *after]))
    for run in before:
        if run.lineage_id:
            histories[run.job_id].reports.pop((run.first_at, run.id), None)
    for run in after:
        if run.lineage_id:
            histories[run.job_id].reports[run.first_at, run.id] = _Report(
                *(run.first_at, run.id, run.last_at, run.ended_at),
                *(run.state, run.lineage_id, run.parent_id),
            )
    return _replay_all(db, histories, {k: _lineage.decode(v) for k, v in new_lineages.items()})


def replay_stored(
    db: Connection, changed_since: Mapping[str, datetime], ahead: Mapping[str, Replay]
) -> dict[str, Replay]:
    """Replays the stored histories of jobs, except those that a replay in `ahead` was made of."""
    histories = _histories(db, changed_since)
    done = {
        job: ahead[job]
        for job in histories
        if job in ahead and ahead[job].history == histories[job]
    }
    others = {job: history for job, history in histories.items() if job not in done}
    return done | _replay_all(db, others, {})


def _histories(db: Connection, changed_since: Mapping[str, datetime]) -> dict[str, JobHistory]:
    """Loads each job's history from its checkpoint on, or whole if the change is before that."""
    checkpoints = {
        job: _Checkpoint(before, *rest)
        for job, before, *rest in rows_of(db, _CHECKPOINTS, changed_since)
        if before <= changed_since[job]
    }
    retired = retirement_times(db, changed_since)
    histories = {
        job: JobHistory(checkpoints.get(job), {}, retired.get(job, ())) for job in changed_since
    }
    starts = Times([each.start for each in histories.values()])
    for row in rows_of(db, _REPORTS, histories, times=starts, job_events=JOB_EVENTS):
        report = _Report(*row[1:])
        histories[row[0]].reports[report.first_at, report.id] = report
    return histories


def _replay_all(
    db: Connection, histories: Mapping[str, JobHistory], known: Mapping[str, RunLineage]
) -> dict[str, Replay]:
    ids = {key for each in histories.values() for key in each.lineage_ids}
    lineages = load_documents(db, ids - known.keys(), RunLineage, run_lineages) | dict(known)
    return {job: _replay(job, history, lineages) for job, history in histories.items()}


def _replay(job_id: str, history: JobHistory, lineages: Mapping[str, RunLineage]) -> Replay:
    reports = [
        LineageReport(
            each.first_at,
            each.last_at,
            each.ended_at if each.state == RunState.COMPLETED else None,
            lineages[each.lineage_id],
            is_declaration=each.state is None,
            has_ended=each.ended_at is not None,
            parent_id=each.parent_id,
        )
        for _, each in sorted(history.reports.items())
    ]
    stored = history.checkpoint
    timeline = EdgeTimeline(_periods.decode(stored.open_edges) if stored else ())
    before, open_edges = _fold(timeline, reports, history.start)
    periods = timeline.periods(history.retired_at)
    digest = document_id(
        [(p.key, p.valid_from, p.valid_to, p.closed_by, set(p.column_maps)) for p in periods]
    )
    return Replay(
        history,
        {"job_id": job_id, "before": before, "open_edges": open_edges, "digest": digest},
        None if stored and stored.digest == digest else edge_rows(job_id, periods, author=None),
    )


def _fold(
    timeline: EdgeTimeline, reports: list[LineageReport], start: datetime
) -> tuple[datetime, msgspec.Raw]:
    """Adds the reports to the timeline, and returns a new checkpoint taken on the way."""
    before = start
    if len(reports) > _RECENT_RUNS:
        recent = reports[-1].first_at - _UNFINISHED_FOR
        unfinished = [run.first_at for run in reports if not run.has_ended and run.last_at > recent]
        before = min([reports[-_RECENT_RUNS].first_at, *unfinished])
    checkpointed = sum(report.first_at < before for report in reports)
    for report in reports[:checkpointed]:
        timeline.add(report)
    open_edges = msgspec.Raw(jsonb.encode(list(timeline.open.values())))
    for report in reports[checkpointed:]:
        timeline.add(report)
    return before, open_edges


def edge_rows(job_id: str, periods: Iterable[EdgeInterval], author: str | None) -> list[EdgeRow]:
    """Returns the rows of `edges` for some intervals. `author` is set if they are declared."""
    return [
        {
            "id": document_id([job_id, author, each.key, each.valid_from, each.valid_to]),
            "job_id": job_id,
            **each.key._asdict(),
            "valid_from": each.valid_from,
            "valid_to": each.valid_to,
            "declared": author is not None,
            "closed_by": each.closed_by,
            "column_maps": sorted(each.column_maps),
        }
        for each in periods
    ]

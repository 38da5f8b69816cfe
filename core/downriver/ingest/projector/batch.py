"""Takes one batch of events into the graph.

A batch is decoded and prepared without a lock (`prepare.py`), so many projectors can do that at
once. It is then written under the graph's lock (`write.py`), by one projector at a time.
"""

import logging
import time
from collections.abc import Callable, Sequence, Set
from datetime import datetime

from sqlalchemy import Connection, Engine, text
from sqlalchemy.exc import DBAPIError

from downriver.ingest.log import backlog, event_log
from downriver.ingest.log.event_log import LoggedEvent
from downriver.ingest.projector.prepare import Decoded, Prepared, decode, merge_ahead, prepare
from downriver.ingest.projector.replay import in_pages, withdraw_moved
from downriver.ingest.projector.write import bring_up_to_date, write
from downriver.lineage.changed import ChangedSubjects
from downriver.lineage.environments.dbt_builds import jobs_of_schemas
from downriver.lineage.environments.dbt_recording import BuildChanges
from downriver.lineage.environments.labels import relabel_with_datasets
from downriver.lineage.write import liveness
from downriver.store import locks
from downriver.wording import first_line

logger = logging.getLogger(__name__)

BATCH_EVENTS = 2000
BATCH_BYTES = 32 * 2**20

# SQLSTATE classes that a value in an event can cause: bad data, a constraint, a size limit.
_FAULTS_OF_AN_EVENT = ("21", "22", "23", "54")
_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.004, 0.3
_LONGEST_WAIT_FOR_EARLIER_SECONDS = 30

# It is asked again and again while the projector waits for another process.
KeepWaiting = Callable[[], bool]


class _GaveUpError(Exception):
    """The batch is given up, and those of its events that are still pending stay so."""


def project_pending(
    engine: Engine,
    now: datetime | None = None,
    keep_waiting: KeepWaiting = lambda: False,
    most_events: int = BATCH_EVENTS,
) -> int:
    """Projects the oldest events that no other projector has claimed, and returns their number.

    The claim, the writes and the end of the events' time in the backlog are one transaction, so a
    projector that is killed loses nothing.
    """
    try:
        with engine.begin() as db:
            if not (batch := backlog.claim(db, most_events, BATCH_BYTES)):
                return 0
            look_up_by_key(db)
            prepared = _try_to_prepare(engine, db, batch, now, keep_waiting)
            # Any order gives the same graph. But a failure that is in it before its cause would
            # be evaluated and alerted without that cause.
            _wait_for_earlier_events(db, batch, lambda them: not them.exist, keep_waiting)
            _wait_for_lock(db, locks.Lock.GRAPH, keep_waiting)
            # A rebuild, or a projector of an earlier release, may have taken some meanwhile.
            if event_log.mark_projected(db, [each.id for each in batch]) < len(batch):
                raise _GaveUpError
            project(db, batch, prepared).mark_for_evaluation(db, now)
    except _GaveUpError:
        return 0
    return len(batch)


def look_up_by_key(db: Connection) -> None:
    """Keeps the planner from reading whole tables, until the transaction ends.

    Every statement of the projector looks rows up by key. With statistics from before a burst of
    events, the planner would sometimes read a whole table for each key.
    """
    db.execute(text("SET LOCAL enable_seqscan = off"))


def project(
    db: Connection, batch: Sequence[LoggedEvent], prepared: Prepared | None = None
) -> ChangedSubjects:
    """Projects a batch under the graph's lock, and sets aside the events that make it fail.

    A batch that fails is halved and tried again, until the event that causes the failure is alone.
    """
    look_up_by_key(db)
    try:
        with db.begin_nested():
            return _run_steps(db, batch, prepared)
    except Exception as error:
        if not is_fault_of_an_event(error):
            raise
        if len(batch) == 1:
            logger.exception("Event %s is set aside", batch[0].id)
            cause = error.orig if isinstance(error, DBAPIError) else error
            event_log.set_aside(db, batch[0].id, first_line(f"{type(cause).__name__}: {cause}"))
            return ChangedSubjects()
    middle = len(batch) // 2
    return project(db, batch[:middle]) | project(db, batch[middle:])


def _run_steps(
    db: Connection, batch: Sequence[LoggedEvent], prepared: Prepared | None
) -> ChangedSubjects:
    """Writes a batch, which is prepared now if it has not been, or if that no longer holds."""
    if prepared and bring_up_to_date(db, prepared, batch):
        return write(db, prepared)
    decoded = decode(batch)
    changed = record_builds(db, decoded)
    return changed | write(db, prepare(db, decoded, prepared.new_lineages if prepared else None))


def _try_to_prepare(
    engine: Engine,
    db: Connection,
    batch: Sequence[LoggedEvent],
    now: datetime | None,
    keep_waiting: KeepWaiting,
) -> Prepared | None:
    """Prepares a batch. Returns None if an event makes that fail, which `project` then finds."""
    try:
        decoded = decode(batch)
        if decoded.builds.has_new_schema(db):
            # Of two schemas with the same models, the one that is recorded later is the copy.
            _wait_for_earlier_events(db, batch, lambda them: them.are_recorded, keep_waiting)
        if decoded.builds.nodes:
            _commit_builds(engine, decoded, now, keep_waiting)
        backlog.mark_recorded(db, batch)
        with db.begin_nested():
            merge_ahead(db, prepared := prepare(db, decoded))
        return prepared
    except _GaveUpError:
        raise
    except Exception as error:
        if not is_fault_of_an_event(error):
            raise
        return None


def _commit_builds(
    engine: Engine, decoded: Decoded, now: datetime | None, keep_waiting: KeepWaiting
) -> None:
    """Commits where dbt built, because the ids of its jobs depend on that.

    That seldom moves anything in the graph. So it is first tried without the graph's lock, which
    another projector holds most of the time.
    """
    with engine.connect() as db:
        look_up_by_key(db)
        _wait_for_lock(db, locks.Lock.DBT_BUILDS, keep_waiting)
        if decoded.builds.record(db):
            db.rollback()
            look_up_by_key(db)
            _wait_for_lock(db, locks.Lock.GRAPH, keep_waiting)
            record_builds(db, decoded).mark_for_evaluation(db, now)
        db.commit()


def _wait_for_earlier_events(
    db: Connection,
    batch: Sequence[LoggedEvent],
    is_ready: Callable[[backlog.EarlierEvents], bool],
    keep_waiting: KeepWaiting,
) -> None:
    """Waits for the projectors of the events before a batch.

    If one of them has died, the batch is given up, so that the next claim starts with its events.
    """
    until = time.monotonic() + _LONGEST_WAIT_FOR_EARLIER_SECONDS

    def may_go_on() -> bool:
        earlier = backlog.earlier_events(db, batch)
        if earlier.are_unclaimed:
            raise _GaveUpError
        # A projector that hangs must not stop the others.
        return is_ready(earlier) or time.monotonic() > until

    _poll(may_go_on, keep_waiting)


def _wait_for_lock(db: Connection, lock: locks.Lock, keep_waiting: KeepWaiting) -> None:
    _poll(lambda: locks.try_hold(db, lock), keep_waiting)


def _poll(is_done: Callable[[], bool], keep_waiting: KeepWaiting) -> None:
    """Waits without blocking in the database, so that the process can stop during a rebuild."""
    began = time.monotonic()
    while not is_done():
        if not keep_waiting():
            raise _GaveUpError
        waited = time.monotonic() - began
        time.sleep(min(_SHORTEST_PAUSE_SECONDS + waited / 20, _LONGEST_PAUSE_SECONDS))


def record_builds(db: Connection, batch: Decoded | Prepared) -> ChangedSubjects:
    """Records where dbt built, and projects again the earlier events that this moves."""
    return follow_builds(db, batch.builds.record(db), but=batch.event_ids)


def follow_builds(
    db: Connection, changes: BuildChanges, but: Set[int] = frozenset()
) -> ChangedSubjects:
    """Brings the graph in line with what has become known of dbt's builds.

    The events `but` are left out, because the caller is about to project them.
    """
    event_ids, datasets = withdraw_moved(db, changes, but)
    liveness.recompute(db, datasets)
    changed = ChangedSubjects(datasets, set(changes.taken_job_ids))
    for page in in_pages(db, event_ids - but):
        changed |= project(db, page)
    job_ids = {job.job_id for job in jobs_of_schemas(db, changes.schema_ids)}
    return changed | relabel_with_datasets(db, job_ids)


def is_fault_of_an_event(error: Exception) -> bool:
    """Returns whether an event's content can have caused the error, unlike an outage."""
    if isinstance(error, DBAPIError):
        return (getattr(error.orig, "sqlstate", None) or "").startswith(_FAULTS_OF_AN_EVENT)
    return not isinstance(error, MemoryError | OSError)

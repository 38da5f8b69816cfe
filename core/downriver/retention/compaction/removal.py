"""Deletes the events and runs that a sweep found, holding the graph's lock only for that."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from functools import partial

from sqlalchemy import ColumnElement, Connection, Engine, Table, select, true

from downriver.ingest.log import event_log
from downriver.ingest.tables import events, runless_events, set_aside_events
from downriver.lineage.environments.tables import dbt_invocations
from downriver.lineage.runs.model import Run, runs_by_id
from downriver.metrics.from_events import begin_history_after
from downriver.retention.batches import Batch, Counts, keys_where
from downriver.retention.compaction import history_queries
from downriver.retention.compaction.required_events import EventGroup
from downriver.store import locks
from downriver.store.columns import among


def remove_runless_events(groups: Sequence[EventGroup], db: Connection) -> Counts:
    """Deletes events that no run lists, with their dataset reports and declarations."""
    locks.hold(db, locks.Lock.GRAPH)
    history_queries.delete_runs(db, [each for group in groups for each in group.report_ids])
    return _delete_events(db, groups, still_used=())


def remove_runs(
    groups: Sequence[EventGroup],
    ids_to_delete: Collection[str],
    window_end: datetime,
    db: Connection,
) -> Counts:
    """Deletes the events of one job's runs, and the runs themselves if in `ids_to_delete`."""
    locks.hold(db, locks.Lock.GRAPH)
    runs = _unchanged(db, [group.run for group in groups if group.run])
    if not runs:
        return Counts()
    gone = [run for run in runs.values() if run.id in ids_to_delete]
    _delete_runs(db, gone)
    history_queries.detach_events(db, [run for run in runs.values() if run.id not in ids_to_delete])
    history_queries.drop_checkpoint(db, next(iter(runs.values())).job_id, window_end)
    shared = history_queries.events_shared_with(
        db, {run.fallback_run_id for run in runs.values() if run.fallback_run_id}
    )
    unchanged = [group for group in groups if group.run and group.run.id in runs]
    return _delete_events(db, unchanged, shared) + Counts(runs=len(gone))


def remove_runs_without_events(runs: Sequence[Run], db: Connection) -> Counts:
    """Deletes runs whose events have expired earlier."""
    locks.hold(db, locks.Lock.GRAPH)
    gone = list(_unchanged(db, runs).values())
    _delete_runs(db, gone)
    return Counts(runs=len(gone))


def expired_unused_events(engine: Engine, before: datetime) -> Iterator[Batch]:
    """Yields batches of old events that were set aside or ignored, by their time of arrival."""
    yield from _arrived_before(engine, set_aside_events, true(), before)
    yield from _arrived_before(
        engine, runless_events, runless_events.c.subject_id.is_(None), before
    )


def expired_invocations(engine: Engine) -> Iterator[Batch]:
    """Yields batches of the dbt invocations whose first and last events have been deleted.

    A dry run does not see those that the same round would free.
    """

    def remove(ids: Collection[str], db: Connection) -> Counts:
        locks.hold(db, locks.Lock.GRAPH)
        locks.hold(db, locks.Lock.DBT_BUILDS)
        deleted = db.execute(dbt_invocations.delete().where(among(row.id, ids), has_expired))
        return Counts({"dbt invocations": deleted.rowcount})

    row = dbt_invocations.c
    has_expired = (
        ~select(events).where(events.c.id.in_([row.first_event_id, row.last_event_id])).exists()
    )
    for rows in keys_where(engine, dbt_invocations, has_expired, at_once=500):
        found = Counts({"dbt invocations": len(rows)})
        yield Batch(found, partial(remove, [each.id for each in rows]))


def _arrived_before(
    engine: Engine, table: Table, which: ColumnElement[bool], before: datetime
) -> Iterator[Batch]:
    def remove(ids: Collection[int], db: Connection) -> Counts:
        locks.hold(db, locks.Lock.GRAPH)
        # The events are checked again, because a rebuild by a newer release may have used them.
        still = db.scalars(select(table.c.event_id).where(which, among(table.c.event_id, ids)))
        return _delete_events(db, [EventGroup(list(still))], still_used=())

    arrival = select(events.c.received_at).where(events.c.id == table.c.event_id).scalar_subquery()
    for rows in keys_where(engine, table, which, arrival < before, at_once=500):
        yield Batch(Counts(events=len(rows)), partial(remove, [row.event_id for row in rows]))


def _unchanged(db: Connection, runs: Sequence[Run]) -> dict[str, Run]:
    """Returns the runs that are still stored as they were found. A late event may have come."""
    stored = {run.id: run for run in runs_by_id(db, [run.id for run in runs])}
    return {run.id: run for run in runs if stored.get(run.id) == run}


def _delete_runs(db: Connection, runs: Sequence[Run]) -> None:
    """Deletes runs of one job, and moves the start of its run statistics past them."""
    if runs:
        history_queries.delete_runs(db, [run.id for run in runs])
        begin_history_after(db, runs[0].job_id, max(run.first_at for run in runs))


def _delete_events(
    db: Connection, groups: Sequence[EventGroup], still_used: Collection[int]
) -> Counts:
    ids = {each for group in groups for each in group.event_ids}.difference(still_used)
    history_queries.delete_declarations(
        db, {each for group in groups for each in group.declarations}
    )
    db.execute(runless_events.delete().where(among(runless_events.c.event_id, ids)))
    event_log.delete_events(db, ids)
    return Counts(events=len(ids))

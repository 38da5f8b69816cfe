"""Checks that a prepared batch still fits the graph, and writes it.

The caller holds the graph's lock.
"""

from collections.abc import Sequence

from sqlalchemy import Connection

from downriver.ingest.log.event_log import LoggedEvent
from downriver.ingest.projector.future_events import set_aside_future_events
from downriver.ingest.projector.inventories import retire_what_left
from downriver.ingest.projector.prepare import Prepared, decode, prepare
from downriver.ingest.projector.runless_events import store_runless_events
from downriver.ingest.projector.save import save
from downriver.lineage.changed import ChangedSubjects
from downriver.lineage.runs.model import Run, separated_run_ids
from downriver.lineage.write.runs import missing_lineages


def bring_up_to_date(db: Connection, prepared: Prepared, batch: Sequence[LoggedEvent]) -> bool:
    """Fits a batch to the graph as it is now. Returns False if it must be prepared again.

    Two batches often have events of the same run. Only that run is then extracted again.
    """
    missing = set(missing_lineages(db, prepared.lineage_ids))
    if not missing <= prepared.new_lineages.keys() or not prepared.placements.are_current(db):
        return False
    # Where another projector has stored a lineage meanwhile, its version counts.
    if stored := prepared.new_lineages.keys() - missing:
        prepared.new_lineages = {key: prepared.new_lineages[key] for key in missing}
        prepared.replays = {
            job: each
            for job, each in prepared.replays.items()
            if not stored & each.history.lineage_ids
        }
    if not (outdated := prepared.run_lookup.changed(db)):
        return True
    if not _stand_alone(prepared, outdated):
        return False
    run_ids = {run.id for run in outdated}
    event_ids = {event_id for key in run_ids for event_id in prepared.plain_runs[key]}
    of_runs = decode([each for each in batch if each.id in event_ids])
    again = prepare(db, of_runs, prepared.new_lineages)
    if any(run.id not in run_ids for run in (*again.extract.runs, *again.stored_runs)):
        return False
    _replace_runs(prepared, run_ids, again)
    return True


def write(db: Connection, prepared: Prepared) -> ChangedSubjects:
    """Writes a batch that is known to be current."""
    extract, stored_runs = prepared.extract, prepared.stored_runs
    set_aside_future_events(db, prepared.future)
    store_runless_events(db, prepared.runless_events)
    extract.link_parents(separated_run_ids(db, extract.parent_keys, but=stored_runs))
    changed = save(db, extract, prepared.new_lineages, stored_runs, prepared.replays)
    return changed | retire_what_left(db, prepared.inventories)


def _stand_alone(prepared: Prepared, outdated: Sequence[Run]) -> bool:
    """Says whether the batch has events of these runs, and no other run depends on them."""
    every_run = (*outdated, *prepared.run_lookup.found.values(), *prepared.extract.runs)
    shared = {key for run in every_run if run.shared_id for key in (run.id, run.shared_id)}
    return all(prepared.plain_runs.get(run.id) and run.id not in shared for run in outdated)


def _replace_runs(prepared: Prepared, run_ids: set[str], again: Prepared) -> None:
    """Replaces some of a batch's runs by those that were extracted again from their events."""
    prepared.extract.replace_runs(run_ids, again.extract)
    prepared.new_lineages = again.new_lineages
    prepared.stored_runs = [
        *(each for each in prepared.stored_runs if each.id not in run_ids),
        *again.stored_runs,
    ]
    prepared.runless_events = [
        *(each for each in prepared.runless_events if each.run_id not in run_ids),
        *(each for each in again.runless_events if each.run_id in run_ids),
    ]

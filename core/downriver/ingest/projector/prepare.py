"""Does all the work on a batch that needs no lock: decoding, extraction and SQL parsing.

Any number of processes do this at once, and none of it writes. What was read from the graph on the
way is noted, so that `write.py` can tell under the lock whether it still holds.
"""

from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection

from downriver.ingest.extract.batch import Extract
from downriver.ingest.extract.event import Event, parse_event
from downriver.ingest.extract.producers import normalized
from downriver.ingest.extract.run_lineage import LineageResult
from downriver.ingest.log.event_log import LoggedEvent
from downriver.ingest.projector.dbt_environments import Placements, SeenBuilds, separated
from downriver.ingest.projector.future_events import future_events
from downriver.ingest.projector.inventories import is_inventory
from downriver.ingest.projector.new_lineages import NewLineages
from downriver.ingest.projector.runless_events import RunlessEvent, find_runless_events
from downriver.ingest.projector.whole_runs import RunLookup, load_whole_runs
from downriver.lineage.runs.model import Run
from downriver.lineage.write.edge_replay import Replay, replay_ahead
from downriver.lineage.write.runs import missing_lineages


class Decoded(NamedTuple):
    """A batch's events, parsed and with each producer's quirks corrected."""

    event_ids: set[int]
    events: list[Event]
    builds: SeenBuilds
    # The reason for each event that is dated in the future, and so is not among `events`.
    future: dict[int, str]


@dataclass
class Prepared:
    """All that is to be written for a batch, and what was read of the graph to get there."""

    event_ids: set[int]
    builds: SeenBuilds
    future: dict[int, str]
    inventories: list[Event]
    extract: Extract
    runless_events: list[RunlessEvent]
    # The stored runs that the extract's runs replace.
    stored_runs: list[Run]
    # The lineages that were not stored, and the ids of all that the extract refers to.
    new_lineages: dict[str, LineageResult]
    lineage_ids: set[str]
    placements: Placements
    run_lookup: RunLookup
    # The batch's events of each run that is made of nothing but the events with its own id.
    plain_runs: dict[str, list[int]]
    # The edges of each job, if `merge_ahead` has worked them out.
    replays: dict[str, Replay] = field(default_factory=dict)


def decode(batch: Sequence[LoggedEvent]) -> Decoded:
    """Parses a batch's events. It needs no database."""
    parsed = [parse_event(each) for each in batch]
    future = future_events(batch, parsed)
    events = normalized(event for event in parsed if event.log_id not in future)
    return Decoded({each.id for each in batch}, events, SeenBuilds.in_events(events), future)


def prepare(
    db: Connection,
    decoded: Decoded,
    computed: Mapping[str, LineageResult] | None = None,
    rebuilt_lineages: Set[str] | None = None,
) -> Prepared:
    """Extracts what a batch adds to the graph. `computed` has the lineages of an earlier try.

    A rebuild's graph is not visible outside its transaction. So it gives `rebuilt_lineages`, the
    ids that it has stored so far, and each run is then taken to be new.
    """

    def missing_among(ids: Collection[str]) -> Collection[str]:
        return missing_lineages(db, ids) if rebuilt_lineages is None else {*ids} - rebuilt_lineages

    extract, placements = Extract(), Placements()
    lineages = NewLineages(missing_among, computed or {})

    # 1. Give each place where dbt builds its own jobs.
    inventories = [event for event in decoded.events if is_inventory(event)]
    events = separated(db, [e for e in decoded.events if not is_inventory(e)], placements)
    # 2. Load the earlier events of their runs, because a run is derived from all of its events.
    whole = load_whole_runs(db, events, placements, assumes_new=rebuilt_lineages is not None)
    # 3. Extract each run's state, dataset reports and lineage request.
    extract.add_runs(whole.events)
    # 4. Hand the runs' new SQL to the parser process, which works on it during the next steps.
    lineages.start_computing(extract.lineage_requests)
    # 5. Extract what each event says by itself: attributes, assertions and declarations.
    extract.add_events(events)
    # 6. Hand over the SQL of the declarations, which was not known yet in step 4.
    lineages.start_computing(extract.lineage_requests)
    # 7. Find the events that no run lists, so that retention can find them.
    kept_ids = decoded.event_ids - decoded.future.keys()
    runless = find_runless_events(kept_ids, events, whole.events, extract.runs)

    lineage_ids = set(extract.lineage_requests)
    extract.forget_events()
    return Prepared(
        event_ids=decoded.event_ids,
        builds=decoded.builds,
        future=decoded.future,
        inventories=inventories,
        extract=extract,
        runless_events=runless,
        stored_runs=whole.stored,
        new_lineages=lineages.results(),
        lineage_ids=lineage_ids,
        placements=placements,
        run_lookup=whole.lookup,
        plain_runs={
            key: [event.log_id for event in own if event.log_id in kept_ids]
            for key, own in whole.events.items()
            if all(event.run_key == key for event in own)
        },
    )


def merge_ahead(db: Connection, prepared: Prepared) -> None:
    """Works out the edges and attributes that a batch gives, so that less is left for the lock.

    This only saves time. The write reads the same rows again, and uses a result only if they are
    unchanged.
    """
    extract = prepared.extract
    extract.link_parents(stored_separated=())
    lineages = {key: each.lineage for key, each in prepared.new_lineages.items()}
    prepared.replays = replay_ahead(db, prepared.stored_runs, extract.runs, lineages)
    extract.updates.jobs.merge_ahead(db)
    extract.updates.datasets.merge_ahead(db)

"""Notes the events that no run lists."""

from collections.abc import Mapping, Sequence
from datetime import datetime

import msgspec
from sqlalchemy import Connection

from downriver.ingest.event import Event
from downriver.ingest.log import LoggedEvent
from downriver.ingest.thinning.tables import loose_events
from downriver.lineage.runs import Run
from downriver.store import bulk


class _Loose(msgspec.Struct):
    event_id: int
    subject_id: str | None = None
    at: datetime | None = None
    run_id: str | None = None


def note_loose(
    db: Connection,
    batch: Sequence[LoggedEvent],
    understood: Sequence[Event],
    by_run: Mapping[str, Sequence[Event]],
    runs: Sequence[Run],
) -> None:
    """Costs no statement for a batch of ordinary runs."""
    rows = [
        _Loose(event.log_id, event.job.id if event.job else event.outputs[0].name.id, event.at)
        for event in understood
        if event.run_key is None
    ]
    for run in runs:
        if len(events := by_run[run.id]) > len(run.event_ids):
            listed = set(run.event_ids)
            rows += [
                _Loose(e.log_id, run.job_id, e.at, run.id) for e in events if e.log_id not in listed
            ]
    if len(understood) < len(batch):
        rows += map(_Loose, {each.id for each in batch} - {each.log_id for each in understood})
    bulk.insert_missing(db, loose_events, rows)

"""An assertion's earlier results, read back from the log. The graph keeps only the newest."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import Connection

from downriver.ingest import log
from downriver.ingest.describe import assertions_of
from downriver.ingest.event import parse_event
from downriver.ingest.producers import producer_of
from downriver.lineage.assertions import Assertion
from downriver.lineage.runs import Run, runs_of_job
from downriver.store.paging import Window

_MOST_RUNS = 100
# Each run is parsed, so a test that is new is not searched for in all of them.
_MOST_RUNS_WITHOUT_IT = 5


def failing_since(db: Connection, failed: Assertion) -> datetime:
    """The first of its job's results that no pass has followed."""
    since, without_it = failed.at, 0
    for run in runs_of_job(db, failed.job_id, Window(_MOST_RUNS)).items if failed.job_id else ():
        if run.first_at >= since or run.id == failed.run_id:
            continue
        result = max(_results(db, run, failed), key=Assertion.recency, default=None)
        without_it = 0 if result else without_it + 1
        if (result and result.success) or without_it == _MOST_RUNS_WITHOUT_IT:
            break
        since = min(since, result.at) if result else since
    return since


def _results(db: Connection, run: Run, like: Assertion) -> Iterator[Assertion]:
    for event in map(parse_event, log.events_by_id(db, run.event_ids)):
        producer = producer_of(event)
        for mention in (*event.inputs, *event.outputs):
            if mention.name.id == like.dataset_id:
                yield from (a for a in assertions_of(event, mention, producer) if a.id == like.id)

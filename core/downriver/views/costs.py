"""The costliest jobs, by time and by what their producers report."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from statistics import fmean
from typing import Any

import msgspec
from sqlalchemy import Connection

from downriver.config.model import Config
from downriver.ingest import log
from downriver.lineage.jobs import jobs_by_id
from downriver.metrics.job_statistics import job_totals, newest_run_events, top_jobs
from downriver.views.jobs import job_summaries

# Keys in any run facet, with the figure that each states and the factor to its unit.
_REPORTED = {
    "executorCpuTime": ("cpu_seconds", 1e-9),
    "slot_ms": ("cpu_seconds", 1e-3),
    "totalSlotMs": ("cpu_seconds", 1e-3),
    "cpuSeconds": ("cpu_seconds", 1.0),
    "billedBytes": ("bytes_billed", 1.0),
    "bytes_billed": ("bytes_billed", 1.0),
}
_FROM_FACETS = ("cpu_seconds", "bytes_billed")
RANKINGS = (
    "total_seconds",
    "median_seconds",
    "trend",
    "bytes_read",
    "bytes_written",
    "rows_written",
    *_FROM_FACETS,
)
# Run facets are only in the log, so the newest few runs stand for all.
_SAMPLED_RUNS = 3
_READ_FROM_THE_LOG = 1000
_DEEPEST = 4


def costliest_jobs(
    db: Connection, config: Config, since: datetime, until: datetime, by: str, limit: int
) -> list[dict[str, Any]]:
    """Leaves out the jobs that have no such figure."""
    if by in _FROM_FACETS:
        # Only the log has these, so they are read for the jobs that run longest.
        candidates = top_jobs(db, since, until, "total_seconds", _READ_FROM_THE_LOG)
    else:
        candidates = top_jobs(db, since, until, by, limit)
    totals = job_totals(db, candidates, since, until)
    if by in _FROM_FACETS:
        _add_reported(db, totals, until)
    ranked = sorted((t for t in totals if t[by] is not None), key=lambda t: (-t[by], t["id"]))[
        :limit
    ]
    if by not in _FROM_FACETS:
        _add_reported(db, ranked, until)
    jobs = jobs_by_id(db, [each["id"] for each in ranked])
    summaries = job_summaries(db, config, [jobs[each["id"]] for each in ranked])
    return [summary | each for summary, each in zip(summaries, ranked, strict=True)]


def _add_reported(db: Connection, totals: Sequence[dict[str, Any]], until: datetime) -> None:
    samples = defaultdict(list)
    for job_id, event_ids in newest_run_events(db, [t["id"] for t in totals], until, _SAMPLED_RUNS):
        of_run: dict[str, float] = {}
        for event in log.events_by_id(db, event_ids):
            if any(key.encode() in event.body for key in _REPORTED):
                for figure, value in _figures(msgspec.json.decode(event.body).get("run")):
                    # A run repeats its running totals from event to event.
                    of_run[figure] = max(value, of_run.get(figure, 0))
        for figure, value in of_run.items():
            samples[job_id, figure].append(value)
    for each in totals:
        for figure in _FROM_FACETS:
            values = samples.get((each["id"], figure))
            each[figure] = fmean(values) * each["runs"] if values else None


def _figures(document: Any, depth: int = 0) -> Iterator[tuple[str, float]]:
    for key, value in document.items() if isinstance(document, dict) and depth <= _DEEPEST else ():
        if key in _REPORTED and isinstance(value, int | float) and 0 <= value < 1e30:
            figure, factor = _REPORTED[key]
            yield figure, factor * value
        yield from _figures(value, depth + 1)

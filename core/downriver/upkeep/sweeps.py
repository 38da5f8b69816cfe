"""What each key of `retention` deletes."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from sqlalchemy import Engine

from downriver.access.expiry import expired_entries
from downriver.alerts.expiry import expired_incidents, expired_silences
from downriver.config.model import Config
from downriver.contracts.compliance import expired_evaluations
from downriver.detectors.auto import READ_POINTS
from downriver.incidents.expiry import expired_findings
from downriver.ingest.thinning import sweep as history
from downriver.ingest.thinning.removal import expired_noise
from downriver.judge.anomalies.datasets import oldest_point_read
from downriver.metrics import expiry as metrics
from downriver.store.expiry import Batch

# Takes the position to begin after, if an earlier turn has left one.
Sweep = Callable[[Engine, str | None], Iterator[Batch]]


def configured_sweeps(config: Config, now: datetime) -> dict[str, Sweep]:
    """In the order in which they run. Empty where nothing is to be deleted."""
    kept = config.retention

    def ago(age: timedelta | None) -> datetime | None:
        return now - age if age else None

    sweeps: dict[str, Sweep] = {}
    if events := ago(kept.events or kept.runs):
        of_runs = history.Horizon(events, ago(kept.runs), kept.runs_per_job)
        sweeps["history"] = lambda engine, after: history.expired_history(engine, of_runs, after)
        sweeps["noise"] = _by_age(expired_noise, events)
    if kept.metric_detail or kept.metrics:
        read = READ_POINTS, oldest_point_read(config, now)
        of_points = metrics.Horizon(ago(kept.metric_detail), ago(kept.metrics), *read)
        sweeps["metrics"] = lambda engine, after: metrics.expired_points(engine, of_points, after)
    by_age = {
        "evaluations": (expired_evaluations, kept.metrics),
        "scans": (metrics.expired_scans, kept.scans),
        "findings": (expired_findings, kept.incidents),
        "incidents": (expired_incidents, kept.incidents),
        "silences": (expired_silences, kept.incidents),
        "audit": (expired_entries, kept.audit),
    }
    return sweeps | {name: _by_age(find, now - age) for name, (find, age) in by_age.items() if age}


def _by_age(find: Callable[[Engine, datetime], Iterator[Batch]], before: datetime) -> Sweep:
    """These need no position: what they have dealt with is gone."""
    return lambda engine, _: find(engine, before)

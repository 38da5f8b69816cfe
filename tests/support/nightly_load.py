"""A job that loads one table each morning, as events."""

import uuid
from datetime import timedelta

from downriver.findings.queries import open_findings
from tests.support.events import dataset, run_event
from tests.support.monitoring import DAY, HOUR, TODAY

SIX = TODAY + 6 * HOUR


def load(start, minutes=10, rows=500, *, job="load", end="COMPLETE", output=None, **options):
    """With `end=None` it is still running."""
    given = {
        "run": str(uuid.uuid4()),
        "outputs": [output or dataset("orders", rows=rows)],
        **options,
    }
    events = [run_event(job, "START", start, **given)]
    if end:
        events.append(run_event(job, end, start + timedelta(minutes=minutes), **given))
    return events


def history(days=20, **options):
    """Up to yesterday."""
    return [
        e for back in range(days, 0, -1) for e in load(SIX - back * DAY, 9 + back % 3, **options)
    ]


def findings_at(platform, now):
    platform.work(now)
    with platform.engine.connect() as db:
        return open_findings(db)

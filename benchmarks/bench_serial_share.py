"""How much of an event's processor time is spent under the graph's lock, and so cannot scale out.

The route and the projector run in this process, one after the other. The time of this process, of
its SQL parser and of all PostgreSQL's processes is counted. The workers' is not.
"""

import statistics
import time
from contextlib import closing, suppress
from pathlib import Path
from unittest.mock import patch

import psutil

from benchmarks import harness, platform
from downriver.ingest.projector.batch import project_pending
from downriver.process import gc_paused, tune_gc
from downriver.store import locks
from downriver.store.migrate import migrate
from tests.support.platform import Platform

DATASETS = 5_000
ROUNDS = 3
# The processes below this one. Listing them takes too long to do at each reading.
CHILDREN = []


def processor_seconds():
    """Of this process and all below it, which include PostgreSQL's. It needs Linux's /proc."""
    seconds = time.process_time()
    for child in CHILDREN:
        with suppress(FileNotFoundError):
            seconds += int(Path(f"/proc/{child.pid}/schedstat").read_text().split()[0]) / 1e9
    return seconds


class LockedTime:
    """Adds up the processor time from each taking of the graph's lock to that transaction's end."""

    def __init__(self, engine):
        self.seconds, self._since = 0.0, None
        self._try_hold, self._commit = locks.try_hold, engine.dialect.do_commit

    def try_hold(self, db, lock):
        if lock is locks.Lock.GRAPH:
            self._since = processor_seconds()
        return self._try_hold(db, lock)

    def commit(self, connection):
        self._commit(connection)
        if self._since:
            self.seconds, self._since = self.seconds + processor_seconds() - self._since, None


def measure(downriver, events):
    """Returns the microseconds for each event: under the lock, and in all."""
    bodies, locked = list(harness.batches(events)), LockedTime(downriver.engine)
    CHILDREN[:] = psutil.Process().children(recursive=True)
    began = processor_seconds()
    for body in bodies:
        assert downriver.http.post("/api/v1/lineage/batch", data=body).json["status"] == "success"
    with (
        patch.object(locks, "try_hold", locked.try_hold),
        patch.object(downriver.engine.dialect, "do_commit", locked.commit),
        gc_paused(),
    ):
        while project_pending(downriver.engine):
            pass
    return [1e6 * each / len(events) for each in (locked.seconds, processor_seconds() - began)]


def main():
    tune_gc()
    with (
        harness.durable_postgres() as cluster,
        cluster.database() as name,
        closing(Platform(cluster.url(name))) as downriver,
    ):
        migrate(downriver.engine)
        # This starts every process whose time is counted.
        measure(downriver, list(platform.events(platform.DOMAIN_SIZE)))
        new, repeating = [], []
        for number in range(ROUNDS):
            first = 1 + number * DATASETS // platform.DOMAIN_SIZE
            days = (list(platform.events(DATASETS, [day], first_domain=first)) for day in (3, 2, 1))
            first_day, _, third_day = (measure(downriver, events) for events in days)
            new.append(first_day)
            repeating.append(third_day)
    for work, rounds in (("new", new), ("repeating", repeating)):
        took = map(statistics.median, zip(*rounds, strict=True))
        harness.compare(f"Under the lock, {work} jobs", *took, "µs an event", at_most=0.25)


if __name__ == "__main__":
    main()

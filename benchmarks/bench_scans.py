"""Scans of a slow source, with four worker processes against one."""

import tempfile
import time
from datetime import datetime

from benchmarks import harness
from tests.support.processes import running_redis
from tests.support.programs import eventually

TABLES_PER_WORKER = 40
SECONDS_PER_READ = 2

_SLOW_VIEW = f"""
    CREATE VIEW t{{number}} AS
    WITH wait AS MATERIALIZED (SELECT 0 * length(pg_sleep({SECONDS_PER_READ})::text) AS nothing)
    SELECT n + nothing AS amount, now() - n * interval '1 hour' AS created_at
    FROM wait, generate_series(1, 48) n"""


def scans_per_second(cluster, workers):
    """From the start of the first scan of a table to the end of the last."""
    tables = workers * TABLES_PER_WORKER
    with (
        tempfile.TemporaryDirectory() as folder,
        running_redis(folder) as broker,
        cluster.database("warehouse") as warehouse,
    ):
        cluster.execute(";".join(_SLOW_VIEW.format(number=n) for n in range(tables)), warehouse)
        config = {
            "sources": {"slow": {"url": cluster.url(warehouse), "max_concurrent_scans": 16}},
            "monitors": [{"match": "*", "time_column": "created_at", "schedule": "0 0 1 1 *"}],
        }
        with harness.server(cluster, config=config, DOWNRIVER_BROKER_URL=broker) as running:
            for _ in range(workers):
                running.start("worker")
            listening = "SELECT count(*) FROM pulses WHERE role = 'worker:scans'"
            eventually(
                lambda: cluster.execute(listening, running.database) == [(workers,)], "the workers"
            )
            running.start("scheduler")

            def finished():
                time.sleep(2)  # asking often would take the workers' processor
                scans = [each for each in running.items("/scans") if each["dataset_id"]]
                return len(scans) >= tables and scans

            scans = eventually(finished, "the scans", seconds=600)
    assert [each["error"] for each in scans] == [None] * tables
    starts = [datetime.fromisoformat(each["at"]).timestamp() for each in scans]
    end = max(start + each["seconds"] for start, each in zip(starts, scans, strict=True))
    return tables / (end - min(starts))


def main():
    with harness.durable_postgres() as cluster:
        one, four = (scans_per_second(cluster, workers) for workers in (1, 4))
    harness.compare(
        "Scans of a slow source, 4 workers against 1", four, one, "scans/s", at_least=3.5
    )


if __name__ == "__main__":
    main()

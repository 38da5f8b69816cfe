"""How long jobs take, how often they succeed, and what they move."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, text

WINDOWS = {"24h": timedelta(hours=24), "7d": timedelta(days=7), "30d": timedelta(days=30)}

_SECONDS = "date_part('epoch', ended_at - started_at)"


def job_statistics(db: Connection, job_id: str, now: datetime) -> list[dict[str, Any]]:
    """One row for each window. A try that will be repeated is no failure, and is not late."""
    rows = db.execute(
        text(f"""
            WITH recent AS (
                SELECT *, {_SECONDS} AS seconds,
                       CASE WHEN first_at = min(first_at) OVER (PARTITION BY nominal_at)
                            THEN date_part('epoch', first_at - nominal_at) END AS lag
                FROM runs WHERE job_id = :job AND first_at > :oldest AND first_at <= :now)
            SELECT w.name AS window, count(r.id) AS runs,
                   count(*) FILTER (WHERE state = 'completed') AS completed,
                   count(*) FILTER (WHERE state IN ('failed', 'aborted') AND NOT retries_left)
                       AS failed,
                   count(*) FILTER (WHERE state = 'failed' AND retries_left) AS retried,
                   percentile_cont(ARRAY[0.5, 0.95, 0.99]) WITHIN GROUP (ORDER BY seconds)
                       FILTER (WHERE state = 'completed' AND seconds >= 0) AS durations,
                   percentile_cont(ARRAY[0.5, 0.95, 0.99]) WITHIN GROUP (ORDER BY lag) AS lags
            FROM unnest(CAST(:names AS text[]), CAST(:starts AS timestamptz[])) w (name, start)
            LEFT JOIN recent r ON r.first_at > w.start
            GROUP BY w.name, w.start ORDER BY w.start DESC"""),
        {
            "job": job_id,
            "now": now,
            "oldest": now - max(WINDOWS.values()),
            "names": list(WINDOWS),
            "starts": [now - length for length in WINDOWS.values()],
        },
    )
    return [
        {
            **row._asdict(),
            "success_rate": row.completed / ended
            if (ended := row.completed + row.failed)
            else None,
            "duration_seconds": _percentiles(row.durations),
            "scheduling_lag_seconds": _percentiles(row.lags),
        }
        for row in rows
    ]


def job_totals(db: Connection, since: datetime, until: datetime) -> list[dict[str, Any]]:
    """Of every job with a run that ended. Its trend compares the two halves of the time."""
    rows = db.execute(
        text(f"""
            SELECT job_id AS id, count(*) AS runs,
                   coalesce(sum(seconds), 0) AS total_seconds,
                   percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds) AS median_seconds,
                   percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds)
                       FILTER (WHERE state = 'completed' AND first_at > :middle)
                   / nullif(percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds)
                       FILTER (WHERE state = 'completed' AND first_at <= :middle), 0) - 1 AS trend,
                   CAST(sum(bytes_read) AS float8) AS bytes_read,
                   CAST(sum(bytes_written) AS float8) AS bytes_written,
                   CAST(sum(rows_written) AS float8) AS rows_written
            FROM runs r, LATERAL (
                SELECT CASE WHEN ended_at >= started_at THEN {_SECONDS} END AS seconds,
                       sum(bytes) FILTER (WHERE role = 'input') AS bytes_read,
                       sum(bytes) FILTER (WHERE wrote) AS bytes_written,
                       sum(rows) FILTER (WHERE wrote) AS rows_written
                FROM dataset_reports WHERE run_id = r.id) moved
            WHERE first_at > :since AND first_at <= :until AND ended_at IS NOT NULL
            GROUP BY job_id"""),
        {"since": since, "until": until, "middle": since + (until - since) / 2},
    )
    return [row._asdict() for row in rows]


def newest_run_events(
    db: Connection, job_ids: Collection[str], until: datetime, runs: int
) -> list[tuple[str, list[int]]]:
    """For each of each job's newest completed runs: the job, and the run's events in the log."""
    rows = db.execute(
        text("""
            SELECT job.id, r.event_ids FROM unnest(CAST(:ids AS uuid[])) job (id), LATERAL (
                SELECT event_ids FROM runs
                WHERE job_id = job.id AND state = 'completed' AND first_at <= :until
                ORDER BY first_at DESC LIMIT :runs) r"""),
        {"ids": list(job_ids), "until": until, "runs": runs},
    )
    return [(row.id, row.event_ids) for row in rows]


def _percentiles(values: list[float] | None) -> dict[str, float] | None:
    return dict(zip(("p50", "p95", "p99"), values, strict=True)) if values else None

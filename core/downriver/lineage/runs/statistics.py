"""Computes how long jobs take, how often they succeed, and how much data they move."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, text

WINDOWS = {"24h": timedelta(hours=24), "7d": timedelta(days=7), "30d": timedelta(days=30)}

_SECONDS = "date_part('epoch', ended_at - started_at)"
_MEDIAN = "percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds)"
_REPORTED_MEASURES = ("bytes_read", "bytes_written", "rows_written")
_MEASURE_SQL = {
    "total_seconds": "coalesce(sum(seconds), 0)",
    "median_seconds": _MEDIAN,
    # The relative change of the median duration from the period's first half to its second.
    "trend": f"""{_MEDIAN} FILTER (WHERE state = 'completed' AND first_at > :middle)
        / nullif({_MEDIAN} FILTER (WHERE state = 'completed' AND first_at <= :middle), 0) - 1""",
    **{name: f"CAST(sum({name}) AS float8)" for name in _REPORTED_MEASURES},
    "cpu_seconds": "sum(cpu_seconds)",
    "bytes_billed": "sum(bytes_billed)",
}
MEASURES = tuple(_MEASURE_SQL)
_ENDED_RUNS = f"""(
    SELECT *, CASE WHEN ended_at >= started_at THEN {_SECONDS} END AS seconds FROM runs
    WHERE job_id = jobs.id AND first_at > :since AND first_at <= :until
        AND ended_at IS NOT NULL) r"""
_REPORTED_TOTALS = """, LATERAL (
    SELECT sum(bytes) FILTER (WHERE role = 'input') AS bytes_read,
           sum(bytes) FILTER (WHERE wrote) AS bytes_written,
           sum(rows) FILTER (WHERE wrote) AS rows_written
    FROM dataset_reports WHERE run_id = r.id) moved"""


def job_statistics(db: Connection, job_id: str, now: datetime) -> list[dict[str, Any]]:
    """Returns a job's run counts, durations and scheduling lags for each of WINDOWS.

    A try that will be repeated is no failure, and a retry is not late.
    """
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


def top_jobs(
    db: Connection, since: datetime, until: datetime, measures: Sequence[str], limit: int
) -> dict[str, list[str]]:
    """Returns, for each measure, the ids of the jobs with the most of it."""
    rankings = (
        f"ARRAY(SELECT id FROM totals WHERE {by} IS NOT NULL ORDER BY {by} DESC, id LIMIT :limit)"
        for by in measures
    )
    query = text(f"""
        WITH totals AS (
            SELECT id, of_job.* FROM jobs, LATERAL (
                SELECT {_select_from_runs(measures)}
                HAVING count(*) > 0) of_job)
        SELECT {", ".join(rankings)}""")
    ranked = db.execute(query, _period(since, until) | {"limit": limit}).one()
    return dict(zip(measures, ranked, strict=True))


def job_totals(
    db: Connection,
    job_ids: Collection[str],
    since: datetime,
    until: datetime,
    measures: Sequence[str] = MEASURES,
) -> list[dict[str, Any]]:
    """Returns the run count and the measures of each job that ended a run in the period."""
    query = text(f"""
        SELECT jobs.id, totals.* FROM unnest(CAST(:ids AS uuid[])) jobs (id), LATERAL (
            SELECT count(*) AS runs, {_select_from_runs(measures)}
            HAVING count(*) > 0) totals""")
    rows = db.execute(query, _period(since, until) | {"ids": list(job_ids)})
    return [row._asdict() for row in rows]


def _select_from_runs(measures: Sequence[str]) -> str:
    """Returns a select list and its FROM clause, which has the runs' reports only if need be."""
    selected = ", ".join(f"{_MEASURE_SQL[name]} AS {name}" for name in measures)
    moved = _REPORTED_TOTALS if set(measures) & set(_REPORTED_MEASURES) else ""
    return f"{selected} FROM {_ENDED_RUNS} {moved}"


def _period(since: datetime, until: datetime) -> dict[str, Any]:
    return {"since": since, "until": until, "middle": since + (until - since) / 2}


def _percentiles(values: list[float] | None) -> dict[str, float] | None:
    return dict(zip(("p50", "p95", "p99"), values, strict=True)) if values else None

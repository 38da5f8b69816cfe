"""Reads the failed and late runs that judging and grouping need."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, text

from downriver.lineage.runs import Run, runs_by_id

_RUNS_OF_A_STREAK = 20


class ReaderOutcomes(NamedTuple):
    """How the jobs that read a dataset have fared since some time."""

    some_failed: bool
    some_still_fail: bool


def failure_streaks(db: Connection, job_ids: Collection[str]) -> dict[str, list[Run]]:
    """Each job's newest failed runs since it last succeeded. A streaming job does so by running."""
    ids = db.scalars(
        text("""
            SELECT failed.id FROM jobs, LATERAL (
                SELECT id FROM runs
                WHERE job_id = jobs.id AND state = 'failed' AND first_at >= coalesce((
                    SELECT first_at + interval '1 microsecond' FROM runs
                    WHERE job_id = jobs.id
                        AND (state = 'completed' OR jobs.streaming AND state = 'running')
                    ORDER BY first_at DESC LIMIT 1), '-infinity')
                ORDER BY first_at DESC LIMIT :most) failed
            WHERE jobs.id = ANY(CAST(:ids AS uuid[]))"""),
        {"ids": list(job_ids), "most": _RUNS_OF_A_STREAK},
    ).all()
    streaks: dict[str, list[Run]] = {}
    for run in sorted(runs_by_id(db, ids), key=lambda run: (run.first_at, run.id)) if ids else ():
        streaks.setdefault(run.job_id, []).append(run)
    return streaks


def ancestors_of(db: Connection, children: Collection[Run]) -> dict[str, Run]:
    found: dict[str, Run] = {}
    while ids := {run.parent_id for run in children if run.parent_id} - found.keys():
        children = runs_by_id(db, ids)
        found |= {run.id: run for run in children}
    return found


def failed_by_a_child(db: Connection, run_ids: Collection[str]) -> set[str]:
    """Those of the runs with a child that failed and was not retried with success."""
    query = text("""
        SELECT DISTINCT parent_id FROM runs child
        WHERE parent_id = ANY(CAST(:ids AS uuid[])) AND state = 'failed' AND NOT EXISTS (
            SELECT FROM runs retry
            WHERE (retry.parent_id, retry.job_id) = (child.parent_id, child.job_id)
                AND retry.first_at > child.first_at AND retry.state = 'completed')""")
    return set(db.scalars(query, {"ids": list(run_ids)}))


def reader_outcomes(db: Connection, main_id: str, since: datetime) -> ReaderOutcomes:
    rows = db.execute(
        text("""
            SELECT max(ended_at) FILTER (WHERE state = 'failed' AND NOT retries_left) AS failed,
                   max(ended_at) FILTER (WHERE state = 'completed') AS completed
            FROM runs r
            WHERE r.first_at >= :since - interval '1 day' AND r.ended_at >= :since AND r.job_id IN (
                SELECT job_id FROM datasets m JOIN edges ON input_id = m.id
                WHERE m.main_id = :id AND (valid_to IS NULL OR valid_to > :since))
            GROUP BY r.job_id"""),
        {"id": main_id, "since": since},
    )
    failed = [row for row in rows if row.failed]
    still = any(not row.completed or row.completed < row.failed for row in failed)
    return ReaderOutcomes(bool(failed), still)


def came_in_time(db: Connection, subject_id: str, deadline: datetime) -> bool:
    """Whether a job ran, or a dataset was written, shortly before a deadline, by its own pace."""
    times = db.scalars(
        text("""
            (SELECT first_at FROM runs WHERE job_id = :id AND first_at <= :deadline
             ORDER BY first_at DESC LIMIT 2)
            UNION ALL
            (SELECT at FROM datasets m JOIN dataset_reports ON dataset_id = m.id
             WHERE m.main_id = :id AND wrote AND at <= :deadline ORDER BY at DESC LIMIT 2)
            ORDER BY 1 DESC"""),
        {"id": subject_id, "deadline": deadline},
    ).all()
    return len(times) == 2 and bool(deadline - times[0] < (times[0] - times[1]) / 2)

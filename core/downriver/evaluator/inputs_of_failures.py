"""Keeps a job's finding from opening an incident before the job's inputs have been evaluated.

A failed run makes its job and its inputs urgent at once, but they may fall into different batches.
If the failures were grouped first, those with the same error but causes of their own would be taken
for one outage, and the causes would then be alerted besides.
"""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from sqlalchemy import Connection

from downriver.findings.queries import StoredFinding
from downriver.lineage.traverse.steps import edges_of_jobs
from downriver.store import work
from downriver.store.earliest import earliest_by_key
from downriver.store.subjects import SubjectType

# It outlasts a dead worker's lease. An input that can never be evaluated must not hide a failure.
_LONGEST_WAIT = timedelta(minutes=1)


def bring_inputs_forward(db: Connection, job_ids: Collection[str], now: datetime) -> None:
    """Makes the jobs' urgent inputs due by `now`, the time at which their new findings open.

    An evaluation also sees the failures that were projected after it had read the clock. Their
    inputs would otherwise seem to have changed after the finding, and would not be waited for.
    """
    inputs = {key for _, key in _inputs_of(db, job_ids)}
    urgent = work.unfinished_urgent(db, work.Stage.EVALUATE, inputs)
    later = {key for key, due_at in urgent if due_at > now}
    work.mark_due(db, work.Stage.EVALUATE, later, now, urgent=later)


def jobs_awaiting_inputs(
    db: Connection, findings: Iterable[StoredFinding], now: datetime
) -> set[str]:
    """Returns the jobs that have an input which was urgent when their finding opened, and still is.

    Later changes do not count, since the inputs of many failing jobs are urgent all the time.
    """
    opened = {
        each.subject_id: each.opened_at
        for each in sorted(findings, key=lambda each: each.opened_at)
        if each.subject_type is SubjectType.JOB and now - each.opened_at < _LONGEST_WAIT
    }
    inputs = _inputs_of(db, opened)
    urgent = work.unfinished_urgent(db, work.Stage.EVALUATE, {key for _, key in inputs})
    due = earliest_by_key(urgent)
    return {job_id for job_id, key in inputs if key in due and due[key] <= opened[job_id]}


def _inputs_of(db: Connection, job_ids: Collection[str]) -> set[tuple[str, str]]:
    """Returns each job's id with the work key of each dataset that it reads."""
    edges = edges_of_jobs(db, job_ids) if job_ids else ()
    return {(e.job_id, SubjectType.DATASET.work_key(e.input_id)) for e in edges if e.input_id}

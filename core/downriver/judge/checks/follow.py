"""Keeps suites in step with their datasets. It finds nothing wrong by itself."""

from datetime import timedelta

from downriver.contracts.stored import StoredSuite, suites_of, update_suite
from downriver.contracts.suites import SuiteOrigin
from downriver.judge.rule import Case, Judgement
from downriver.lineage.datasets import last_written
from downriver.store import work

# A table that is written all the time is scanned for at most a tenth of it.
_REST_PER_SECOND = timedelta(seconds=10)


def follow_datasets(case: Case) -> Judgement:
    """Gives an SLA without a source its dataset, and makes a contract's scan follow each write."""
    suites = suites_of(case.db, case.subjects)
    due = {}
    for suite in suites:
        if suite.source is None and suite.dataset_id is None and (found := _named(case, suite)):
            update_suite(case.db, suite.id, dataset_id=found)
            due[suite.id] = case.now
    following = [suite for suite in suites if suite.main_id and _follows_writes(suite)]
    writes = last_written(case.db, {suite.main_id for suite in following if suite.main_id})
    for suite in following:
        write = writes.get(suite.main_id or "")
        if write and write != suite.followed_write:
            update_suite(case.db, suite.id, followed_write=write)
            rest = _REST_PER_SECOND * int(suite.scan_seconds or 0)
            due[suite.id] = max(case.now, (suite.scanned_at or case.now) + rest)
    work.mark_each_due(case.db, work.Stage.CHECK, due)
    return Judgement()


def _follows_writes(suite: StoredSuite) -> bool:
    """A reconciliation reads two whole tables, so it keeps to its schedule."""
    return suite.source is not None and suite.origin is not SuiteOrigin.RECONCILIATION


def _named(case: Case, suite: StoredSuite) -> str | None:
    fitting = [key for key, name in case.subjects.items() if f".{name}".endswith(f".{suite.table}")]
    return min(fitting, key=lambda key: (len(case.subjects[key]), key), default=None)

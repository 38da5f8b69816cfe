"""The newest results of checks, and each SLA's state and history."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection

from downriver.config.model import Config
from downriver.contracts.check import Outcome, worst_of
from downriver.contracts.compliance import Compliance, compliance_since
from downriver.contracts.stored import (
    StoredResult,
    StoredSuite,
    load_suites,
    results_of_datasets,
    results_of_suites,
    sla_suites,
    suites_of,
)
from downriver.contracts.suites import SuiteOrigin
from downriver.errors import NotFoundError
from downriver.findings.model import Kind
from downriver.findings.queries import StoredFinding, open_findings
from downriver.judge.checks.deadlines import Watch, standings
from downriver.judge.checks.history import breaches_of
from downriver.judge.checks.results import rule_name
from downriver.lineage.datasets import datasets_by_id, get_dataset
from downriver.store.paging import Page, Window


def checks_of_dataset(db: Connection, dataset_id: str, now: datetime) -> list[dict[str, Any]]:
    main_id = get_dataset(db, dataset_id).id
    results = results_of_datasets(db, [main_id]).get(main_id, [])
    suites = {suite.id: suite for suite in suites_of(db, [main_id])}
    return _checks(results, standings(db, list(suites.values()), now), suites)


def sla_summaries(
    db: Connection, config: Config, now: datetime, days: int, window: Window
) -> Page[dict[str, Any]]:
    page = sla_suites(db, window)
    suites = {suite.id: suite for suite in page.items}
    results, watches = results_of_suites(db, suites), standings(db, list(suites.values()), now)
    datasets = datasets_by_id(db, [suite.main_id for suite in suites.values() if suite.main_id])
    risks = [each for each in open_findings(db, datasets) if each.kind is Kind.SLA_AT_RISK]
    compliance = compliance_since(db, now - timedelta(days=days))
    schedules = {sla.name: sla.schedule for sla in config.slas}
    summaries = []
    for suite in suites.values():
        own = [each for each in watches if each.suite.id == suite.id]
        checks = _checks([each for each in results if each.suite_id == suite.id], own, suites)
        rules = {(suite.main_id, rule_name(suite, each.deadline.check)) for each in own}
        warnings = [each.message for each in risks if (each.subject_id, each.rule) in rules]
        record = compliance.get(suite.label, Compliance())
        summaries.append(
            {
                "name": suite.label,
                "table": suite.table,
                "dataset": datasets[suite.main_id]._asdict() if suite.main_id else None,
                "schedule": schedules.get(suite.label),
                "state": _state(checks, at_risk=bool(warnings), reachable=not suite.error),
                "checked_at": suite.scanned_at,
                "checks": checks,
                "risks": warnings,
                "compliance_rate": record.rate,
                "evaluations": record.evaluations,
            }
        )
    return Page(summaries, page.next)


def sla_violations(db: Connection, name: str, window: Window) -> Page[dict[str, Any]]:
    suites = {suite.label: suite for suite in load_suites(db) if suite.origin is SuiteOrigin.SLA}
    if name not in suites:
        raise NotFoundError(f"No SLA is named {name!r}. There are: {', '.join(suites) or 'none'}.")
    prefix = rule_name(suites[name], "")

    def violation(finding: StoredFinding) -> dict[str, Any]:
        return {
            "check": finding.rule.removeprefix(prefix),
            "started_at": finding.since,
            "ended_at": finding.resolved_at,
            "message": finding.message,
        }

    return breaches_of(db, suites[name].main_id, prefix, window).map(violation)


def _checks(
    results: Sequence[StoredResult], watches: Sequence[Watch], suites: dict[str, StoredSuite]
) -> list[dict[str, Any]]:
    def origin(suite: StoredSuite) -> dict[str, str]:
        return {"origin": suite.origin, "declared_in": suite.label}

    scanned = [
        {
            **origin(suites[each.suite_id]),
            "name": each.name,
            "column": each.column,
            "kind": each.kind,
            "result": each.outcome,
            "observed": each.observed,
            "message": each.message,
            "checked_at": each.at,
        }
        for each in results
    ]
    of_writes = [
        {
            **origin(each.suite),
            "name": each.deadline.check,
            "column": None,
            "kind": each.deadline.kind,
            "result": each.outcome,
            "observed": None,
            "message": each.standing.message,
            "checked_at": None,
        }
        for each in watches
        if not each.deadline.from_rows
    ]
    return scanned + of_writes


def _state(checks: list[dict[str, Any]], *, at_risk: bool, reachable: bool) -> str:
    outcomes = {each["result"] for each in checks}
    if worst_of(outcomes) is Outcome.FAILED:
        return "breached"
    if at_risk:
        return "at_risk"
    return "met" if reachable and outcomes == {Outcome.PASSED} else "unknown"

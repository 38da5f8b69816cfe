"""Which open finding explains which."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

import networkx as nx
from sqlalchemy import Connection

from downriver.findings.model import Finding, Kind, Level
from downriver.findings.queries import StoredFinding
from downriver.incidents.subgraph import Node, as_cause, as_symptom, upstream_subgraph
from downriver.lineage.columns import Columns, overlaps
from downriver.lineage.impact import Start, impact_of
from downriver.store.subjects import SubjectType

_LATE = {Kind.FRESHNESS, Kind.VOLUME, Kind.RUN_MISSED, Kind.SLA_BREACHED, Kind.SLA_AT_RISK}
_WRONG = {Kind.CHECK_FAILED, Kind.DISTRIBUTION, Kind.SLA_BREACHED}

# What each kind of finding can bring about downstream. The likelier causes come first.
EFFECTS: dict[Kind, set[Kind]] = {
    Kind.SCHEMA_CHANGE: _WRONG | _LATE | {Kind.SCHEMA_CHANGE, Kind.RUN_FAILED},
    Kind.RUN_FAILED: _LATE | {Kind.CHECK_FAILED, Kind.RUN_FAILED},
    Kind.RUN_MISSED: _LATE | {Kind.CHECK_FAILED, Kind.RUN_FAILED},
    Kind.FRESHNESS: _LATE | _WRONG,
    Kind.VOLUME: _WRONG | {Kind.VOLUME, Kind.RUN_SLOW},
    Kind.CHECK_FAILED: _WRONG | _LATE | {Kind.RUN_FAILED},
    Kind.RUN_SLOW: _LATE - {Kind.VOLUME},
    Kind.DISTRIBUTION: _WRONG,
    Kind.SLA_BREACHED: {Kind.SLA_BREACHED, Kind.SLA_AT_RISK},
    Kind.SLA_AT_RISK: {Kind.SLA_AT_RISK},
    Kind.SOURCE_ERROR: set(),
}

# A scan may notice a cause long after its effect. A run's failure is timed to the second.
_NOTICED_LATE = timedelta(hours=24)
_CLOCK_SKEW = timedelta(minutes=5)


def root_causes(db: Connection, findings: Sequence[StoredFinding]) -> dict[int, StoredFinding]:
    """For each finding's id, the furthest finding upstream that explains it, or itself."""
    by_id = {finding.id: finding for finding in findings}
    explains = _explanations(db, findings)
    # Findings that explain each other, on one dataset or in a cycle, stand or fall together.
    groups = nx.condensation(explains)
    roots: dict[int, StoredFinding] = {}
    root_of_group: dict[int, StoredFinding] = {}
    for group in nx.topological_sort(groups):
        members = groups.nodes[group]["members"]
        above = [root_of_group[each] for each in groups.predecessors(group)]
        root_of_group[group] = min(above or [by_id[each] for each in members], key=likelihood)
        roots |= dict.fromkeys(members, root_of_group[group])
    return roots


def likelihood(finding: StoredFinding) -> tuple[bool, int, datetime, int]:
    """Sorts the likeliest cause first."""
    is_warning = finding.level is Level.WARNING
    return is_warning, list(EFFECTS).index(finding.kind), finding.since, finding.id


def start_of(finding: Finding) -> Start:
    """Where a finding's blast radius begins."""
    if finding.subject_type is SubjectType.JOB:
        return Start(job_ids=[finding.subject_id])
    if finding.subject_type is SubjectType.SOURCE:
        return Start()
    # A late or short table is so in every column, whichever one showed it.
    by_column = finding.kind in (Kind.SCHEMA_CHANGE, Kind.DISTRIBUTION, Kind.CHECK_FAILED)
    return Start(
        dataset_id=finding.subject_id,
        column=finding.column if by_column else None,
        blocking_job_ids=[finding.job_id]
        if finding.job_id and finding.level is Level.FAILING
        else (),
    )


def _explanations(db: Connection, findings: Sequence[StoredFinding]) -> "nx.DiGraph[int]":
    lineage = upstream_subgraph(db, findings)
    symptoms: dict[Node, list[StoredFinding]] = defaultdict(list)
    for finding in findings:
        symptoms[as_symptom(finding)].append(finding)
    late = [finding for finding in findings if finding.kind in _LATE]

    explains: nx.DiGraph[int] = nx.DiGraph()
    explains.add_nodes_from(finding.id for finding in findings)
    for cause in findings:
        downstream = symptoms.keys() & nx.descendants(lineage, as_cause(cause))
        fed = [each for node in downstream for each in symptoms[node]]
        beside = [each for each in symptoms[as_symptom(cause)] if _is_same_fault(cause, each)]
        explained = [*beside, *_explained_downstream(db, cause, fed, late)]
        explains.add_edges_from((cause.id, symptom.id) for symptom in explained)
    return explains


def _explained_downstream(
    db: Connection, cause: Finding, fed: Sequence[StoredFinding], late: Sequence[StoredFinding]
) -> list[StoredFinding]:
    """`fed` are the findings that its data flows to. Those in `late` may also just wait for it."""
    start = start_of(cause)
    fed = [each for each in fed if _can_cause(cause, each)]
    blocks = start.job_ids or start.blocking_job_ids
    waiting = [each for each in late if blocks and _can_cause(cause, each)]
    if not waiting and (start.column is None or not fed):
        return fed
    impact = impact_of(db, start)
    reached: dict[str, Columns] = dict.fromkeys(job.id for job in impact.jobs)
    reached |= {dataset.id: how.columns for dataset, how in impact.datasets}
    if start.column is not None and not impact.truncated:
        # A bad column may stop a job, and so delay tables that never use it.
        fed = [each for each in fed if each.kind in _LATE - _WRONG or _is_among(each, reached)]
    return [*fed, *(each for each in waiting if each.subject_id in reached)]


def _can_cause(cause: Finding, symptom: Finding) -> bool:
    # A warning explains only warnings, and a failure to measure explains nothing.
    if cause.level is not Level.FAILING and not cause.level is symptom.level is Level.WARNING:
        return False
    slack = _CLOCK_SKEW if cause.kind is Kind.RUN_FAILED else _NOTICED_LATE
    return symptom.kind in EFFECTS[cause.kind] and cause.since <= symptom.since + slack


def _is_same_fault(cause: Finding, symptom: Finding) -> bool:
    """Two findings on one subject."""
    if cause.kind is symptom.kind and cause.level is symptom.level:
        return abs(cause.since - symptom.since) <= _NOTICED_LATE
    other_columns = cause.column and symptom.column and cause.column != symptom.column
    # A breaking change comes with harmless ones, and a failed run may first have been slow.
    related = cause.kind is symptom.kind or cause.subject_type is SubjectType.JOB
    lesser = related and cause.level is Level.FAILING
    return lesser or (_can_cause(cause, symptom) and not (other_columns and symptom.kind in _WRONG))


def _is_among(symptom: Finding, reached: Mapping[str, Columns]) -> bool:
    if symptom.subject_id not in reached:
        return False
    columns = reached[symptom.subject_id]
    return columns is None or symptom.column is None or overlaps(symptom.column, columns)

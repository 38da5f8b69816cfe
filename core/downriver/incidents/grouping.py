"""The group stage: puts the findings that share a root cause into one incident.

The work key is the id of a dataset, job or source whose findings have changed. Only those findings,
their incidents and the findings upstream and downstream of them are read.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import Connection, Engine

from downriver.config.model import Config
from downriver.findings.queries import findings_by_id, open_findings
from downriver.incidents import life_cycle, records
from downriver.incidents.assignment import assign_findings, merge
from downriver.incidents.blast_radius.stage import schedule_refresh
from downriver.incidents.life_cycle import reassess
from downriver.incidents.records import State
from downriver.incidents.root_cause.causes import FindingGraph
from downriver.incidents.root_cause.investigation import Investigation
from downriver.incidents.root_cause.probes import awaited_until, request_probes
from downriver.incidents.root_cause.related import findings_downstream, graph_with_causes
from downriver.incidents.shared_causes import incident as shared
from downriver.store import locks, work


def group_due(engine: Engine, config: Config, now: datetime | None = None) -> int:
    """Groups the findings of the subjects that are due, and returns how many they were."""

    def handle(subject_ids: Sequence[str], at: datetime) -> work.NextDue:
        with engine.begin() as db:
            locks.hold(db, locks.Lock.INCIDENTS)
            _group(db, config, subject_ids, at)
        return {}

    return work.drain(engine, work.Stage.GROUP, handle, batch=5000, now=now)


def _group(db: Connection, config: Config, subject_ids: Collection[str], now: datetime) -> None:
    """Assigns findings to incidents, then explains, assesses and announces those that changed."""
    changed = open_findings(db, subject_ids)
    life_cycle.reopen_on_new_evidence(db, changed, now)
    touched = records.unresolved_with_findings_on(db, subject_ids)
    incidents = records.incidents_by_id(db, touched).values()
    # An outage may have thousands of findings, and its cause does not depend on their lineage.
    ordinary = [each for each in incidents if not each.explanation.cause.shared]
    members = [
        f for each in ordinary for f in records.findings_of(db, each.id) if not f.resolved_at
    ]
    causes = graph_with_causes(db, [*changed, *members, *findings_downstream(db, changed)])
    life_cycle.detach_unexplained(db, ordinary, causes.roots)
    changed_ids, released = {each.id for each in changed}, set()
    for incident in incidents:
        if incident.explanation.cause.shared:
            released |= shared.release_own_faults(db, incident, changed_ids, causes.roots, now)
    touched |= assign_findings(db, causes, released, now)
    touched |= _investigate(db, config, causes, touched, now)
    due = {}
    for incident in records.incidents_by_id(db, touched).values():
        if incident.absorbed_by is None:
            reassess(db, config, incident, now)
            due[str(incident.id)] = _notify_at(db, config, incident.id, now)
    work.mark_each_due(db, work.Stage.NOTIFY, due)
    schedule_refresh(db, map(int, due), now)


def _notify_at(db: Connection, config: Config, incident_id: int, now: datetime) -> datetime:
    """Returns when to alert about an incident: after `group_wait`, and after its probe if any."""
    incident = records.incidents_by_id(db, [incident_id])[incident_id]
    if incident.state == State.RESOLVED:
        return now
    first_alert_at = incident.opened_at + config.alerts.group_wait
    at = first_alert_at if first_alert_at > now else now + config.alerts.group_wait
    return max(at, awaited_until(db, incident) or at)


def _investigate(
    db: Connection, config: Config, causes: FindingGraph, touched: Collection[int], now: datetime
) -> set[int]:
    """Stores the root cause of each touched incident, and merges incidents that share one.

    Returns the ids of the incidents that absorbed others.
    """
    incidents, members = {}, {}
    for incident in records.incidents_by_id(db, touched).values():
        if incident.resolved_at:
            continue
        cause, findings = incident.explanation.cause, records.findings_of(db, incident.id)
        if cause.shared:
            explanation = shared.explanation_of(db, cause, cause.shared, findings)
            life_cycle.explain(db, incident, explanation, now)
        else:
            incidents[incident.id], members[incident.id] = incident, findings
    # An incident whose leading finding has resolved keeps the explanation that it had.
    leads = {
        key: finding
        for key, findings in members.items()
        for finding in findings
        if finding.id == incidents[key].cause_id and not finding.resolved_at
    }
    still_open = [each for key in leads for each in members[key] if not each.resolved_at]
    if any(each.id not in causes.roots for each in still_open):
        causes = graph_with_causes(db, still_open)
    probe_results = request_probes(db, config, leads.values(), now)
    investigations = {
        key: Investigation(db, causes, f, probe_results.get(f.id)) for key, f in leads.items()
    }
    votes: Counter[str] = Counter()
    for key, investigation in investigations.items():
        investigation.add_suspects_of(
            [f for f in members[key] if causes.roots.get(f.id) == f and f.id != leads[key].id]
        )
        suspects = (*investigation.suspects, *investigation.other_suspects)
        votes.update(each.cause.key for each in suspects if each.is_strong)
    already = records.unresolved_with_deduced_causes(db, votes)
    votes.update(each.cause_key for each in already if each.id not in investigations)
    for key, investigation in investigations.items():
        explanation = investigation.explanation(members[key], votes, incidents[key].explanation)
        incidents[key] = life_cycle.explain(db, incidents[key], explanation, now)

    sharing = defaultdict(list)
    deduced = {each.cause_key for each in incidents.values() if each.explanation.cause.is_deduced}
    with_deduced = records.unresolved_with_deduced_causes(db, deduced)
    lead_ids = [each.cause_id for each in with_deduced]
    imported = (
        {each.id for each in findings_by_id(db, lead_ids) if each.imported} if deduced else ()
    )
    for incident in with_deduced:
        cause = incident.explanation.cause
        same_cause = cause.key, cause.column, cause.job_id and cause.since
        sharing[incident.environment, incident.cause_id in imported, same_cause].append(incident)
    merged = {merge(db, each, now) for each in sharing.values() if len(each) > 1}
    return merged | _investigate(db, config, causes, merged, now) if merged else merged

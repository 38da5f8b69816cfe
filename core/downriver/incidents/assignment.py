"""Puts each new finding into the incident of its root cause."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from downriver.evaluator.inputs_of_failures import jobs_awaiting_inputs
from downriver.findings.queries import StoredFinding
from downriver.incidents import life_cycle, records, timeline
from downriver.incidents.records import Incident
from downriver.incidents.root_cause.causes import FindingGraph
from downriver.incidents.root_cause.explanation import Cause, Explanation
from downriver.incidents.shared_causes.group import Group
from downriver.incidents.shared_causes.incident import direct_findings, name_cause
from downriver.incidents.shared_causes.outages import outage_groups
from downriver.incidents.shared_causes.silent_producers import silence_groups
from downriver.incidents.timeline import TimelineEntry
from downriver.store import work
from downriver.wording import count_of

_LOOK_AGAIN_AFTER = timedelta(seconds=1)


class _Lead(NamedTuple):
    """Who leads an incident: the leading finding of `kept_from` if that is set, or else `root`."""

    kept_from: Incident | None
    root: StoredFinding
    shared_key: str | None


def assign_findings(
    db: Connection, causes: FindingGraph, released: Collection[int], now: datetime
) -> set[int]:
    """Puts each new finding into its root cause's incident, and returns the incidents that changed.

    A finding never moves by itself, so symptoms stay together after their cause is repaired.
    `released` has the findings that have just left an incident because they outlasted its cause.
    """
    roots = causes.roots
    incident_by_finding = records.incident_of(db, roots)
    leading = {
        each.cause_id
        for each in records.incidents_by_id(db, set(incident_by_finding.values())).values()
        if _follows_its_lead(db, each, roots)
    }
    # For each root, the findings that must join it: new ones, and those that lead another incident.
    followers: dict[StoredFinding, list[int]] = defaultdict(list)
    for finding_id, root in sorted(roots.items()):
        if finding_id not in incident_by_finding or (
            finding_id in leading and finding_id != root.id
        ):
            followers[root].append(finding_id)

    new_roots = [each for each in followers if each.id not in incident_by_finding]
    # The real root may still be found on an input. Its followers wait with the job.
    waiting = jobs_awaiting_inputs(db, new_roots, now)
    work.mark_due(db, work.Stage.GROUP, waiting, now + _LOOK_AGAIN_AFTER)
    for root in new_roots:
        if root.subject_id in waiting:
            del followers[root]
    new_roots = [each for each in new_roots if each in followers]
    maybe_unheard = [each for each in new_roots if each.id not in released]
    changed, keys = set(), {}
    for group in [*outage_groups(db, new_roots), *silence_groups(db, causes, maybe_unheard)]:
        if group.cause:
            finding_ids = [each for root in group.roots for each in followers.pop(root)]
            changed.add(_join_group(db, group, finding_ids, now))
        else:
            keys[group.roots[0]] = group.key
    for root, finding_ids in followers.items():
        changed.add(_join_root(db, root, keys.get(root), finding_ids, now))
    return changed


def merge(db: Connection, incidents: Sequence[Incident], now: datetime) -> int:
    """Merges incidents into the oldest, whose id people were told, and returns that id."""
    survivor, *others = sorted(incident.id for incident in incidents)
    if others:
        records.absorb(db, survivor, others, now)
        absorbed = f"It absorbed {count_of(len(others), 'incident')} with the same cause."
        timeline.record(db, survivor, TimelineEntry(now, "absorbed", None, absorbed))
    return survivor


def _follows_its_lead(
    db: Connection, incident: Incident, roots: Mapping[int, StoredFinding]
) -> bool:
    """Says whether a cause of an incident's leading finding is a cause of the whole incident.

    For an outage or a silent producer that needs one cause behind all the failed or overdue work.
    """
    shared, root = incident.explanation.cause.shared, roots.get(incident.cause_id)
    if not shared or not root or root.id == incident.cause_id:
        return True
    findings = records.findings_of(db, incident.id)
    return root not in findings and all(
        roots.get(each.id) == root for each in direct_findings(shared, findings)
    )


def _join_root(
    db: Connection, root: StoredFinding, key: str | None, finding_ids: list[int], now: datetime
) -> int:
    """Puts findings into one incident with their root cause, and returns its id.

    That incident may be new, reopened, or the merger of those that the findings were in. `key` is
    that of the shared cause that a new root may turn out to have.
    """
    incident_by_finding = records.incident_of(db, [root.id, *finding_ids])
    involved = records.incidents_by_id(db, set(incident_by_finding.values()))
    own = involved.get(incident_by_finding.get(root.id, 0))
    if not own and (earlier := life_cycle.continued_by(db, root, key, now)):
        involved[earlier.id] = earlier
        # A job that fails again during an outage, or a symptom in a new form, is no new cause.
        if earlier.explanation.cause.shared or life_cycle.has_open_lead(db, earlier, root):
            own = earlier
    if unassigned := [each for each in finding_ids if each not in incident_by_finding]:
        involved |= life_cycle.incidents_of_parent_runs(db, unassigned)
    kept = own if own and own.cause_id not in finding_ids else None
    return _join(db, involved, {root.id, *finding_ids}, _Lead(kept, root, key), now)


def _join_group(db: Connection, group: Group, finding_ids: list[int], now: datetime) -> int:
    """Puts findings into the one incident of their shared cause, and returns its id."""
    incident_by_finding = records.incident_of(db, finding_ids)
    unassigned = [each for each in finding_ids if each not in incident_by_finding]
    same_cause = {*incident_by_finding.values(), *(each.id for each in group.incidents)}
    # They are read again, because an earlier group may have absorbed one.
    involved = {each.id: each for each in (records.get_incident(db, str(i)) for i in same_cause)}
    first = group.roots[0]
    if not involved and (earlier := life_cycle.continued_by(db, first, group.key, now)):
        involved[earlier.id] = earlier
    keys = {group.key, *(each.shared_key for each in group.incidents)}
    named = [each for each in involved.values() if each.shared_key in keys]
    involved |= life_cycle.incidents_of_parent_runs(db, unassigned)
    kept = min(named, key=lambda each: (not each.explanation.cause.shared, each.id), default=None)
    incident_id = _join(db, involved, finding_ids, _Lead(kept, first, group.key), now)
    name_cause(db, incident_id, group, now)
    return incident_id


def _join(
    db: Connection,
    involved: Mapping[int, Incident],
    finding_ids: Collection[int],
    lead: _Lead,
    now: datetime,
) -> int:
    """Puts findings into the merger of some incidents, or into a new one, and returns its id."""
    if not involved:
        incident_id = life_cycle.open_incident(db, lead.root, now)
    else:
        incident_id = merge(db, list(involved.values()), now)
        if new := len(finding_ids) - len(records.incident_of(db, finding_ids)):
            joined = f"{count_of(new, 'finding')} joined."
            timeline.record(db, incident_id, TimelineEntry(now, "findings_joined", None, joined))
    records.attach(db, incident_id, finding_ids)
    kept = lead.kept_from
    cause_id, key = (kept.cause_id, kept.shared_key) if kept else (lead.root.id, lead.shared_key)
    records.update_incident(db, incident_id, cause_id=cause_id, shared_key=key)
    # Investigating replaces any other cause, but a shared one is only ever set or removed here.
    if any(each.explanation.cause.shared for each in involved.values()):
        explanation = kept.explanation if kept else Explanation(Cause.of(lead.root))
        life_cycle.explain(db, involved[incident_id], explanation, now)
    return incident_id

"""Puts findings that share a root cause into one incident, and resolves it when they are gone."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import Connection, Engine

from downriver.config.model import Config
from downriver.findings.queries import StoredFinding, open_findings
from downriver.incidents import records
from downriver.incidents.assess import Assessment, assess
from downriver.incidents.causes import root_causes
from downriver.incidents.records import Incident, State
from downriver.store import locks, work


def group_due(engine: Engine, config: Config, now: datetime | None = None) -> int:
    def handle(subject_ids: Sequence[str], at: datetime) -> work.NextDue:
        with engine.begin() as db:
            locks.hold(db, locks.Lock.INCIDENTS)
            _group(db, config, subject_ids, at)
        return {}

    return work.drain(engine, work.Stage.GROUP, handle, batch=5000, now=now)


def reassess(db: Connection, config: Config, incident: Incident, now: datetime) -> Assessment:
    """Brings an incident up to date. The caller holds the lock on incidents."""
    assessment = assess(db, config, incident)
    if incident.state != State.RESOLVED:
        recovered = all(finding.resolved_at for finding in assessment.findings)
        records.update_incident(
            db,
            incident.id,
            severity=assessment.severity,
            owners=list(assessment.owners.names),
            owners_reason=assessment.owners.reason,
            **({"state": State.RESOLVED, "resolved_at": now} if recovered else {}),
        )
    return assessment


def _group(db: Connection, config: Config, subject_ids: Collection[str], now: datetime) -> None:
    touched = records.unresolved_about(db, subject_ids) | _join_causes(db, open_findings(db), now)
    due = {}
    for incident in records.incidents_by_id(db, touched).values():
        if incident.absorbed_by is None:
            findings = reassess(db, config, incident, now).findings
            recovered = all(finding.resolved_at for finding in findings)
            due[str(incident.id)] = now if recovered else now + config.alerts.group_wait
    work.mark_each_due(db, work.Stage.NOTIFY, due)


def _join_causes(db: Connection, findings: Sequence[StoredFinding], now: datetime) -> set[int]:
    """Returns the incidents that changed.

    A finding never leaves its incident, so symptoms stay together after their cause is mended.
    """
    roots = root_causes(db, findings)
    homes = records.incident_of(db, roots)
    causes = {each.cause_id for each in records.incidents_by_id(db, set(homes.values())).values()}
    # What must be with each root: new findings, and the causes of incidents that it explains.
    followers: dict[int, list[int]] = defaultdict(list)
    for finding_id, root in roots.items():
        if finding_id not in homes or (finding_id in causes and finding_id != root.id):
            followers[root.id].append(finding_id)

    changed = set()
    for root_id, finding_ids in sorted(followers.items()):
        homes = records.incident_of(db, [root_id, *finding_ids])
        involved = records.incidents_by_id(db, set(homes.values()))
        # The oldest goes on, since its id is the one that people were told.
        survivor = min(involved, default=None) or records.open_incident(db, root_id, now)
        cause_id = involved[homes[root_id]].cause_id if root_id in homes else root_id
        if cause_id in finding_ids:
            cause_id = root_id
        records.absorb(db, survivor, involved.keys() - {survivor}, now)
        records.attach(db, survivor, {root_id, *finding_ids})
        records.update_incident(db, survivor, cause_id=cause_id)
        changed.add(survivor)
    return changed

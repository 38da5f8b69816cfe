"""What an incident comes to: its blast radius, its severity, and who must act."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from downriver.config.model import Config
from downriver.findings.model import Level, Severity
from downriver.findings.queries import StoredFinding
from downriver.incidents.causes import likelihood, start_of
from downriver.incidents.records import Incident, findings_of
from downriver.lineage.datasets import Dataset, datasets_by_id, main_ids
from downriver.lineage.impact import Impact, impact_of
from downriver.lineage.owners import Owners, Ownership
from downriver.lineage.steps import edges_of_jobs
from downriver.store.subjects import SubjectType
from downriver.wording import listed

_CRITICAL_TIERS = {"1", "tier1", "tier 1", "tier-1", "critical"}


@dataclass(frozen=True)
class Assessment:
    cause: StoredFinding
    # The cause first, then what is still open, the likeliest cause first.
    findings: list[StoredFinding]
    # The cause's dataset. For a job, what it should have written.
    dataset: Dataset | None
    impact: Impact
    severity: Severity
    owners: Ownership

    @property
    def newest_evidence(self) -> datetime:
        return max(finding.evidence_at for finding in self.findings)


def assess(db: Connection, config: Config, incident: Incident) -> Assessment:
    def importance(finding: StoredFinding) -> tuple[object, ...]:
        return finding.id != incident.cause_id, bool(finding.resolved_at), likelihood(finding)

    findings = sorted(findings_of(db, incident.id), key=importance)
    cause = findings[0]
    # The dataset may have become another's alias since.
    main_id = main_ids(db, [cause.subject_id]).get(cause.subject_id, cause.subject_id)
    start = start_of(replace(cause, subject_id=main_id))
    failed_jobs = [each.subject_id for each in findings if each.subject_type is SubjectType.JOB]
    if start.dataset_id and failed_jobs:
        start = replace(start, blocking_job_ids=[*start.blocking_job_ids, *failed_jobs])
    impact = impact_of(db, start)
    dataset = datasets_by_id(db, [main_id]).get(main_id) or _written_by(cause, impact)
    owners = _who_must_act(db, Owners(db, config), findings, dataset, impact)
    return Assessment(cause, findings, dataset, impact, _severity(findings, impact), owners)


def _written_by(cause: StoredFinding, impact: Impact) -> Dataset | None:
    own = (dataset for dataset, how in impact.datasets if how.job_id == cause.subject_id)
    return next(own, None)


def _severity(findings: Sequence[StoredFinding], impact: Impact) -> Severity:
    weights = [each.severity for each in findings if each.level is not Level.WARNING]
    worst = min(weights, key=lambda severity: severity.rank, default=Severity.LOW)
    critical = any((each.tier or "").lower() in _CRITICAL_TIERS for each in impact.consumers)
    return Severity.CRITICAL if critical and worst is Severity.HIGH else worst


def _who_must_act(
    db: Connection,
    owners: Owners,
    findings: Sequence[StoredFinding],
    dataset: Dataset | None,
    impact: Impact,
) -> Ownership:
    cause = findings[0]
    is_job = cause.subject_type is SubjectType.JOB
    if is_job and (own := owners.of_jobs([cause.subject_id], inherit=False)[cause.subject_id]):
        return Ownership(own, "They own the job.")
    if dataset and (ownership := owners.of_datasets([dataset.id])[dataset.id]).names:
        return Ownership(ownership.names, f"They own {dataset.name}: {ownership.reason}.")
    if is_job and (inherited := owners.of_jobs([cause.subject_id])[cause.subject_id]):
        return Ownership(inherited, "They own a parent of the job.")
    return _nearest_owners(db, owners, findings[1:], impact)


def _nearest_owners(
    db: Connection, owners: Owners, symptoms: Sequence[StoredFinding], impact: Impact
) -> Ownership:
    """Those of the nearest owned dataset towards the symptoms, and of the job that writes it."""
    reached = {dataset.id: (dataset, how) for dataset, how in impact.datasets if not how.held_up}
    failed_jobs = [each.subject_id for each in symptoms if each.subject_type is SubjectType.JOB]
    ends = {each.subject_id for each in symptoms}
    ends |= {
        end for edge in edges_of_jobs(db, failed_jobs) if (end := edge.output_id or edge.input_id)
    }
    on_the_way: set[str] = set()
    while ends := (ends & reached.keys()) - on_the_way:
        on_the_way |= ends
        ends = {reached[each][1].via or "" for each in ends}

    ownership = owners.of_datasets(reached)
    owned = [each for each in reached if ownership[each].names]
    candidates = [each for each in owned if each in on_the_way] or owned
    if not candidates:
        names = owners.teams(n for each in owners.of_jobs(failed_jobs).values() for n in each)
        return Ownership(names, "They own the job that failed." if names else "Nobody owns it.")
    depth = reached[candidates[0]][1].depth
    nearest = [reached[each] for each in candidates if reached[each][1].depth == depth]
    if not on_the_way and len({ownership[dataset.id].names for dataset, _ in nearest}) > 1:
        # With no symptom to point the way, calling them all would call nobody in particular.
        return Ownership((), "Nobody owns it.")
    writers = owners.of_jobs([how.job_id for _, how in nearest if how.job_id], inherit=False)
    names = owners.teams(
        name
        for each in (*(ownership[dataset.id].names for dataset, _ in nearest), *writers.values())
        for name in each
    )
    where = listed([dataset.name for dataset, _ in nearest[:3]], len(nearest))
    return Ownership(names, f"Nobody owns the cause. They own or write what it feeds: {where}.")

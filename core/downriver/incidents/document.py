"""An incident in the shape that the API and the alerts share."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from downriver.config.model import Config
from downriver.findings.queries import StoredFinding
from downriver.incidents.assess import Assessment
from downriver.incidents.records import Incident, absorbed_by
from downriver.lineage.datasets import Dataset, datasets_by_id
from downriver.lineage.impact_document import impact_document
from downriver.lineage.jobs import Job, jobs_by_id
from downriver.lineage.owners import Owners
from downriver.store.subjects import SubjectType
from downriver.wording import count_of, moment, rfc3339, shortened

# In lists and alerts, each inner list holds this many items at most.
BRIEF = 20
_TITLE_LENGTH = 200
_SYMPTOMS_IN_EVIDENCE = 5

Named = Mapping[str, Dataset | Job]


def incident_document(
    db: Connection,
    config: Config,
    incident: Incident,
    assessment: Assessment,
    most: int | None = BRIEF,
) -> dict[str, Any]:
    findings, cause = assessment.findings[:most], assessment.cause
    ids = {each for finding in findings for each in (finding.subject_id, finding.job_id) if each}
    named: Named = {**datasets_by_id(db, ids), **jobs_by_id(db, ids)}
    impact = impact_document(assessment.impact, Owners(db, config))
    lists = ("datasets", "jobs", "consumers")
    return {
        "id": str(incident.id),
        "url": f"{config.public_url()}/api/v1/incidents/{incident.id}",
        "state": incident.state,
        "severity": incident.severity,
        "title": shortened(cause.message.removesuffix("."), _TITLE_LENGTH),
        "opened_at": rfc3339(incident.opened_at),
        "resolved_at": incident.resolved_at and rfc3339(incident.resolved_at),
        "owners": incident.owners,
        "owners_reason": incident.owners_reason,
        "absorbed": [str(each) for each in absorbed_by(db, incident.id)],
        "root_cause": {
            "dataset": _name(assessment.dataset),
            "column": cause.column,
            "job": _name(named.get(cause.subject_id)) if _is_job(cause) else None,
            "kind": cause.kind,
            "since": rfc3339(cause.since),
            "evidence": _evidence(assessment),
        },
        "findings": [_finding(finding, named) for finding in findings],
        "impact": impact | {key: impact[key][:most] for key in (*lists, "owners")},
        "totals": {"findings": len(assessment.findings)} | {key: len(impact[key]) for key in lists},
    }


def _is_job(finding: StoredFinding) -> bool:
    return finding.subject_type is SubjectType.JOB


def _name(subject: Dataset | Job | None) -> dict[str, str] | None:
    if subject is None:
        return None
    return {"id": subject.id, "namespace": subject.namespace, "name": subject.name}


def _finding(finding: StoredFinding, named: Named) -> dict[str, Any]:
    subject = _name(named.get(finding.subject_id))
    return {
        "id": str(finding.id),
        "kind": finding.kind,
        "level": finding.level,
        "dataset": None if _is_job(finding) else subject,
        "column": finding.column,
        "job": subject if _is_job(finding) else _name(named.get(finding.job_id or "")),
        "observed": finding.observed,
        "expected": finding.expected,
        "message": finding.message,
        "since": rfc3339(finding.since),
        "resolved_at": finding.resolved_at and rfc3339(finding.resolved_at),
    }


def _evidence(assessment: Assessment) -> list[str]:
    cause, *others = assessment.findings
    sentences = [cause.message]
    for other in others[:_SYMPTOMS_IN_EVIDENCE]:
        where = "Also" if other.subject_id == cause.subject_id else "Downstream of it"
        sentences.append(f"{where}, at {moment(other.since)}: {other.message}")
    if unlisted := len(others[_SYMPTOMS_IN_EVIDENCE:]):
        sentences.append(f"It explains {count_of(unlisted, 'more finding')}.")
    if cause.subject_type is not SubjectType.SOURCE:
        sentences.append("No finding further upstream explains it.")
    return sentences

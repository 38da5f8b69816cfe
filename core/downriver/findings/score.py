"""A dataset's health as one number from 0 to 100."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy import Connection

from downriver.findings.model import Health, Kind, Level
from downriver.findings.queries import StoredFinding, findings_since, health_of, open_findings

REMEMBERED_FOR = timedelta(days=7)


def health_scores(db: Connection, ids: Collection[str], now: datetime) -> dict[str, int | None]:
    """None where nothing has judged the dataset."""
    recent = [*findings_since(db, ids, now - REMEMBERED_FOR), *open_findings(db, ids)]
    scores = dict.fromkeys(ids, 100.0)
    for finding in {finding.id: finding for finding in recent}.values():
        scores[finding.subject_id] *= 1 - _loss(finding, now)
    unjudged = (Health.UNKNOWN, Health.LEARNING)
    return {k: None if h in unjudged else round(scores[k]) for k, h in health_of(db, ids).items()}


def _loss(finding: StoredFinding, now: datetime) -> float:
    """The share of the score that a finding takes."""
    if finding.level is not Level.FAILING:
        share = 0.15
    else:
        share = 0.6 if finding.kind is Kind.SLA_BREACHED else 0.5
    if finding.resolved_at is None:
        return share
    faded = min(max((now - finding.resolved_at) / REMEMBERED_FOR, 0), 1)
    return share * 0.25 * (1 - faded)

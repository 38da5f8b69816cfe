"""Turns the verdict on a series' current point into a finding."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from downriver.config.monitoring import Method
from downriver.detectors.verdict import Status, Verdict
from downriver.findings.model import Finding, Kind, Level, Severity
from downriver.findings.queries import StoredFinding
from downriver.judge.anomalies.kinds import KINDS
from downriver.judge.anomalies.reading import Reading
from downriver.judge.anomalies.subject import Subject
from downriver.judge.rule import Judgement


@dataclass(frozen=True)
class Outcomes:
    """Collects what is decided about one subject."""

    subject: Subject
    judgement: Judgement
    open_findings: Collection[StoredFinding] = ()

    def note(self, verdict: Verdict) -> None:
        is_learning = verdict.status is Status.LEARNING
        (self.judgement.learning if is_learning else self.judgement.judged).add(self.subject.id)

    def is_trouble(self, reading: Reading, verdict: Verdict) -> bool:
        """A new level opens no finding, but closes none either until it has lasted."""
        self.note(verdict)
        key = reading.series.key
        was_open = any((f.rule, f.column) == (key.metric, key.column) for f in self.open_findings)
        return verdict.is_anomaly or (verdict.on_probation and was_open)

    def report(
        self, reading: Reading, index: int, verdict: Verdict, what: str, at: datetime | None = None
    ) -> None:
        """`what` begins the sentence that the verdict's reason ends."""
        series = reading.series
        key, point = series.key, series.points[index]
        evidence_at = at or series.end_of(point)
        is_sure = verdict.status is not Status.WARNING
        weighs_high = KINDS[key.metric] is Kind.VOLUME or reading.method is Method.CONSENSUS
        # Under `consensus`, one detector's word is a failure of medium weight.
        is_failing = is_sure or (reading.method is Method.CONSENSUS and verdict.low is not None)
        reason = verdict.reason if verdict.is_anomaly else "still at the level it moved to"
        self.judgement.findings.append(
            Finding(
                subject_type=self.subject.type,
                subject_id=self.subject.id,
                kind=KINDS[key.metric],
                column=key.column,
                rule=key.metric.value,
                level=Level.FAILING if is_failing else Level.WARNING,
                severity=Severity.HIGH if is_sure and weighs_high else Severity.MEDIUM,
                message=f"{what}: {reason}.",
                observed=point.value,
                expected=verdict.expected and float(f"{verdict.expected:.9g}"),
                since=min(reading.onset(index), evidence_at),
                evidence_at=evidence_at,
                job_id=key.job_id,
            )
        )

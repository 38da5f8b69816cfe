"""Decides which alerts an incident is worth, given what each channel was told already."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection, Engine

from downriver.alerts import outbox
from downriver.alerts.outbox import Alert, AlertType
from downriver.alerts.routing import Recipient, Role, route
from downriver.config.model import Config
from downriver.findings.model import Severity
from downriver.incidents import records
from downriver.incidents.assess import Assessment
from downriver.incidents.document import incident_document
from downriver.incidents.grouping import reassess
from downriver.incidents.records import Incident, State
from downriver.lineage.impact_document import impact_document
from downriver.lineage.owners import Owners
from downriver.store import locks, work

# An incident whose newest evidence is older pages nobody, so a replay of old events is silent.
FRESH_EVIDENCE = timedelta(hours=24)


def notify_due(engine: Engine, config: Config, now: datetime | None = None) -> int:
    def handle(incident_ids: Sequence[str], at: datetime) -> work.NextDue:
        with engine.begin() as db:
            locks.hold(db, locks.Lock.INCIDENTS)
            _notify(db, config, incident_ids[0], at)
        return {}

    return work.drain(engine, work.Stage.NOTIFY, handle, now=now)


def _notify(db: Connection, config: Config, incident_id: str, now: datetime) -> None:
    # The graph may have grown while the incident waited for more findings.
    assessment = reassess(db, config, records.get_incident(db, incident_id), now)
    incident = records.get_incident(db, incident_id)
    sent = outbox.alerts_about(db, [incident.id, *records.absorbed_by(db, incident.id)])
    told = {alert.channel: alert for alert in sent}
    if not told and now - assessment.newest_evidence >= FRESH_EVIDENCE:
        return
    # Whoever heard of it goes on hearing of it, even where the cause has moved away from them.
    recipients = {
        channel: Recipient(channel, alert.team, Role.AFFECTED, alert.reason)
        if alert.cause_id != incident.cause_id
        else Recipient(channel, alert.team, alert.role, alert.reason)
        for channel, alert in told.items()
    }
    if incident.state != State.RESOLVED:
        recipients |= {each.channel: each for each in _recipients(db, config, incident, assessment)}
    news = [(to, _news(incident, to, told.get(to.channel))) for to in recipients.values()]
    if due := [(to, alert_type) for to, alert_type in news if alert_type]:
        document = incident_document(db, config, incident, assessment)
        for to, alert_type in due:
            outbox.enqueue(db, alert_type, to, document, incident.cause_id, now)
        outbox.wake_channels(db, [to.channel for to, _ in due], now)


def _recipients(
    db: Connection, config: Config, incident: Incident, assessment: Assessment
) -> list[Recipient]:
    affected: list[str] = []
    if incident.severity != Severity.LOW:
        owners = Owners(db, config)
        datasets = [assessment.dataset, *(dataset for dataset, _ in assessment.impact.datasets)]
        affected += impact_document(assessment.impact, owners)["owners"]
        affected += owners.contract_consumers([each.id for each in datasets if each])
    named = [channel for finding in assessment.findings for channel in finding.channels]
    return route(config, incident.owners, incident.owners_reason, named, affected)


def _news(incident: Incident, to: Recipient, last: Alert | None) -> AlertType | None:
    if last is None:
        return AlertType.OPENED
    if incident.state == State.RESOLVED:
        return None if last.type == AlertType.RESOLVED else AlertType.RESOLVED
    worse = Severity(incident.severity).rank < Severity(last.severity).rank
    must_act_now = to.role == Role.CAUSE and last.role != Role.CAUSE
    cause_moved = last.cause_id != incident.cause_id and Role.CAUSE in (to.role, last.role)
    return AlertType.UPDATED if worse or must_act_now or cause_moved else None

"""Incidents as the API serves them."""

from typing import Any

from sqlalchemy import Connection

from downriver.alerts.outbox import alerts_about
from downriver.config.model import Config
from downriver.incidents.assess import assess
from downriver.incidents.document import incident_document
from downriver.incidents.records import Incident, absorbed_by, get_incident
from downriver.incidents.timeline import entries


def incident_summary(db: Connection, config: Config, incident: Incident) -> dict[str, Any]:
    return incident_document(db, config, incident, assess(db, config, incident))


def incident_page(db: Connection, config: Config, incident_id: str) -> dict[str, Any]:
    """With its lists whole, its timeline, and who was told."""
    incident = get_incident(db, incident_id)
    document = incident_document(db, config, incident, assess(db, config, incident), most=None)
    ids = [incident.id, *absorbed_by(db, incident.id)]
    return {
        **document,
        "alerts": [alert._asdict() for alert in alerts_about(db, ids)],
        "timeline": [entry._asdict() for entry in entries(db, ids)],
    }

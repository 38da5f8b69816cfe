"""Reads and writes incidents."""

from collections.abc import Collection
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from downriver.errors import NotFoundError
from downriver.findings.model import Severity
from downriver.findings.queries import StoredFinding, findings_by_id
from downriver.findings.tables import findings
from downriver.incidents.tables import incident_findings, incidents
from downriver.store import bulk
from downriver.store.columns import among
from downriver.store.paging import Page, Window, fetch_page


class State(StrEnum):
    OPEN = "open"
    ACKNOWLEDGED = "acknowledged"
    RESOLVED = "resolved"


class Incident(NamedTuple):
    id: int
    state: str
    severity: str
    cause_id: int
    deeper_cause: dict[str, Any] | None
    runners_up: list[dict[str, Any]]
    owners: list[str]
    owners_reason: str
    opened_at: datetime
    acknowledged_at: datetime | None
    assignee: str | None
    resolved_at: datetime | None
    reopened: int
    absorbed_by: int | None

    @property
    def cause_key(self) -> str:
        """Changes when, and only when, the root cause moves."""
        if self.deeper_cause is None:
            return f"finding {self.cause_id}"
        return " ".join(str(self.deeper_cause[key]) for key in ("kind", "dataset_id", "job_id"))


def incidents_by_id(db: Connection, ids: Collection[int]) -> dict[int, Incident]:
    rows = db.execute(select(incidents).where(among(incidents.c.id, ids)).order_by(incidents.c.id))
    return {row.id: Incident(*row) for row in rows}


def get_incident(db: Connection, incident_id: str) -> Incident:
    """An absorbed incident's id leads to the one that absorbed it."""
    is_number = incident_id.isascii() and incident_id.isdigit() and len(incident_id) < 19
    incident = incidents_by_id(db, [int(incident_id)]).get(int(incident_id)) if is_number else None
    if incident is None:
        raise NotFoundError(f"No incident has the id {incident_id!r}.")
    return get_incident(db, str(incident.absorbed_by)) if incident.absorbed_by else incident


def list_incidents(db: Connection, window: Window, state: str | None = None) -> Page[Incident]:
    query = select(incidents).where(incidents.c.absorbed_by.is_(None))
    query = query.filter_by(state=state) if state else query
    page = fetch_page(db, query, [incidents.c.id], window, descending=True)
    return page.map(lambda row: Incident._make(row[:-1]))


def findings_of(db: Connection, incident_id: int) -> list[StoredFinding]:
    ids = db.scalars(select(incident_findings.c.finding_id).filter_by(incident_id=incident_id))
    return findings_by_id(db, ids.all())


def absorbed_by(db: Connection, incident_id: int) -> list[int]:
    return sorted(db.scalars(select(incidents.c.id).filter_by(absorbed_by=incident_id)))


def incident_of(db: Connection, finding_ids: Collection[int]) -> dict[int, int]:
    query = select(incident_findings).where(among(incident_findings.c.finding_id, finding_ids))
    return {row.finding_id: row.incident_id for row in db.execute(query)}


def unresolved_about(db: Connection, subject_ids: Collection[str]) -> set[int]:
    query = (
        select(incidents.c.id)
        .join(incident_findings, incident_findings.c.incident_id == incidents.c.id)
        .join(findings, findings.c.id == incident_findings.c.finding_id)
        .where(incidents.c.state != State.RESOLVED, among(findings.c.subject_id, subject_ids))
    )
    return set(db.scalars(query))


def open_incident(db: Connection, cause_id: int, now: datetime) -> int:
    """Its severity and owners are filled in when it is first assessed."""
    blank = {"severity": Severity.LOW, "owners": [], "owners_reason": ""}
    new = incidents.insert().values(state=State.OPEN, cause_id=cause_id, opened_at=now, **blank)
    incident_id: int = db.execute(new.returning(incidents.c.id)).scalar_one()
    return incident_id


def attach(db: Connection, incident_id: int, finding_ids: Collection[int]) -> None:
    rows = [{"finding_id": each, "incident_id": incident_id} for each in finding_ids]
    bulk.upsert(db, incident_findings, rows)


def absorb(db: Connection, incident_id: int, others: Collection[int], now: datetime) -> None:
    of_others = among(incident_findings.c.incident_id, others)
    db.execute(incident_findings.update().where(of_others).values(incident_id=incident_id))
    earlier = incidents.update().where(among(incidents.c.absorbed_by, others))
    db.execute(earlier.values(absorbed_by=incident_id))
    absorbed = incidents.update().where(among(incidents.c.id, others))
    db.execute(absorbed.values(absorbed_by=incident_id, state=State.RESOLVED, resolved_at=now))


def update_incident(db: Connection, incident_id: int, **values: object) -> None:
    db.execute(incidents.update().filter_by(id=incident_id).values(values))

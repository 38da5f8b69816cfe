"""Incidents."""

from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields, validate

from downriver.incidents.records import State, list_incidents
from downriver.views.incidents import incident_page, incident_summary
from downriver_server.context import config, reading
from downriver_server.resources.impact import ImpactSchema
from downriver_server.schemas import (
    NameSchema,
    PageQuery,
    Time,
    many,
    page,
    page_of,
    text,
    texts,
    window,
)

blueprint = Blueprint("incidents", __name__, description="The findings that share a root cause.")


class IncidentsQuery(PageQuery):
    state = fields.String(load_default=None, validate=validate.OneOf([s.value for s in State]))


class _PlacedSchema(Schema):
    kind = text()
    dataset = fields.Nested(NameSchema, required=True, allow_none=True)
    column = text(nullable=True)
    job = fields.Nested(NameSchema, required=True, allow_none=True)
    since = Time(required=True)


class RootCauseSchema(_PlacedSchema):
    evidence = texts("A sentence for each fact.")


class IncidentFindingSchema(_PlacedSchema):
    id = text()
    level = text("warning, failing or error")
    observed = fields.Float(required=True, allow_none=True)
    expected = fields.Float(required=True, allow_none=True)
    message = text()
    resolved_at = Time(required=True, allow_none=True)


class TotalsSchema(Schema):
    findings = fields.Integer(required=True)
    datasets = fields.Integer(required=True)
    jobs = fields.Integer(required=True)
    consumers = fields.Integer(required=True)


class IncidentSchema(Schema):
    id = text()
    url = text()
    state = text("open, acknowledged or resolved")
    severity = text("critical, high, medium or low")
    title = text()
    opened_at = Time(required=True)
    resolved_at = Time(required=True, allow_none=True)
    owners = texts()
    owners_reason = text()
    absorbed = texts("The incidents that turned out to have this cause.")
    root_cause = fields.Nested(RootCauseSchema, required=True)
    findings = many(IncidentFindingSchema)
    impact = fields.Nested(ImpactSchema, required=True)
    totals = fields.Nested(TotalsSchema, required=True)


class AlertSchema(Schema):
    type = text()
    channel = text()
    team = text(nullable=True)
    role = text("cause or affected")
    reason = text()
    created_at = Time(required=True)
    attempts = fields.Integer(required=True)
    delivered_at = Time(required=True, allow_none=True)
    error = text("Why the last attempt failed.", nullable=True)


class IncidentDetailSchema(IncidentSchema):
    alerts = many(AlertSchema)


@blueprint.get("/incidents")
@blueprint.arguments(IncidentsQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_of(IncidentSchema))
def get_incidents(query: dict[str, Any]) -> dict[str, Any]:
    """List incidents, newest first. Each inner list holds at most 20 items."""
    with reading() as db:
        found = list_incidents(db, window(query), query["state"])
        return page([incident_summary(db, config(), each) for each in found.items], found)


@blueprint.get("/incidents/<incident_id>")
@blueprint.response(HTTPStatus.OK, IncidentDetailSchema)
def get_incident(incident_id: str) -> dict[str, Any]:
    """One incident, whole, with who was told and why."""
    with reading() as db:
        return incident_page(db, config(), incident_id)

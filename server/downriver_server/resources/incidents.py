"""Incidents."""

from collections.abc import Callable
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields, validate

from downriver.incidents.actions import Acting
from downriver.incidents.records import State, list_incidents
from downriver.views.incidents import incident_page, incident_summary
from downriver_server.actor import actor
from downriver_server.context import config, reading, writing
from downriver_server.resources.impact import ImpactDatasetSchema, ImpactSchema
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


class CauseSchema(_PlacedSchema):
    message = text()
    diff = text("Of the job's code, where that changed.", nullable=True)


class RootCauseSchema(CauseSchema):
    evidence = texts("A sentence for each fact.")
    runners_up = many(CauseSchema)


class HarmedDatasetSchema(ImpactDatasetSchema):
    state = text("bad_data, not_refreshed or at_risk")


class BlastRadiusSchema(ImpactSchema):
    datasets = many(HarmedDatasetSchema)
    slas = texts()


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
    slas = fields.Integer(required=True)


class IncidentSchema(Schema):
    id = text()
    url = text()
    state = text("open, acknowledged or resolved")
    severity = text("critical, high, medium or low")
    title = text()
    opened_at = Time(required=True)
    acknowledged_at = Time(required=True, allow_none=True)
    resolved_at = Time(required=True, allow_none=True)
    assignee = text(nullable=True)
    owners = texts()
    owners_reason = text()
    absorbed = texts("The incidents that turned out to have this cause.")
    root_cause = fields.Nested(RootCauseSchema, required=True)
    findings = many(IncidentFindingSchema)
    impact = fields.Nested(BlastRadiusSchema, required=True)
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


class TimelineEntrySchema(Schema):
    at = Time(required=True)
    type = text()
    actor = text("Null where Downriver did it.", nullable=True)
    text = text()


class IncidentDetailSchema(IncidentSchema):
    alerts = many(AlertSchema)
    timeline = many(TimelineEntrySchema)


class ActionSchema(Schema):
    actor = fields.String(load_default=None, metadata={"description": "Who does it."})


class AssignSchema(ActionSchema):
    assignee = text("Null takes it from whoever has it.", nullable=True)


class CommentSchema(ActionSchema):
    text = fields.String(required=True, validate=validate.Length(1, 10_000))


class ResolveSchema(ActionSchema):
    text = fields.String(load_default=None, validate=validate.Length(max=10_000))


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


@blueprint.post("/incidents/<incident_id>/acknowledge")
@blueprint.arguments(ActionSchema, required=False)
@blueprint.response(HTTPStatus.OK, IncidentDetailSchema)
def acknowledge(body: dict[str, Any], incident_id: str) -> dict[str, Any]:
    """Say that someone is on it, which stops reminders and escalation."""
    return _act(incident_id, body, Acting.acknowledge)


@blueprint.post("/incidents/<incident_id>/assign")
@blueprint.arguments(AssignSchema)
@blueprint.response(HTTPStatus.OK, IncidentDetailSchema)
def assign(body: dict[str, Any], incident_id: str) -> dict[str, Any]:
    """Give it to a person."""
    return _act(incident_id, body, lambda acting: acting.assign(body["assignee"]))


@blueprint.post("/incidents/<incident_id>/comments")
@blueprint.arguments(CommentSchema)
@blueprint.response(HTTPStatus.CREATED, IncidentDetailSchema)
def comment(body: dict[str, Any], incident_id: str) -> dict[str, Any]:
    """Add a comment to its timeline."""
    return _act(incident_id, body, lambda acting: acting.comment(body["text"]))


@blueprint.post("/incidents/<incident_id>/resolve")
@blueprint.arguments(ResolveSchema, required=False)
@blueprint.response(HTTPStatus.OK, IncidentDetailSchema)
def resolve(body: dict[str, Any], incident_id: str) -> dict[str, Any]:
    """Resolve it by hand. New evidence for one of its findings opens it again."""
    return _act(incident_id, body, lambda acting: acting.resolve(body["text"]))


def _act(
    incident_id: str, body: dict[str, Any], action: Callable[[Acting], None]
) -> dict[str, Any]:
    with writing() as db:
        action(Acting(db, incident_id, actor(body["actor"]), datetime.now(UTC)))
    with reading() as db:
        return incident_page(db, config(), incident_id)

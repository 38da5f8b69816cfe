"""Checks, SLAs and the data gate."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields, validate

from downriver.findings.model import Severity
from downriver.views.checks import checks_of_dataset, sla_summaries, sla_violations
from downriver.views.gate import data_gate
from downriver_server.context import config, reading
from downriver_server.resources.incidents import IncidentSchema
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

blueprint = Blueprint("checks", __name__, description="Rules that people declared.")


class CheckSchema(Schema):
    name = text()
    origin = text("contract, sla, reconciliation or manifest")
    declared_in = text("A file, or a name in downriver.yml.")
    column = text(nullable=True)
    kind = text()
    result = text("passed, warning, failed, error or skipped")
    observed = fields.Float(required=True, allow_none=True)
    message = text()
    checked_at = Time(
        required=True, allow_none=True, metadata={"description": "Null where writes decide it."}
    )


class SlasQuery(PageQuery):
    days = fields.Integer(
        load_default=30,
        validate=validate.Range(1, 400),
        metadata={"description": "How far back the compliance rate looks."},
    )


class SlaSchema(Schema):
    name = text()
    table = text()
    dataset = fields.Nested(NameSchema, required=True, allow_none=True)
    schedule = text(nullable=True)
    state = text("met, at_risk, breached or unknown")
    checked_at = Time(required=True, allow_none=True)
    checks = many(CheckSchema)
    risks = texts("For each deadline at risk, its blocker and the estimate.")
    compliance_rate = fields.Float(
        required=True,
        allow_none=True,
        metadata={"description": "The share of evaluations at which every check passed."},
    )
    evaluations = fields.Integer(required=True)


class ViolationsQuery(PageQuery):
    name = fields.String(required=True, metadata={"description": "The SLA."})


class ViolationSchema(Schema):
    check = text()
    started_at = Time(required=True)
    ended_at = Time(required=True, allow_none=True)
    message = text()


class GateQuery(Schema):
    name = fields.String(required=True)
    namespace = fields.String(load_default=None)
    severity = fields.Enum(
        Severity,
        by_value=True,
        load_default=Severity.LOW,
        metadata={"description": "The mildest incident that closes the gate."},
    )


class GateSchema(Schema):
    dataset = fields.Nested(NameSchema, required=True)
    passed = fields.Boolean(required=True)
    incidents = many(IncidentSchema)
    new_findings = texts("Findings that are in no incident yet. They close the gate too.")


@blueprint.get("/datasets/<dataset_id>/checks")
@blueprint.response(HTTPStatus.OK, page_of(CheckSchema))
def get_checks(dataset_id: str) -> dict[str, Any]:
    """The newest result of each of a dataset's checks."""
    with reading() as db:
        return page(checks_of_dataset(db, dataset_id, datetime.now(UTC)))


@blueprint.get("/slas")
@blueprint.arguments(SlasQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_of(SlaSchema))
def get_slas(query: dict[str, Any]) -> dict[str, Any]:
    """List SLAs by name, with their state and compliance."""
    with reading() as db:
        found = sla_summaries(db, config(), datetime.now(UTC), query["days"], window(query))
        return page(found.items, found)


@blueprint.get("/sla-violations")
@blueprint.arguments(ViolationsQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_of(ViolationSchema))
def get_violations(query: dict[str, Any]) -> dict[str, Any]:
    """One SLA's violations, newest first."""
    with reading() as db:
        found = sla_violations(db, query["name"], window(query))
        return page(found.items, found)


@blueprint.get("/gate")
@blueprint.arguments(GateQuery, location="query")
@blueprint.response(HTTPStatus.OK, GateSchema)
def get_gate(query: dict[str, Any]) -> dict[str, Any]:
    """The open incidents of a dataset and of everything upstream of it."""
    with reading() as db:
        return data_gate(db, config(), query["name"], query["namespace"], query["severity"])

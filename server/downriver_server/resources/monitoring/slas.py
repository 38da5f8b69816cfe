"""The routes that list SLAs and their violations."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields, validate

from downriver.checks.suites import SuiteOrigin
from downriver.views.slas import sla_summaries, sla_violations
from downriver_server.context import config, reading
from downriver_server.resources.monitoring.checks import CheckSchema, SuitesQuery, find_suites
from downriver_server.schemas import (
    NameSchema,
    PageQuery,
    Time,
    choice,
    count,
    flag,
    many,
    one,
    optional_text,
    page,
    page_schema,
    page_window,
    text,
    texts,
)

blueprint = Blueprint("slas", __name__, description="SLAs, their compliance and their violations.")


class DeadlineSchema(Schema):
    """The time by which an SLA's data is due, and whether it was missed."""

    check = text()
    due_at = Time(required=True)
    missed = flag()
    last_arrived_at = Time(required=True, allow_none=True)


class ArrivalSchema(Schema):
    """When a dataset's next data is expected, and which job holds it up."""

    estimated_at = Time(required=True)
    path = many(NameSchema)
    blocker = one(NameSchema, nullable=True)
    trouble = text(
        "Why the blocker is late, worded to follow its name in a sentence.", nullable=True
    )


class ComplianceDaySchema(Schema):
    """How often an SLA was evaluated on one day, and how often it was met."""

    day = fields.Date(required=True)
    evaluations = count()
    met = count()


class SlasQuery(SuitesQuery):
    """The filters of the list of SLAs, and the period of their compliance rate."""

    name = optional_text()
    days = fields.Integer(
        load_default=30,
        validate=validate.Range(1, 400),
        metadata={"description": "How far back the compliance rate looks."},
    )


class SlaSchema(Schema):
    """An SLA with its state, checks, deadlines and compliance."""

    name = text()
    table = text()
    dataset = fields.Nested(NameSchema, required=True, allow_none=True)
    schedule = text(nullable=True)
    state = choice(["met", "at_risk", "breached", "unknown"])
    unknown_because = text("A sentence, where `state` is unknown.", nullable=True)
    checked_at = Time(required=True, allow_none=True)
    checks = many(CheckSchema)
    risks = texts("For each deadline at risk, a message with its blocker and estimated arrival.")
    compliance_rate = fields.Float(
        required=True,
        allow_none=True,
        metadata={
            "description": "The share of scheduled checks and deadlines at which it was met."
        },
    )
    evaluations = fields.Integer(required=True)
    days = many(ComplianceDaySchema)
    deadlines = many(DeadlineSchema)
    arrival = one(ArrivalSchema, nullable=True)


class ViolationsQuery(PageQuery):
    """The SLA whose violations to list."""

    name = fields.String(required=True, metadata={"description": "The SLA's name."})


class ViolationSchema(Schema):
    """A period in which one of an SLA's checks failed."""

    check = text()
    started_at = Time(required=True)
    ended_at = Time(required=True, allow_none=True)
    message = text()


@blueprint.get("/slas")
@blueprint.arguments(SlasQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(SlaSchema))
def get_slas(query: dict[str, Any]) -> dict[str, Any]:
    """List SLAs by name, with their state and compliance."""
    with reading() as db:
        found = find_suites(db, query, [SuiteOrigin.SLA])
        return page(
            sla_summaries(db, config(), found.items, datetime.now(UTC), query["days"]), found
        )


@blueprint.get("/sla-violations")
@blueprint.arguments(ViolationsQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(ViolationSchema))
def get_violations(query: dict[str, Any]) -> dict[str, Any]:
    """List one SLA's violations, newest first."""
    with reading() as db:
        found = sla_violations(db, query["name"], page_window(query))
        return page(found.items, found)

"""The routes that list incidents, show one, and act on it."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, ValidationError, fields, validate, validates_schema
from sqlalchemy import Connection, Select

from downriver.access import people
from downriver.access.team_limits import owns_subject, require_incident
from downriver.anomalies.adjustments import Action
from downriver.directory.groups import owned_by
from downriver.errors import DownriverError
from downriver.findings.model import Severity
from downriver.incidents.actions import IncidentActions
from downriver.incidents.expected import mark_as_expected, undo_marks
from downriver.incidents.listing import UNRESOLVED, IncidentFilter, find_incidents
from downriver.incidents.payload import brief_payloads
from downriver.incidents.records import Incident, State
from downriver.lineage.owners import team_named
from downriver.store.paging import Page
from downriver.views.incidents import incident_page, incident_summaries
from downriver_server.actor import current_actor, current_rights, record_action
from downriver_server.context import config, reading, writing
from downriver_server.incident_schemas import (
    IncidentDetailSchema,
    IncidentSchema,
    IncidentSummarySchema,
)
from downriver_server.resources.alerting.findings import subject_ids
from downriver_server.schemas import (
    PageQuery,
    TeamFilter,
    any_of,
    environment_filter,
    optional_text,
    page,
    page_schema,
    page_window,
)

blueprint = Blueprint("incidents", __name__, description="The findings that share a root cause.")


_STATES = {each.value: (each,) for each in State} | {"unresolved": UNRESOLVED}


class IncidentsQuery(PageQuery):
    """The filters and order of the list of incidents."""

    state = fields.String(load_default=None, validate=validate.OneOf(_STATES))
    severity = any_of(Severity)
    order = fields.String(load_default="newest", validate=validate.OneOf(["newest", "severity"]))
    team = TeamFilter()
    mine = fields.Boolean(
        load_default=False, metadata={"description": "Only incidents assigned to the caller."}
    )
    my_teams = fields.Boolean(
        load_default=False, metadata={"description": "As `team`, for any of the caller's teams."}
    )
    with_reached = fields.Boolean(
        load_default=False,
        metadata={
            "description": "With `team` or `my_teams`, also the incidents whose blast "
            "radius has a dataset, job or consumer of theirs."
        },
    )
    environment = environment_filter()
    dataset_id = optional_text("Only incidents with this dataset in a finding or the blast radius.")
    job_id = optional_text("Only incidents with a finding about this job.")


class IncidentQuery(Schema):
    """The limit on the length of an incident's lists."""

    limit = fields.Integer(
        load_default=None,
        validate=validate.Range(min=0),
        metadata={"description": "The most items in each list that `totals` counts."},
    )


class ActionSchema(Schema):
    """An action on an incident."""

    actor = fields.String(
        load_default=None,
        metadata={
            "description": "The name to record. Once a token exists, its name is used instead."
        },
    )


class AssignSchema(ActionSchema):
    """The person to assign an incident to."""

    assignee_id = fields.String(metadata={"description": "The id of an active person in /people."})
    assignee = fields.String(
        allow_none=True,
        metadata={"description": "Or a person's email address, or any name. Null unassigns it."},
    )

    @validates_schema
    def _require_one(self, given: dict[str, Any], **_: Any) -> None:
        if ("assignee" in given) == ("assignee_id" in given):
            raise ValidationError("Give either this or assignee_id.", "assignee")


class CommentSchema(ActionSchema):
    """A comment for an incident's timeline."""

    text = fields.String(required=True, validate=validate.Length(1, 10_000))


class ResolveSchema(ActionSchema):
    """An optional note on why an incident is resolved."""

    text = fields.String(load_default=None, validate=validate.Length(max=10_000))


class ExpectedSchema(ActionSchema):
    """A verdict on an incident's anomalies, and the reason for it."""

    action = fields.String(
        load_default=Action.EXPECTED.value,
        validate=validate.OneOf([Action.EXPECTED.value, Action.NEW_NORMAL.value]),
    )
    text = fields.String(load_default=None, validate=validate.Length(max=10_000))


@blueprint.get("/incidents")
@blueprint.arguments(IncidentsQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(IncidentSchema))
def get_incidents(query: dict[str, Any]) -> dict[str, Any]:
    """List incidents, newest first. Each inner list holds at most 20 items."""
    with reading() as db:
        found = _find_page(db, query)
        return page(brief_payloads(db, config(), found.items), found)


@blueprint.get("/incident-summaries")
@blueprint.arguments(IncidentsQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(IncidentSummarySchema))
def get_incident_summaries(query: dict[str, Any]) -> dict[str, Any]:
    """List incidents without their findings and blast radius, which is quicker."""
    with reading() as db:
        found = _find_page(db, query)
        return page(incident_summaries(db, config(), found.items), found)


@blueprint.get("/incidents/<incident_id>")
@blueprint.arguments(IncidentQuery, location="query")
@blueprint.response(HTTPStatus.OK, IncidentDetailSchema)
def get_incident(query: dict[str, Any], incident_id: str) -> dict[str, Any]:
    """Get one incident, with its evidence, its timeline and the alerts about it."""
    with reading() as db:
        return incident_page(db, config(), incident_id, query["limit"])


@blueprint.post("/incidents/<incident_id>/acknowledge")
@blueprint.arguments(ActionSchema, required=False)
@blueprint.arguments(IncidentQuery, location="query")
@blueprint.response(HTTPStatus.OK, IncidentDetailSchema)
def acknowledge(body: dict[str, Any], query: dict[str, Any], incident_id: str) -> dict[str, Any]:
    """Acknowledge an incident, which stops its reminders and escalation."""
    return _apply_action("acknowledge", incident_id, query, body, IncidentActions.acknowledge)


@blueprint.post("/incidents/<incident_id>/assign")
@blueprint.arguments(AssignSchema)
@blueprint.arguments(IncidentQuery, location="query")
@blueprint.response(HTTPStatus.OK, IncidentDetailSchema)
def assign(body: dict[str, Any], query: dict[str, Any], incident_id: str) -> dict[str, Any]:
    """Assign an incident to a person."""
    with reading() as db:
        name, person_id = _assignee(db, body)
    body["assignee"] = name
    return _apply_action(
        "assign", incident_id, query, body, lambda actions: actions.assign(name, person_id)
    )


@blueprint.post("/incidents/<incident_id>/comments")
@blueprint.arguments(CommentSchema)
@blueprint.arguments(IncidentQuery, location="query")
@blueprint.response(HTTPStatus.CREATED, IncidentDetailSchema)
def comment(body: dict[str, Any], query: dict[str, Any], incident_id: str) -> dict[str, Any]:
    """Add a comment to an incident's timeline."""
    return _apply_action(
        "comment", incident_id, query, body, lambda actions: actions.comment(body["text"])
    )


@blueprint.post("/incidents/<incident_id>/resolve")
@blueprint.arguments(ResolveSchema, required=False)
@blueprint.arguments(IncidentQuery, location="query")
@blueprint.response(HTTPStatus.OK, IncidentDetailSchema)
def resolve(body: dict[str, Any], query: dict[str, Any], incident_id: str) -> dict[str, Any]:
    """Resolve an incident by hand. New evidence for one of its findings opens it again."""
    return _apply_action(
        "resolve", incident_id, query, body, lambda actions: actions.resolve(body["text"])
    )


@blueprint.post("/incidents/<incident_id>/expected")
@blueprint.arguments(ExpectedSchema, required=False)
@blueprint.arguments(IncidentQuery, location="query")
@blueprint.response(HTTPStatus.OK, IncidentDetailSchema)
def expect(body: dict[str, Any], query: dict[str, Any], incident_id: str) -> dict[str, Any]:
    """Mark an incident's open anomalies as expected, or as the new normal."""

    def mark(on: IncidentActions) -> None:
        mark_as_expected(on.db, incident_id, Action(body["action"]), body["text"], **_by_caller(on))

    return _apply_action("expect", incident_id, query, body, mark)


@blueprint.delete("/incidents/<incident_id>/expected")
@blueprint.arguments(IncidentQuery, location="query")
@blueprint.response(HTTPStatus.OK, IncidentDetailSchema)
def undo_expect(query: dict[str, Any], incident_id: str) -> dict[str, Any]:
    """Undo an incident's marks as expected. What is still unusual opens again."""

    def undo(on: IncidentActions) -> None:
        undo_marks(on.db, incident_id, **_by_caller(on))

    return _apply_action("undo_expect", incident_id, query, {"actor": None}, undo)


def _by_caller(on: IncidentActions) -> dict[str, Any]:
    """Returns who marks or unmarks an incident, when, and whose detectors they may adjust."""
    may_adjust = partial(owns_subject, on.db, config(), current_rights())
    return {"may_adjust": may_adjust, "actor": on.actor, "now": on.now}


def _assignee(db: Connection, body: dict[str, Any]) -> tuple[str | None, int | None]:
    """Returns the assignee's name, and their id if they are a person who has signed in."""
    if "assignee_id" in body:
        chosen = people.get_person(db, body["assignee_id"])
        if not chosen.is_active:
            raise DownriverError(f"{chosen.name} is not active, and so cannot take an incident.")
        return chosen.name, chosen.id
    # The text stays as it was given, because programs read it back.
    person = people.person_with_email(db, body["assignee"]) if body["assignee"] else None
    return body["assignee"], person.id if person else None


def _own_teams() -> dict[str | None, Select[str] | None]:
    """Returns the caller's teams with their subjects, and None if they act for nobody's too."""
    rights, sign_in = current_rights(), config().sign_in
    teams: list[str | None] = [team_named(config(), each) for each in sorted(rights.teams or ())]
    if sign_in and any(map(rights.is_in, sign_in.fallback_teams)):
        teams.append(None)
    return {team: owned_by(team) for team in teams}


def _find_page(db: Connection, query: dict[str, Any]) -> Page[Incident]:
    me = current_actor()
    if query["mine"] and me.name is None:
        raise DownriverError("mine: the server does not know who you are. Sign in or send a token.")
    wanted = IncidentFilter(
        states=_STATES.get(query["state"], ()),
        severities=query["severity"],
        team=query["team"],
        environment=query["environment"],
        team_subjects=owned_by(query["team"]),
        any_team=_own_teams() if query["my_teams"] else None,
        with_reached=query["with_reached"],
        assignee_id=me.person_id if query["mine"] else None,
        assignee_name=me.name if query["mine"] and not me.person_id else None,
        subject_ids=subject_ids(db, query),
    )
    return find_incidents(db, page_window(query), wanted, worst_first=query["order"] == "severity")


def _apply_action(
    name: str,
    incident_id: str,
    query: dict[str, Any],
    body: dict[str, Any],
    action: Callable[[IncidentActions], None],
) -> dict[str, Any]:
    """Applies an action, records it in the audit log, and returns the updated incident."""
    actor = current_actor(body["actor"])
    with writing() as db:
        require_incident(db, config(), current_rights(), incident_id)
        action(IncidentActions(db, incident_id, actor.name, datetime.now(UTC), actor.person_id))
        detail = body.get("text") or body.get("assignee")
        record_action(db, f"incident.{name}", incident_id, detail, given_name=body["actor"])
    with reading() as db:
        return incident_page(db, config(), incident_id, query["limit"])

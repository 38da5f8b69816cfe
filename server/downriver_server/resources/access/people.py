"""The routes that list the people who have signed in, and disable or enable one."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields

from downriver.access.disabling import disable, enable
from downriver.access.people import Person, PersonState, get_person, list_people
from downriver.config.sign_in import Role
from downriver_server.actor import current_actor
from downriver_server.context import reading, writing
from downriver_server.schemas import (
    PageQuery,
    Time,
    choice,
    optional_text,
    page,
    page_schema,
    page_window,
    text,
    texts,
)

blueprint = Blueprint("people", __name__, description="The people who have signed in.")


class PeopleQuery(PageQuery):
    """The filters of the list of people."""

    q = optional_text("Part of a name or an email address. Letter case is ignored.")
    active = fields.Boolean(
        load_default=False, metadata={"description": "Only those whose state is active."}
    )


class PersonSchema(Schema):
    """Someone who has signed in."""

    id = text()
    name = text()
    email = text(nullable=True)
    role = choice(Role, "Null if their groups no longer give them one.", nullable=True)
    teams = texts()
    state = choice(PersonState, "Only an active person, and their tokens, may do anything.")
    signed_in_at = Time(required=True)
    active_until = Time(
        required=True, metadata={"description": "Their rights end then, unless they sign in again."}
    )


@blueprint.get("/people")
@blueprint.arguments(PeopleQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(PersonSchema))
def get_people(query: dict[str, Any]) -> dict[str, Any]:
    """List people by name."""
    active_at = datetime.now(UTC) if query["active"] else None
    with reading() as db:
        found = list_people(db, page_window(query), search=query["q"], active_at=active_at)
    return page(found.items, found)


@blueprint.post("/people/<person_id>/disable")
@blueprint.response(HTTPStatus.OK, PersonSchema)
def disable_person(person_id: str) -> Person:
    """Shut a person out, end their sessions and revoke their tokens."""
    with writing() as db:
        return disable(db, get_person(db, person_id), by=current_actor(), now=datetime.now(UTC))


@blueprint.post("/people/<person_id>/enable")
@blueprint.response(HTTPStatus.OK, PersonSchema)
def enable_person(person_id: str) -> Person:
    """Let a disabled person sign in again. Their tokens stay revoked."""
    with writing() as db:
        return enable(db, get_person(db, person_id), by=current_actor(), now=datetime.now(UTC))

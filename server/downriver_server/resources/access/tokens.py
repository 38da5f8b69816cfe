"""The routes that manage tokens and list the audit log."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields, validate

from downriver.access.audit import list_entries
from downriver.access.people import get_person
from downriver.access.scopes import Scope
from downriver.access.token_cache import wait_until_in_force
from downriver.access.tokens import create_token, list_tokens, revoke_token
from downriver_server.actor import current_actor
from downriver_server.context import reading, writing
from downriver_server.schemas import (
    PageQuery,
    Time,
    optional_text,
    page,
    page_schema,
    page_window,
    text,
    texts,
)

blueprint = Blueprint("tokens", __name__, description="Tokens and the audit log.")

_NAMESPACES_DESCRIPTION = "The job namespaces that it may send events for. Empty means all."


class NewPersonalTokenSchema(Schema):
    """The name and permissions of a personal token to create."""

    name = text("What it is for.")
    scopes = fields.List(
        fields.Enum(Scope, by_value=True), required=True, validate=validate.Length(min=1)
    )
    teams = fields.List(
        fields.String(),
        load_default=list,
        metadata={"description": "Limits the scope write to these teams."},
    )


class NewTokenSchema(NewPersonalTokenSchema):
    """The name and permissions of a token to create."""

    name = text("The person or program that uses it. Its actions are recorded under this name.")
    namespaces = fields.List(
        fields.String(), load_default=list, metadata={"description": _NAMESPACES_DESCRIPTION}
    )


class TokenSchema(Schema):
    """A token without its secret."""

    id = text()
    name = text()
    scopes = texts("The token's scopes, and the scopes that they include.")
    namespaces = texts(_NAMESPACES_DESCRIPTION)
    teams = texts("The teams that it is limited to. Null if it was made without.", nullable=True)
    person_id = text("The owner of a personal token.", nullable=True)
    created_at = Time(required=True)
    revoked_at = Time(required=True, allow_none=True)


TokenPageSchema = page_schema(TokenSchema)


class CreatedTokenSchema(TokenSchema):
    """A new token with its secret."""

    token = text("The secret. It is shown only in this response.")


class AuditQuery(PageQuery):
    """The filter of the audit log."""

    actor = fields.String(load_default=None)
    person_id = optional_text()


class AuditEntrySchema(Schema):
    """One action in the audit log."""

    id = text()
    at = Time(required=True)
    actor = text(nullable=True)
    token_id = text("Null if the action was made without a token.", nullable=True)
    person_id = text("If this and `token_id` are null, the name is unverified.", nullable=True)
    action = text("Such as incident.resolve, silence.add or token.revoke.")
    target = text("The id of the thing that was acted on.")
    detail = text(nullable=True)


@blueprint.get("/tokens")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, TokenPageSchema)
def get_tokens(query: dict[str, Any]) -> dict[str, Any]:
    """List the tokens, oldest first."""
    with reading() as db:
        found = list_tokens(db, page_window(query))
    return page(found.items, found)


@blueprint.post("/tokens")
@blueprint.arguments(NewTokenSchema)
@blueprint.response(HTTPStatus.CREATED, CreatedTokenSchema)
def post_token(body: dict[str, Any]) -> dict[str, Any]:
    """Create a token. The response comes once every server accepts it."""
    with writing() as db:
        token, secret = create_token(db, **body, by=current_actor(), now=datetime.now(UTC))
    wait_until_in_force()
    return {**token._asdict(), "token": secret}


@blueprint.delete("/tokens/<path:token_id>")
@blueprint.response(HTTPStatus.OK, TokenSchema)
def delete_token(token_id: str) -> dict[str, Any]:
    """Revoke a token by its id or name, and end its sessions.

    The response comes once no server accepts the token any more.
    """
    with writing() as db:
        token = revoke_token(db, token_id, by=current_actor(), now=datetime.now(UTC))
    wait_until_in_force()
    return token._asdict()


@blueprint.get("/audit")
@blueprint.arguments(AuditQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(AuditEntrySchema))
def get_audit(query: dict[str, Any]) -> dict[str, Any]:
    """List the audit log, newest first."""
    with reading() as db:
        person_id = None if query["person_id"] is None else get_person(db, query["person_id"]).id
        found = list_entries(db, page_window(query), query["actor"], person_id)
    return page(found.items, found)

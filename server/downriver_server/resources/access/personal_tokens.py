"""The routes with which a person makes, lists and revokes their own tokens."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint

from downriver.access.people import Person
from downriver.access.personal_tokens import create_personal_token, revoke_personal_token
from downriver.access.tokens import list_tokens
from downriver.errors import ForbiddenError
from downriver_server.access.guard import current_caller
from downriver_server.context import reading, writing
from downriver_server.resources.access.tokens import (
    CreatedTokenSchema,
    NewPersonalTokenSchema,
    TokenPageSchema,
    TokenSchema,
)
from downriver_server.schemas import PageQuery, page, page_window

blueprint = Blueprint("personal_tokens", __name__, description="A person's own tokens.")


@blueprint.get("/personal-tokens")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, TokenPageSchema)
def get_personal_tokens(query: dict[str, Any]) -> dict[str, Any]:
    """List your tokens that are not revoked, oldest first."""
    with reading() as db:
        found = list_tokens(db, page_window(query), in_use_by=_signed_in_person().id)
    return page(found.items, found)


@blueprint.post("/personal-tokens")
@blueprint.arguments(NewPersonalTokenSchema)
@blueprint.response(HTTPStatus.CREATED, CreatedTokenSchema)
def post_personal_token(body: dict[str, Any]) -> dict[str, Any]:
    """Create a token that acts as you, with no more rights than you have when it is used."""
    with writing() as db:
        owner = _signed_in_person()
        token, secret = create_personal_token(db, owner, **body, now=datetime.now(UTC))
    return {**token._asdict(), "token": secret}


@blueprint.delete("/personal-tokens/<token_id>")
@blueprint.response(HTTPStatus.OK, TokenSchema)
def delete_personal_token(token_id: str) -> dict[str, Any]:
    """Revoke one of your tokens."""
    with writing() as db:
        return revoke_personal_token(db, _signed_in_person(), token_id, datetime.now(UTC))._asdict()


def _signed_in_person() -> Person:
    """Returns the caller, unless it is a token: a leaked one could make itself successors."""
    caller = current_caller()
    if caller is None or caller.person is None or caller.token:
        raise ForbiddenError("Personal tokens are managed by a person who has signed in.")
    return caller.person

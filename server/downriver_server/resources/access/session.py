"""The routes that say who the caller is, sign a browser in with a token, and sign it out."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote

from flask import Response, jsonify, request
from flask_smorest import Blueprint
from marshmallow import Schema, fields

from downriver.access import sessions
from downriver.access.people import SignInError
from downriver.access.scopes import Scope
from downriver.access.tokens import PERSONAL_PREFIX
from downriver.errors import DownriverError
from downriver_server.access import guard
from downriver_server.access.callers import Caller, identify
from downriver_server.access.cookies import REFUSAL_COOKIE, SESSION_COOKIE, cookie_flags
from downriver_server.access.policy import OIDC
from downriver_server.context import config, writing
from downriver_server.resources.access.people import PersonSchema
from downriver_server.schemas import choice, flag, text, texts

blueprint = Blueprint("session", __name__, description="Signs a browser in and out.")


class SignInSchema(Schema):
    """The token to sign in with."""

    token = text()


class SignInMethodSchema(Schema):
    """How people sign in at this server."""

    method = choice(["oidc", "proxy"])
    url = text("Where a browser begins. It takes `return_to`. Null for a proxy.", nullable=True)
    label = text("The provider's name. Null for a proxy.", nullable=True)
    refusal = text("Why this browser was just refused, if it was.", nullable=True)


class SessionSchema(Schema):
    """Who the caller is, and what they may do."""

    required = flag("Whether callers must say who they are, by a token or by signing in.")
    name = text("The person's or the token's name. Null when not signed in.", nullable=True)
    scopes = texts("Every scope that the caller has.")
    csrf_token = text("Send this as X-CSRF-Token with methods other than GET.", nullable=True)
    teams = fields.List(
        fields.String(),
        metadata={"description": "The caller's teams. Absent for a token that has none."},
    )
    person = fields.Nested(PersonSchema)
    sign_in = fields.Nested(SignInMethodSchema)


@blueprint.get("/session")
@blueprint.response(HTTPStatus.OK, SessionSchema)
def get_session() -> Response:
    """Say who the caller is. This route never answers 401."""
    return _session_response(*_caller_or_refusal())


@blueprint.post("/session")
@blueprint.arguments(SignInSchema)
@blueprint.response(HTTPStatus.OK, SessionSchema)
def sign_in(body: dict[str, str]) -> Response:
    """Exchange a token for a session cookie."""
    snapshot, given = guard.current_tokens(), body["token"].strip()
    if guard.is_open(snapshot):
        return _session_response(None)
    if given.startswith(PERSONAL_PREFIX):
        raise DownriverError("A personal token is for programs. In a browser, sign in as yourself.")
    token = snapshot.with_secret(given)
    if token is None:
        raise guard.unauthorized(token_was_given=True)
    guard.require_scope(Caller(token), Scope.READ)
    with writing() as db:
        secret = sessions.start_session(db, token.id, datetime.now(UTC))
    response = _session_response(Caller(token, session=secret))
    response.set_cookie(SESSION_COOKIE, secret, max_age=sessions.LIFETIME, **cookie_flags())
    return response


@blueprint.delete("/session")
@blueprint.response(HTTPStatus.OK, SessionSchema)
def sign_out() -> Response:
    """End the session. A session at the provider or the proxy goes on."""
    caller, _ = _caller_or_refusal()
    if caller and caller.session:
        guard.require_csrf_token(request, caller)
        with writing() as db:
            sessions.end_session(db, caller.session)
    response = _session_response(None)
    response.delete_cookie(SESSION_COOKIE, **cookie_flags())
    return response


def _caller_or_refusal() -> tuple[Caller | None, str | None]:
    try:
        caller = identify(request, guard.current_tokens())
    except SignInError as error:
        return None, str(error)
    return caller, None if caller else unquote(request.cookies.get(REFUSAL_COOKIE, "")) or None


def _session_response(caller: Caller | None, refusal: str | None = None) -> Response:
    is_open = caller is None and guard.is_open(guard.current_tokens())
    session: dict[str, Any] = {
        "required": not is_open,
        "name": caller and caller.actor.name,
        "scopes": caller.rights.scopes if caller else list(Scope) if is_open else [],
        "csrf_token": caller and caller.csrf_token,
    }
    if caller and caller.rights.teams is not None:
        session["teams"] = sorted(caller.rights.teams)
    if caller and caller.person:
        session["person"] = caller.person
    if settings := config().sign_in:
        session["sign_in"] = {
            "method": "oidc" if settings.oidc else "proxy",
            # The whole address, because the cookie must be set on the host that is called back.
            "url": settings.oidc and config().public_url() + OIDC,
            "label": settings.oidc and settings.oidc.label,
            "refusal": refusal,
        }
    return jsonify(SessionSchema().dump(session))

"""The routes that send a browser to the OpenID Connect provider, and take it back from there."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, unquote

from flask import redirect, request
from flask_smorest import Blueprint
from marshmallow import Schema
from werkzeug import Response

from downriver.access import audit, oidc, people, sessions
from downriver.access.oidc import Attempt
from downriver.access.people import Identity, SignInError
from downriver.config.sign_in import Oidc, SignIn
from downriver.errors import NotFoundError
from downriver.wording import shortened
from downriver_server.access.cookies import REFUSAL_COOKIE, SESSION_COOKIE, cookie_flags
from downriver_server.access.policy import OIDC, PREFIX
from downriver_server.access.sign_in import current_sign_in
from downriver_server.context import config, context, writing
from downriver_server.schemas import optional_text

logger = logging.getLogger(__name__)

blueprint = Blueprint("oidc", __name__, description="Signs a person in with OpenID Connect.")

_TIME_TO_SIGN_IN = timedelta(minutes=15)
_TIME_TO_SHOW_A_REFUSAL = timedelta(seconds=30)
# A path of the UI, with its query, as a browser spells it.
_PAGE = re.compile(r"/(?![/\\]|api/)[!-~]*")
# A browser drops a cookie of more than 4,096 bytes.
_LONGEST_IN_COOKIE = 3500
# A provider that hangs must not take all of the server's threads.
_provider_slots = threading.Semaphore(16)


class BeginQuery(Schema):
    """Where to go after signing in."""

    return_to = optional_text("A path of the UI, such as /incidents/7. Anything else means /.")


@blueprint.get(OIDC.removeprefix(PREFIX))
@blueprint.arguments(BeginQuery, location="query")
@blueprint.response(HTTPStatus.SEE_OTHER)
def begin(query: dict[str, Any]) -> Response:
    """Send the browser to the provider."""
    _, provider = _settings()
    attempt, page = Attempt.new(), _page_or_home(query["return_to"] or "")
    try:
        with _calling_provider():
            url = oidc.authorization_url(provider, _redirect_uri(), attempt)
    except SignInError as error:
        return _refused(page, error)
    response = redirect(url, HTTPStatus.SEE_OTHER)
    name, value = _attempt_cookie(attempt.state), f"{attempt.secret}.{quote(page)}"
    response.set_cookie(name, value, max_age=_TIME_TO_SIGN_IN, **_attempt_cookie_flags())
    return response


@blueprint.get(oidc.CALLBACK_PATH.removeprefix(PREFIX))
@blueprint.response(HTTPStatus.SEE_OTHER)
def callback() -> Response:
    """Take the provider's answer, and send the browser to the page that it came from.

    It gets a session cookie, or else `GET /session` says why not.
    """
    sign_in, provider = _settings()
    name = _attempt_cookie(request.args.get("state", ""))
    secret, _, kept_page = request.cookies.get(name, "").partition(".")
    if not secret:
        cause = "This sign-in was not begun in this browser, took too long, or is over. Try again."
        return _refused("/", SignInError(cause))
    page = _page_or_home(unquote(kept_page))
    try:
        with _calling_provider():
            identity = oidc.finish(provider, _redirect_uri(), Attempt(secret), request.args)
        session = _start_session(sign_in, identity)
    except SignInError as error:
        response = _refused(page, error)
    else:
        # The browser comes from another site, so it sends no Strict cookie with the page. The page
        # needs none, and its own requests have it.
        response = _back_to(page)
        response.set_cookie(SESSION_COOKIE, session, max_age=sign_in.session_lifetime, **_flags())
        response.delete_cookie(REFUSAL_COOKIE, **_flags())
    response.delete_cookie(name, **_attempt_cookie_flags())
    return response


def _start_session(sign_in: SignIn, identity: Identity) -> str:
    now = datetime.now(UTC)
    # This is committed on its own, so that a person who is refused for a lost role does lose it.
    with writing() as db:
        recorded = people.record_sign_in(db, sign_in, identity, now)
    person = people.require_admitted(recorded, identity)
    with writing() as db:
        audit.record(db, person.actor, now, "person.sign_in", person.id, person.email)
        return sessions.start_person_session(db, person.id, now, sign_in.session_lifetime)


def _settings() -> tuple[SignIn, Oidc]:
    sign_in = current_sign_in()
    if not (sign_in and sign_in.oidc):
        raise NotFoundError("downriver.yml has no `oidc` under `sign_in`.")
    return sign_in, sign_in.oidc


@contextmanager
def _calling_provider() -> Iterator[None]:
    if not _provider_slots.acquire(blocking=False):
        raise SignInError("Too many sign-ins are waiting for the provider. Try again.")
    try:
        with context().query_slot():
            yield
    finally:
        _provider_slots.release()


def _redirect_uri() -> str:
    return config().public_url() + oidc.CALLBACK_PATH


def _page_or_home(given: str) -> str:
    return given if _PAGE.fullmatch(given) and len(quote(given)) <= _LONGEST_IN_COOKIE else "/"


def _back_to(page: str) -> Response:
    return redirect(config().public_url() + page, HTTPStatus.SEE_OTHER)


def _refused(page: str, error: SignInError) -> Response:
    """Sends the browser back to the sign-in page, which shows the reason."""
    logger.warning("A sign-in was refused: %r", str(error))
    response = _back_to(page)
    # In a cookie and not in the address, so that no link can put words on the page.
    reason = quote(shortened(str(error), 400), errors="replace")[:_LONGEST_IN_COOKIE]
    response.set_cookie(REFUSAL_COOKIE, reason, max_age=_TIME_TO_SHOW_A_REFUSAL, **_flags())
    return response


def _attempt_cookie(state: str) -> str:
    """Returns the name of an attempt's cookie. Each has its own, so several tabs can sign in."""
    return f"downriver_sign_in_{state[:16]}"


def _attempt_cookie_flags() -> dict[str, Any]:
    # The browser comes back from the provider's site, with which a Strict cookie is not sent.
    return _flags() | {"samesite": "Lax", "path": OIDC}


def _flags() -> dict[str, Any]:
    # A navigation has no Origin, but the provider calls back at the configured address.
    return cookie_flags() | ({"secure": True} if _redirect_uri().startswith("https:") else {})

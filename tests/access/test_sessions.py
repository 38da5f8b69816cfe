from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import text

from downriver.access import sessions
from tests.support.access import bearer
from tests.support.platform import Platform

SESSION = "/api/v1/session"
SIGNED_OUT = {"required": True, "name": None, "scopes": [], "csrf_token": None}
SILENCE = {"match": {}, "ends_at": "2999-01-01T00:00:00Z", "comment": "Moving house"}


def sign_in(http, token, **options):
    response = http.post(SESSION, json={"token": token}, **options)
    assert response.status_code == 200, response.text
    return response


def cookie_of(http):
    return http.get_cookie("downriver_session").value


def test_without_a_token_everything_is_allowed_and_nobody_signs_in(platform):
    everything = ["ingest", "read", "write", "admin"]
    expected = {"required": False, "name": None, "scopes": everything, "csrf_token": None}
    assert platform.get("/session") == expected
    response = sign_in(platform.http, "anything")
    assert response.json == expected
    assert "Set-Cookie" not in response.headers


def test_signing_in_sets_a_cookie_that_is_not_the_token(platform, make_token, db):
    token = make_token("write", name="ada")
    assert platform.get("/session") == SIGNED_OUT
    response = sign_in(platform.http, f" {token}\n")
    assert response.json == platform.get("/session")
    assert (response.json["name"], response.json["scopes"]) == ("ada", ["read", "write"])
    flags = set(response.headers["Set-Cookie"].split("; "))
    assert {"HttpOnly", "SameSite=Strict"} <= flags
    assert "Secure" not in flags
    assert platform.get("/status")["events"] == 0

    cookie = cookie_of(platform.http)
    assert token not in cookie
    assert cookie not in response.text
    assert platform.http.get("/api/v1/status", headers=bearer(cookie)).status_code == 401
    stored = str(db.execute(text("SELECT * FROM sessions, tokens, audit_log")).all())
    assert cookie not in stored
    assert token not in stored


@pytest.mark.parametrize(
    "options",
    [
        {"base_url": "https://localhost"},
        {"headers": {"X-Forwarded-Proto": "https"}},
        {"headers": {"Origin": "https://downriver.example"}},
    ],
)
def test_behind_https_the_cookie_is_secure(platform, make_token, options):
    response = sign_in(platform.http, make_token("read"), **options)
    assert "Secure" in response.headers["Set-Cookie"].split("; ")


def test_only_a_token_that_may_read_signs_in_and_only_by_json(platform, make_token):
    for body, status in [({"token": "drv_0"}, 401), ({"token": make_token("ingest")}, 403)]:
        assert platform.http.post(SESSION, json=body).status_code == status
    # What a form on another site can send.
    body = f'{{"token": "{make_token("read")}"}}'
    assert platform.http.post(SESSION, data=body, content_type="text/plain").status_code == 400
    assert platform.get("/session") == SIGNED_OUT


def test_a_change_by_cookie_needs_the_csrf_token_of_that_session(platform, make_token):
    token, http = make_token("write"), platform.http
    earlier, own = (sign_in(http, token).json["csrf_token"] for _ in range(2))
    for given, status in [(None, 403), ("", 403), ("é", 403), (earlier, 403), (own, 201)]:
        headers = {} if given is None else {"X-CSRF-Token": given}
        assert http.post("/api/v1/silences", json=SILENCE, headers=headers).status_code == status
    assert http.delete(SESSION).status_code == 403
    assert http.post("/api/v1/rebuild", headers={"X-CSRF-Token": own}).status_code == 403


def test_a_session_holds_on_another_server_until_it_is_ended(platform, make_token, database_url):
    csrf_token = sign_in(platform.http, make_token("read")).json["csrf_token"]
    other = Platform(database_url)
    other.http.set_cookie("downriver_session", cookie_of(platform.http))
    assert other.get("/session")["csrf_token"] == csrf_token
    assert platform.http.delete(SESSION, headers={"X-CSRF-Token": csrf_token}).json == SIGNED_OUT
    assert platform.http.get_cookie("downriver_session") is None
    assert other.http.get("/api/v1/status").status_code == 401
    other.close()


def test_a_session_ends_with_its_token(platform, make_token):
    admin = make_token("admin")
    sign_in(platform.http, make_token("read", name="ada"))
    platform.http.delete("/api/v1/tokens/ada", headers=bearer(admin))
    assert platform.get("/session") == SIGNED_OUT
    assert platform.http.get("/api/v1/status").status_code == 401


def test_a_session_expires(make_token, db):
    make_token("read")
    now = datetime.now(UTC)
    secret = sessions.start_session(db, 1, now)
    assert sessions.token_id_of(db, secret, now + timedelta(days=13)) == 1
    assert sessions.token_id_of(db, secret, now + timedelta(days=14)) is None

"""The routes that Slack and PagerDuty call. They need no token, and verify a signature instead."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

import msgspec
from flask import Response, request
from flask_smorest import Blueprint

from downriver.callbacks import pagerduty_webhooks, slack_requests
from downriver.errors import DownriverError
from downriver_server.context import config, writing

blueprint = Blueprint(
    "callbacks", __name__, description="What people do in Slack and PagerDuty, signed by those."
)


@blueprint.post("/callbacks/slack")
@blueprint.response(HTTPStatus.OK)
def post_slack_interaction() -> Response:
    """Take a press of a button from a Slack app, signed in X-Slack-Signature."""
    channels = slack_requests.signed_channels(config(), request.get_data(), dict(request.headers))
    try:
        payload = msgspec.json.decode(request.form.get("payload", ""), type=dict[str, Any])
    except msgspec.DecodeError as error:
        raise DownriverError(f"The form's `payload` is not a JSON object: {error}") from None
    with writing() as db:
        slack_requests.accept(db, channels, payload, datetime.now(UTC))
    return Response(status=HTTPStatus.OK)


@blueprint.post("/callbacks/pagerduty")
@blueprint.response(HTTPStatus.ACCEPTED)
def post_pagerduty_webhook() -> Response:
    """Take a v3 webhook from PagerDuty, signed in X-PagerDuty-Signature."""
    body, signatures = request.get_data(), request.headers.get("X-PagerDuty-Signature", "")
    channels = pagerduty_webhooks.signed_channels(config(), body, signatures)
    with writing() as db:
        pagerduty_webhooks.accept(db, channels, body, datetime.now(UTC))
    return Response(status=HTTPStatus.ACCEPTED)

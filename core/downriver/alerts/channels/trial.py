"""Tries a channel's settings as far as can be done without anybody noticing."""

import uuid
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import requests

from downriver.alerts.channels import email, pagerduty, slack
from downriver.alerts.channels.errors import DeliveryError
from downriver.alerts.channels.http import TIMEOUT_SECONDS, post
from downriver.config.channels import (
    Channel,
    EmailChannel,
    PagerDutyChannel,
    SlackChannel,
    WebhookChannel,
)


def try_quietly(channel: Channel, folder: Path) -> str:
    """Returns what was shown to work. Raises DeliveryError."""
    match channel:
        case EmailChannel():
            email.try_addresses(channel, folder)
            return "It takes the login and the addresses."
        case PagerDutyChannel():
            key = channel.routing_key.get_secret_value()
            event = {"routing_key": key, "dedup_key": uuid.uuid4(), "event_action": "resolve"}
            body = msgspec.json.encode(event)
            post(channel.url.get_secret_value(), body, {}, pagerduty.PERMANENT)
            return "It answers, and does not refuse the routing key."
        case SlackChannel():
            try:
                post(
                    channel.url.get_secret_value(), b'{"text":"","blocks":[]}', {}, slack.PERMANENT
                )
            except DeliveryError as error:
                # A hook that works refuses a message without text.
                if error.status != HTTPStatus.BAD_REQUEST:
                    raise
            return "The hook exists."
        case WebhookChannel():
            return try_host(channel.url.get_secret_value())


def try_host(url: str) -> str:
    """Any request to the URL itself might set something off, so this asks the host's root."""
    parts = urlsplit(url)
    root = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/"
    try:
        requests.head(root, timeout=TIMEOUT_SECONDS, allow_redirects=False).close()
    except requests.RequestException as error:
        raise DeliveryError(f"No answer: {type(error).__name__}.") from None
    return "Its host answers. Only --send tries the rest."

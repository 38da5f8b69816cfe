"""A webhook signed as Standard Webhooks prescribes."""

from datetime import UTC, datetime
from http import HTTPStatus

import msgspec
from standardwebhooks.webhooks import Webhook

from downriver.alerts.channels.http import post
from downriver.alerts.outbox import Alert
from downriver.config.alerting import Channel
from downriver.wording import rfc3339


def send(channel: Channel, alert: Alert) -> None:
    data = {"team": alert.team, "role": alert.role, "reason": alert.reason}
    body = msgspec.json.encode(
        {
            "type": alert.type,
            "timestamp": rfc3339(alert.created_at),
            "data": {**data, "incident": alert.incident},
        }
    )
    now = datetime.now(UTC)
    headers = {"webhook-id": alert.idempotency_key, "webhook-timestamp": str(int(now.timestamp()))}
    if key := channel.signing_key():
        headers["webhook-signature"] = Webhook(key).sign(alert.idempotency_key, now, body.decode())
    post(channel.url.get_secret_value(), body, headers, permanent={HTTPStatus.GONE})

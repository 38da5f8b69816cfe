"""One module for each type of channel."""

from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple

from downriver.alerts.channels import slack, webhook
from downriver.alerts.outbox import Alert
from downriver.config.alerting import Channel


class Sender(NamedTuple):
    # Raises DeliveryError.
    send: Callable[[Channel, Alert], None]
    # The least time between two messages.
    pause: timedelta = timedelta(0)


SENDERS = {"webhook": Sender(webhook.send), "slack": Sender(slack.send, timedelta(seconds=1))}

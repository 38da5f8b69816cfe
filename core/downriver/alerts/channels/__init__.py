"""One module for each type of channel."""

from datetime import timedelta
from typing import NamedTuple

from downriver.alerts.channels import email, pagerduty, slack, webhook
from downriver.alerts.channels.errors import DeliveryError
from downriver.alerts.model import Alert
from downriver.config.channels import EmailChannel, PagerDutyChannel, SlackChannel, WebhookChannel
from downriver.config.model import Config


class Manner(NamedTuple):
    # The least time between two messages.
    pause: timedelta | None = None
    # It calls people until it is told to stop, so it hears of acknowledgements too.
    keeps_state: bool = False


MANNERS = {
    "email": Manner(),
    "pagerduty": Manner(timedelta(seconds=0.5), keeps_state=True),
    "slack": Manner(timedelta(seconds=1)),
    "webhook": Manner(),
}


def send(config: Config, alert: Alert) -> None:
    """Raises DeliveryError."""
    match config.channels.get(alert.channel):
        case EmailChannel() as channel:
            email.send(channel, alert, config.folder)
        case PagerDutyChannel() as channel:
            pagerduty.send(channel, alert)
        case SlackChannel() as channel:
            slack.send(channel, alert)
        case WebhookChannel() as channel:
            webhook.send(channel, alert)
        case None:
            raise DeliveryError("The channel is no longer configured.", permanent=True)

"""Sends what is in the outbox. A crash may repeat an alert, under the same key, and loses none."""

import logging
import random
from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection, Engine

from downriver.alerts import outbox
from downriver.alerts.channels import SENDERS
from downriver.alerts.channels.http import DeliveryError
from downriver.alerts.outbox import Alert
from downriver.alerts.routing import Role, fallback
from downriver.config.model import Config
from downriver.store import work

logger = logging.getLogger(__name__)

GIVE_UP_AFTER = timedelta(days=3)
LONGEST_BACKOFF = timedelta(minutes=30)
# After this many failures, about two minutes, the fallback hears of it while attempts go on.
ATTEMPTS_BEFORE_FALLBACK = 6


def deliver_due(engine: Engine, config: Config, now: datetime | None = None) -> int:
    def handle(channels: Sequence[str], at: datetime) -> work.NextDue:
        next_due = _deliver_oldest(engine, config, channels[0], at)
        return {channels[0]: next_due} if next_due else {}

    return work.drain(engine, work.Stage.DELIVER, handle, now=now)


def _deliver_oldest(engine: Engine, config: Config, name: str, now: datetime) -> datetime | None:
    """Returns when the channel is due again."""
    with engine.connect() as db:
        alert = outbox.oldest_unsent(db, name)
    if alert is None or alert.next_attempt_at is None or alert.next_attempt_at > now:
        return alert.next_attempt_at if alert else None
    try:
        channel = config.channels.get(name)
        if channel is None:
            raise DeliveryError("The channel is no longer configured.", permanent=True)
        sender = SENDERS[channel.type]
        sender.send(channel, alert)
    except DeliveryError as error:
        logger.warning("Alert %s did not reach %s: %s", alert.id, name, error)
        with engine.begin() as db:
            return _record_failure(db, config, alert, error, now) or now
    logger.info("Sent %s of incident %s to %s", alert.type, alert.incident_id, name)
    with engine.begin() as db:
        outbox.record_attempt(db, alert, delivered_at=now)
        return now + sender.pause if outbox.oldest_unsent(db, name) else None


def _record_failure(
    db: Connection, config: Config, alert: Alert, error: DeliveryError, now: datetime
) -> datetime | None:
    gives_up = error.permanent or now - alert.created_at > GIVE_UP_AFTER
    backoff = min(timedelta(seconds=2 ** min(alert.attempts + 1, 20)), LONGEST_BACKOFF)
    wait = (error.retry_after or backoff) + backoff * random.uniform(0, 0.2)
    next_attempt_at = None if gives_up else now + wait
    outbox.record_attempt(db, alert, error=str(error), next_attempt_at=next_attempt_at)
    if alert.role == Role.CAUSE and (gives_up or alert.attempts + 1 == ATTEMPTS_BEFORE_FALLBACK):
        told = {each.channel for each in outbox.alerts_about(db, [alert.incident_id])}
        reason = f"The channel {alert.channel} did not take it."
        others = [to for to in fallback(config, alert.team, reason) if to.channel not in told]
        for to in others:
            outbox.enqueue(db, alert.type, to, alert.incident, alert.cause_id, now)
        outbox.wake_channels(db, [to.channel for to in others], now)
    return next_attempt_at

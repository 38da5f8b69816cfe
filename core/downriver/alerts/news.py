"""What has changed that a channel does not know. Gaining a finding is no news."""

from collections.abc import Iterator, Sequence

from downriver.alerts.channels import MANNERS
from downriver.alerts.model import News, Occasion, Recipient, Role
from downriver.alerts.routing import to_channels
from downriver.alerts.threads import Thread, Told
from downriver.config.model import Config
from downriver.findings.model import Severity
from downriver.incidents.records import Incident, State


def stand_ins(config: Config, incident: Incident, told: Told) -> Iterator[Recipient]:
    """The fallback, in place of each channel that did not take its alert."""
    for thread in told.open:
        last = thread.last
        if last.stranded and not last.delivered_at and last.occasion != Occasion.ACKNOWLEDGED:
            reason = f"The channel {last.channel} did not take it. So the fallback gets it."
            others = [c for c in config.alerts.fallback if config.channel_named(c) != last.channel]
            role = _earlier_recipient(incident, thread).role
            yield from to_channels(config, others, last.team, role, reason)


def changes(incident: Incident, routed: Sequence[Recipient], told: Told) -> Iterator[News]:
    """Whoever heard of an incident goes on hearing of it, wherever its cause moves."""
    channels = {to.channel for to in routed}
    earlier = [
        _earlier_recipient(incident, thread)
        for channel, thread in told.current.items()
        if channel not in channels
    ]
    for to in (*routed, *earlier):
        thread = told.current.get(to.channel)
        if thread is None:
            yield News(to, Occasion.OPENED)
        elif not thread.is_open:
            yield News(to, Occasion.REOPENED)
        elif occasion := _change(incident, to, thread):
            yield News(to, occasion, thread.id)


def closings(config: Config, incident: Incident, told: Told) -> Iterator[News]:
    """What calls people off, which no silence hides."""
    for thread in told.open:
        to = _earlier_recipient(incident, thread)
        if to.channel not in config.channels:
            continue
        keeps_state = MANNERS[config.channels[to.channel].type].keeps_state
        if thread is not told.current[to.channel]:
            if keeps_state:
                yield News(to, Occasion.ABSORBED, thread.id)
        elif incident.state == State.RESOLVED:
            yield News(to, Occasion.RESOLVED, thread.id)
        elif (
            keeps_state
            and incident.state == State.ACKNOWLEDGED
            and thread.last.occasion != Occasion.ACKNOWLEDGED
        ):
            yield News(to, Occasion.ACKNOWLEDGED, thread.id)


def _earlier_recipient(incident: Incident, thread: Thread) -> Recipient:
    last = thread.last
    if last.role == Role.CAUSE and last.cause_key != incident.cause_key:
        return Recipient(last.channel, last.team, Role.AFFECTED, "They were told of it before.")
    return Recipient(last.channel, last.team, last.role, last.reason)


def _change(incident: Incident, to: Recipient, thread: Thread) -> Occasion | None:
    last = thread.last
    if last.cause_key != incident.cause_key and Role.CAUSE in (to.role, last.role):
        return Occasion.CAUSE_MOVED
    if to.role == Role.CAUSE and last.role != Role.CAUSE:
        return Occasion.MUST_ACT
    # Against the worst that was told, so that a severity that wavers is told once.
    worst = min(Severity(alert.severity).rank for alert in thread.alerts)
    return Occasion.WORSENED if Severity(incident.severity).rank < worst else None

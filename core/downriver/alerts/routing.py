"""Who is told of an incident, on which channel, and why."""

from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from downriver.config.model import Config


class Role(StrEnum):
    CAUSE = "cause"
    AFFECTED = "affected"


class Recipient(NamedTuple):
    channel: str
    team: str | None
    role: str
    reason: str


def route(
    config: Config,
    owners: Sequence[str],
    owners_reason: str,
    named_channels: Iterable[str] = (),
    affected: Iterable[str] = (),
) -> list[Recipient]:
    """A channel gets one alert, however many teams share it. Those who must act come first."""
    must_act = list(_to_teams(config, owners, Role.CAUSE, owners_reason))
    if not must_act:
        reason = f"{owners_reason} They have no channel." if owners else owners_reason
        must_act = fallback(config, next(iter(owners), None), reason)
    recipients = [
        *must_act,
        *_to_channels(config, named_channels, None, Role.AFFECTED, "An SLA names this channel."),
        *_to_teams(config, affected, Role.AFFECTED, "They own or use something downstream."),
    ]
    first: dict[str, Recipient] = {}
    for recipient in recipients:
        first.setdefault(recipient.channel, recipient)
    return list(first.values())


def fallback(config: Config, team: str | None, reason: str) -> list[Recipient]:
    because = f"{reason} So the fallback gets it."
    return list(_to_channels(config, config.alerts.fallback, team, Role.CAUSE, because))


def _to_teams(config: Config, teams: Iterable[str], role: Role, reason: str) -> Iterator[Recipient]:
    for team in teams:
        if team in config.teams:
            yield from _to_channels(config, config.teams[team].channels, team, role, reason)


def _to_channels(
    config: Config, references: Iterable[str], team: str | None, role: Role, reason: str
) -> Iterator[Recipient]:
    for reference in references:
        if channel := config.channel_named(reference):
            yield Recipient(channel, team, role, reason)

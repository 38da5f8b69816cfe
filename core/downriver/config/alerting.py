"""The `teams` and `alerts` sections."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from downriver.config.channels import EmailChannel
from downriver.config.fields import Cron, Duration, Names, Problems, Section, TimeZone
from downriver.config.yaml_file import Location

if TYPE_CHECKING:
    from downriver.config.model import Config

SeverityName = Literal["critical", "high", "medium", "low"]
KindName = Literal[
    "freshness",
    "volume",
    "schema_change",
    "distribution",
    "check_failed",
    "run_failed",
    "run_missed",
    "run_slow",
    "sla_breached",
    "sla_at_risk",
    "source_error",
    "code_change",
]
KINDS: tuple[str, ...] = get_args(KindName)


def _lower_case_list(given: Any) -> Any:
    words = [given] if isinstance(given, str) else given
    return [str(word).lower() for word in words] if isinstance(words, list | tuple) else words


def _a_minute_or_more(period: timedelta) -> timedelta:
    if period < timedelta(minutes=1):
        raise ValueError("must be 1m or more")
    return period


_Words = BeforeValidator(_lower_case_list)
_Period = Annotated[Duration, AfterValidator(_a_minute_or_more)]


class Match(Section):
    """Every key that is given must fit, by any one of its values."""

    severity: Annotated[tuple[SeverityName, ...], _Words] = ()
    team: Names = ()
    # These describe the root cause.
    kind: Annotated[tuple[KindName, ...], _Words] = ()
    dataset: Names = ()
    job: Names = ()
    namespace: Names = ()
    tag: Names = ()


class MuteMatch(Match):
    channel: Names = ()


class Step(Section):
    # Counted from the team's first alert.
    after: Duration
    channels: Names = Field(min_length=1)


def _in_order(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    if any(later.after <= earlier.after for earlier, later in pairwise(steps)):
        raise ValueError("each step's `after` must be longer than that of the step before")
    return steps


class FollowUp(Section):
    """While nobody acknowledges. A rule's settings outweigh a team's, and those the general."""

    remind_every: _Period | None = None
    escalation: Annotated[tuple[Step, ...], AfterValidator(_in_order)] | None = None


class Team(FollowUp):
    owners: Names = ()
    datasets: Names = ()
    channels: Names = ()


class Rule(FollowUp):
    name: str | None = None
    match: Match = Field(default_factory=Match)
    role: Annotated[tuple[Literal["cause", "affected"], ...], _Words] = ("cause",)
    # Left out, the team's own. Empty, nobody.
    channels: Names | None = None
    continues: bool = Field(False, alias="continue")


class Maintenance(Section):
    name: str
    schedule: Cron
    duration: _Period
    timezone: TimeZone = "UTC"
    match: MuteMatch = Field(default_factory=MuteMatch)


class Alerts(FollowUp):
    fallback: Names = ()
    # How long a channel may fail before the fallback gets its alerts.
    fallback_after: Duration = timedelta(minutes=2)
    group_wait: Duration = timedelta(seconds=30)
    rules: tuple[Rule, ...] = ()
    maintenance: tuple[Maintenance, ...] = ()


def alerting_problems(config: "Config") -> Problems:
    for location, references in _channel_lists(config):
        for reference in references:
            if not config.channel_named(reference):
                yield location, f"there is no channel {reference!r}"
    for name, channel in config.channels.items():
        ca_file = channel.ca_file if isinstance(channel, EmailChannel) else None
        if ca_file and not (config.folder / ca_file).is_file():
            yield ("channels", name, "ca_file"), f"there is no file {ca_file}"


def _channel_lists(config: "Config") -> Iterator[tuple[Location, tuple[str, ...]]]:
    alerts = config.alerts
    sections: dict[tuple[str | int, ...], Team | Rule | Alerts] = {("alerts",): alerts}
    sections |= {("teams", name): team for name, team in config.teams.items()}
    sections |= {("alerts", "rules", index): rule for index, rule in enumerate(alerts.rules)}
    for where, section in sections.items():
        if isinstance(section, Alerts):
            yield (*where, "fallback"), section.fallback
        else:
            yield (*where, "channels"), section.channels or ()
        for index, step in enumerate(section.escalation or ()):
            yield (*where, "escalation", index, "channels"), step.channels
    for index, window in enumerate(alerts.maintenance):
        yield ("alerts", "maintenance", index, "match", "channel"), window.match.channel

"""The `sources` and `monitors` sections."""

from typing import TYPE_CHECKING

from pydantic import SecretStr

from downriver.config.fields import Cron, Problems, Section

if TYPE_CHECKING:
    from downriver.config.model import Config


class Source(Section):
    url: SecretStr
    namespace: str | None = None


class Monitor(Section):
    source: str | None = None
    match: str
    time_column: str | None = None
    schedule: Cron = "0 * * * *"


class MonitoringSections(Section):
    sources: dict[str, Source] = {}  # noqa: RUF012
    monitors: tuple[Monitor, ...] = ()


def monitoring_problems(config: "Config") -> Problems:
    for index, monitor in enumerate(config.monitors):
        if monitor.source is None and len(config.sources) != 1:
            yield ("monitors", index), "a monitor must name its source"
        elif monitor.source is not None and monitor.source not in config.sources:
            yield ("monitors", index, "source"), f"there is no source {monitor.source!r}"

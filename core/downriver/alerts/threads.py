"""What each channel was told of an incident, and of those that it absorbed."""

from collections.abc import Iterable
from dataclasses import dataclass

from downriver.alerts.model import Alert, AlertType


@dataclass(frozen=True)
class Thread:
    """A channel's alerts, from the first to the one that resolves it."""

    alerts: list[Alert]

    @property
    def last(self) -> Alert:
        return self.alerts[-1]

    @property
    def id(self) -> str:
        return self.last.thread

    @property
    def is_open(self) -> bool:
        return self.last.type != AlertType.RESOLVED


class Told:
    def __init__(self, alerts: Iterable[Alert]) -> None:
        """Takes the oldest first."""
        threads: dict[str, Thread] = {}
        for alert in alerts:
            threads.setdefault(alert.thread, Thread([])).alerts.append(alert)
        in_order = sorted(threads.values(), key=lambda thread: (thread.is_open, thread.last.id))
        # Each channel's newest open thread or, if it has none, its newest.
        self.current = {thread.last.channel: thread for thread in in_order}
        self.open = [thread for thread in in_order if thread.is_open]

    def open_on(self, channel: str) -> Thread | None:
        thread = self.current.get(channel)
        return thread if thread and thread.is_open else None

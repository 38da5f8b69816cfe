"""Sends events to a server in batches, and reports those that it refuses."""

import time

import click
import msgspec

from downriver.cli.client import Client
from downriver.errors import ForbiddenError
from downriver.wording import count_of

_BATCH_EVENTS = 500
_BATCH_BYTES = 8 * 2**20
_PROJECTION_PATIENCE_SECONDS = 30


class Sender:
    def __init__(self) -> None:
        self.client = Client.from_environment()
        self.sent = 0
        self.refused = 0
        self._batch: list[tuple[str, msgspec.Raw]] = []
        self._bytes = 0

    def send(self, place: str, event: object) -> None:
        encoded = msgspec.json.encode(event)
        self._batch.append((place, msgspec.Raw(encoded)))
        self._bytes += len(encoded)
        if len(self._batch) >= _BATCH_EVENTS or self._bytes >= _BATCH_BYTES:
            self.flush()

    def refuse(self, place: str, reason: str) -> None:
        self.refused += 1
        click.echo(f"{place}: {reason}", err=True)

    def flush(self) -> None:
        batch, self._batch, self._bytes = self._batch, [], 0
        if batch:
            result = self.client.post_gzipped("/lineage/batch", [event for _, event in batch])
            self.sent += result["summary"]["successful"]
            for failed in result["failed_events"]:
                self.refuse(batch[failed["index"]][0], failed["reason"])


def wait_for_the_graph(client: Client) -> None:
    """So that the next command sees what this one sent. A busy server is not waited for long."""
    deadline = time.monotonic() + _PROJECTION_PATIENCE_SECONDS
    try:
        while (backlog := client.get("/status")["backlog"]) and time.monotonic() < deadline:
            time.sleep(0.1)
    except ForbiddenError:  # a token for ingest alone may not look
        return
    if backlog:
        click.echo(f"The graph is still {count_of(backlog, 'event')} behind.", err=True)

"""kombu's filesystem transport, made safe for a reader that is quicker than the writer."""

import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    # Its table of exchanges is another file that two processes may race to create.
    supports_fanout = False

    def get_table(self, exchange: str) -> Any:
        return self.state.exchanges[exchange]["table"]

    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        """kombu creates the file and then fills it, and its reader crashes on an empty one."""
        draft = Path(self.data_folder_out) / f"{time.monotonic_ns()}_{uuid.uuid4().hex}"
        draft.write_text(dumps(payload))
        draft.rename(f"{draft}.{queue}.msg")


class Transport(filesystem.Transport):
    Channel = Channel

"""Manages a home: the folder in which `downriver up` keeps its database and its message queue."""

import fcntl
import os
import shutil
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from downriver.config.settings import URL_FILE
from downriver.errors import DownriverError
from downriver.launcher.postgres import PrivatePostgres
from downriver.launcher.supervisor import Supervisor

# This is long enough for the processes of a Downriver that was just killed to be stopped.
_LOCK_TIMEOUT_SECONDS = 12
_LOG_TAIL = 1000
_DEMO_FILE = "demo"


def demo_notice(folder: Path) -> str | None:
    """Returns a warning for a folder in which `downriver demo` has run, and otherwise None."""
    if not (folder.expanduser() / _DEMO_FILE).exists():
        return None
    return (
        f"{folder} is a home of `downriver demo`. The demo has a database of its own there, which "
        "it fills afresh each time. `up` and `token` use another, so they show none of the demo's "
        "data, and no token applies to the demo."
    )


class Home:
    """A home folder that this process has locked."""

    def __init__(self, folder: Path) -> None:
        """Creates the folder if need be, and locks it so that no other Downriver uses it."""
        self.folder = folder.expanduser().absolute()
        try:
            # As root, PostgreSQL's account must be able to pass through the folder, but not to list
            # it.
            self.folder.mkdir(
                mode=0o711 if os.geteuid() == 0 else 0o700, parents=True, exist_ok=True
            )
            self.lock = os.open(self.folder / "lock", os.O_CREAT | os.O_RDWR, 0o600)
        except OSError as error:
            raise DownriverError(
                f"Cannot use {self.folder} as the home: {error.strerror}"
            ) from error
        deadline = time.monotonic() + _LOCK_TIMEOUT_SECONDS
        while not self._try_lock():
            if time.monotonic() > deadline:
                raise DownriverError(f"Another Downriver is running in {self.folder}.")
            time.sleep(0.1)

    def close(self) -> None:
        os.close(self.lock)

    def mark_as_demo(self) -> None:
        """Notes that the demo has run here, so that other commands can say so."""
        (self.folder / _DEMO_FILE).touch()

    def empty_broker(self) -> str:
        """Empties the broker's folder, and returns its URL. A message only wakes a worker, so none
        is missed.
        """
        folder = self.folder / "broker"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(mode=0o700)
        return f"filesystem://{folder}"

    def start_postgres(self, supervisor: Supervisor) -> PrivatePostgres:
        """Starts the home's PostgreSQL, and returns once it accepts connections."""
        postgres = PrivatePostgres(self.folder / "postgres")
        postgres.initialize()
        supervisor.start("database", postgres.launch, signal.SIGINT)
        try:
            supervisor.wait_until(postgres.accepts_connections, "PostgreSQL")
        except DownriverError as error:
            log = postgres.log_file.read_text(errors="replace")[-_LOG_TAIL:]
            raise DownriverError(f"{error} Its log ends:\n{log}") from error
        return postgres

    @contextmanager
    def announcing(self, url: str) -> Iterator[None]:
        """Keeps the server's URL in a file of the home meanwhile, so that commands can find it."""
        (self.folder / URL_FILE).write_text(url)
        try:
            yield
        finally:
            (self.folder / URL_FILE).unlink(missing_ok=True)

    def _try_lock(self) -> bool:
        try:
            fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

"""Connects to the private database in a home, whether or not `downriver up` is running there."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from downriver.errors import DownriverError
from downriver.launcher.home import Home
from downriver.launcher.postgres import PrivatePostgres
from downriver.launcher.stack import store_at
from downriver.launcher.supervisor import Supervisor
from downriver.store.migrate import migrate

_DATABASE = "downriver"
_PORT_LINE = 3  # of postmaster.pid


@contextmanager
def database_of(folder: Path, *, migrated: bool = True) -> Iterator[str]:
    """Yields the URL of a home's database. If it is not running, it is started for the while."""
    if url := _running_database(folder.expanduser()):
        yield url
        return
    with closing(Home(folder)) as home, Supervisor(threading.Event(), [home.lock]) as supervisor:
        url = home.start_postgres(supervisor).database(_DATABASE)
        if migrated:
            with store_at(url) as engine:
                migrate(engine)
        yield url


def _running_database(folder: Path) -> str | None:
    """Returns the URL of the PostgreSQL that is running in a home, or None."""
    try:
        with suppress(FileNotFoundError, NotADirectoryError, IndexError, ValueError):
            lines = (folder / "postgres/data/postmaster.pid").read_text().splitlines()
            postgres = PrivatePostgres(folder / "postgres")
            postgres.port = int(lines[_PORT_LINE])
            if not postgres.accepts_connections():  # the file outlives a crash
                return None
            if not postgres.has_database(_DATABASE):
                raise DownriverError(
                    f"{folder} is in use, as by `downriver demo`, and has no database of `up` yet. "
                    "Stop what runs there, or give another --home."
                )
            return postgres.url(_DATABASE)
    except PermissionError as error:
        raise DownriverError(f"The home {folder} is another user's. Run this as them.") from error
    return None

"""Creates and starts a private PostgreSQL server in a folder."""

import os
import pwd
import secrets
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg
from psycopg.sql import SQL, Identifier

from downriver.errors import DownriverError
from downriver.store.binaries import installation_for

ROLE = "downriver"
_DATABASE_NAMED = "SELECT FROM pg_database WHERE datname = %s"


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class PrivatePostgres:
    """A PostgreSQL server that listens only on loopback, and wants a generated password."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.port = free_port()
        self._programs = installation_for(self.folder / "data").folder
        self._account = _unprivileged_account(self.folder) if os.geteuid() == 0 else None

    def url(self, database: str = "postgres") -> str:
        password = (self.folder / "password").read_text()
        return f"postgresql://{ROLE}:{password}@127.0.0.1:{self.port}/{database}"

    def accepts_connections(self) -> bool:
        try:
            psycopg.connect(self.url(), connect_timeout=2).close()
        except psycopg.OperationalError:
            return False
        return True

    def has_database(self, name: str) -> bool:
        with psycopg.connect(self.url()) as connection:
            return bool(connection.execute(_DATABASE_NAMED, [name]).rowcount)

    def database(self, name: str, *, afresh: bool = False) -> str:
        """Creates a database unless it exists, and returns its URL. `afresh` drops it first."""
        with psycopg.connect(self.url(), autocommit=True) as connection:
            if afresh:
                connection.execute(SQL("DROP DATABASE IF EXISTS {}").format(Identifier(name)))
            if not connection.execute(_DATABASE_NAMED, [name]).rowcount:
                connection.execute(SQL("CREATE DATABASE {}").format(Identifier(name)))
        return self.url(name)

    def initialize(self) -> None:
        """Creates the data folder with initdb, unless it exists."""
        if (self.folder / "data").exists():
            return
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.folder / "password").write_text(secrets.token_hex(24))
        if self._account:
            for path in (self.folder, self.folder / "password"):
                os.chown(path, self._account.pw_uid, self._account.pw_gid)
        # An interrupted first start must not leave half a data folder.
        shutil.rmtree(self.folder / "data.new", ignore_errors=True)
        with self._access() as (folder, options):
            command = [f"{self._programs}/initdb", f"--pgdata={folder}/data.new"]
            command += [f"--username={ROLE}", f"--pwfile={folder}/password"]
            command += ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
            done = subprocess.run(command, capture_output=True, text=True, **options)
        if done.returncode:
            raise DownriverError(f"PostgreSQL's initdb failed: {done.stderr.strip()}")
        (self.folder / "data.new").rename(self.folder / "data")

    def launch(self, **settings: str) -> subprocess.Popen[Any]:
        """Starts the server in a session of its own. SIGINT shuts it down."""
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": str(self.port),
            "unix_socket_directories": "",
            **settings,
        }
        with self._access() as (folder, options), self.log_file.open("ab") as log:
            command = [f"{self._programs}/postgres", "-D", f"{folder}/data"]
            command += [f"--{name}={value}" for name, value in settings.items()]
            return subprocess.Popen(
                command, stdout=log, stderr=log, start_new_session=True, **options
            )

    @property
    def log_file(self) -> Path:
        return self.folder / "postgres.log"

    @contextmanager
    def _access(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Yields the path by which PostgreSQL reaches its folder, and the options for Popen."""
        options: dict[str, Any] = {"stdin": subprocess.DEVNULL, "cwd": "/"}
        if not self._account:
            yield str(self.folder), options
            return
        options |= {"user": self._account.pw_uid, "group": self._account.pw_gid, "extra_groups": []}
        # The account may not be allowed through the folder's parents, such as /root. Handing it
        # the open folder changes no permission outside the home.
        descriptor = os.open(self.folder, os.O_RDONLY)
        opened = Path(f"/proc/self/fd/{descriptor}")
        try:
            path = opened if opened.exists() else self.folder
            yield str(path), {**options, "pass_fds": [descriptor]}
        except PermissionError as error:
            raise DownriverError(
                f"PostgreSQL does not run as root, and the user {self._account.pw_name} may not "
                f"run the programs in {self._programs}. Install PostgreSQL for the whole machine, "
                "or run Downriver as another user."
            ) from error
        finally:
            os.close(descriptor)


def _unprivileged_account(folder: Path) -> pwd.struct_passwd:
    """Returns the account to run PostgreSQL as, since it refuses to run as root."""
    if (folder / "data").exists() and (owner := folder.stat().st_uid):
        return pwd.getpwuid(owner)
    for name in ("postgres", "daemon", "nobody"):
        with suppress(KeyError):
            return pwd.getpwnam(name)
    raise DownriverError("PostgreSQL does not run as root. Run Downriver as another user.")

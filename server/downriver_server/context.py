"""What a request needs: the configuration, and connections to the store."""

from collections.abc import Iterator
from contextlib import contextmanager

from flask import current_app
from sqlalchemy import Connection

from downriver.config.model import Config
from downriver.config.settings import Settings
from downriver.ingest.writer import LogWriter
from downriver.store.database import open_engine

# More than the connections that queries can have, so that slow queries cannot starve ingest.
THREADS = 24


class Context:
    def __init__(self, database_url: str, config: Config) -> None:
        self.config = config
        self.engine = open_engine(database_url)
        self.log = LogWriter(database_url, Settings.from_environment().max_backlog)

    def close(self) -> None:
        self.log.close()
        self.engine.dispose()


def context() -> Context:
    current: Context = current_app.extensions["downriver"]
    return current


def config() -> Config:
    return context().config


@contextmanager
def reading() -> Iterator[Connection]:
    """One snapshot, so that an answer made of several queries is consistent."""
    options = {"isolation_level": "REPEATABLE READ", "postgresql_readonly": True}
    with context().engine.connect().execution_options(**options) as db:
        yield db


@contextmanager
def writing() -> Iterator[Connection]:
    with context().engine.begin() as db:
        yield db

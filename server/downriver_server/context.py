"""What a request needs: the configuration, and connections to the store."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import psycopg
from flask import current_app
from psycopg_pool import ConnectionPool, PoolTimeout
from sqlalchemy import Connection

from downriver.config.model import Config
from downriver.ingest import log
from downriver.store.database import open_engine
from downriver.store.urls import connection_parameters

THREADS = 8
# OpenLineage's client gives up after 5 s, and must hear 503 before that.
_POOL_TIMEOUT_SECONDS = 3


class Context:
    def __init__(self, database_url: str, config: Config) -> None:
        self.config = config
        self.engine = open_engine(database_url)
        # Ingest has a pool of its own, so that slow queries cannot starve it.
        self._ingest_pool = ConnectionPool(
            kwargs={**connection_parameters(database_url), "autocommit": True},
            min_size=1,
            max_size=THREADS,
            timeout=_POOL_TIMEOUT_SECONDS,
            open=True,
        )

    def append(self, events: Sequence[bytes]) -> None:
        """Returns once the events are durable."""
        try:
            with self._ingest_pool.connection() as connection:
                log.append(connection, events)
        except PoolTimeout:
            raise
        except psycopg.OperationalError:
            # PostgreSQL has restarted since these connections were opened.
            self._ingest_pool.check()
            with self._ingest_pool.connection() as connection:
                log.append(connection, events)

    def close(self) -> None:
        self._ingest_pool.close()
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

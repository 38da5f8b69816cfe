"""Opens connections to Downriver's own database, directly or through a pooler such as PgBouncer.

In transaction mode a pooler may give each transaction another session. So behind one, nothing may
outlast a transaction: no prepared statement, no `SET` without `LOCAL`, and no session-level lock.
"""

from collections.abc import Mapping
from typing import Any

import msgspec
import psycopg
from psycopg.types.json import set_json_dumps, set_json_loads
from psycopg.types.string import TextLoader
from sqlalchemy import Connection, Engine, create_engine, event
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import OperationalError

from downriver.deadlines import watch_socket
from downriver.store import jsonb
from downriver.store.lookup import Ids, IdsDumper, Times, TimesDumper
from downriver.store.urls import connection_parameters

# JIT compilation costs more than any of our statements takes. The default page cost is that of a
# spinning disk, by which a few thousand ids are looked up by reading their whole table.
_SETTINGS = ("TIME ZONE 'UTC'", "jit = off", "random_page_cost = 1.1")
_FOR_THE_SESSION = "; ".join(f"SET {each}" for each in _SETTINGS)
_FOR_THE_TRANSACTION = "; ".join(f"SET LOCAL {each}" for each in _SETTINGS)
_TRIES_TO_SEE_SHARING = 5


def open_engine(url: str, pool_size: int = 4) -> Engine:
    """Returns a connection pool whose sessions have Downriver's settings and type adapters."""
    parameters = connection_parameters(url)

    def connect() -> psycopg.Connection[Any]:
        connection = open_connection(parameters)
        # Ids are opaque strings, and strings hash far faster than UUID objects.
        connection.adapters.register_loader("uuid", TextLoader)
        connection.adapters.register_dumper(Ids, IdsDumper)
        connection.adapters.register_dumper(Times, TimesDumper)
        set_json_dumps(jsonb.encode, connection)
        set_json_loads(msgspec.json.decode, connection)
        if not _is_pooled(connection):
            connection.execute(_FOR_THE_SESSION)
        connection.autocommit = False
        return connection

    engine = create_engine(
        "postgresql+psycopg://",
        creator=connect,
        pool_size=pool_size,
        max_overflow=2 * pool_size,
        pool_pre_ping=True,
        json_serializer=jsonb.encode,
    )
    event.listen(engine, "begin", _set_for_the_transaction)
    event.listen(engine, "handle_error", _treat_read_only_as_an_outage)
    return engine


def open_connection(parameters: Mapping[str, Any]) -> psycopg.Connection[Any]:
    """Returns a plain connection in autocommit mode. Behind a pooler it prepares no statements."""
    connection = psycopg.connect(**parameters, autocommit=True)
    watch_socket(connection.fileno())
    # At login a pooler makes up a process id, since it has not chosen a session yet.
    if _session_id(connection) != connection.info.backend_pid:
        connection.prepare_threshold = None
    return connection


def shares_sessions(url: str) -> bool:
    """Says whether the URL leads to a pooler in transaction mode, whose clients share sessions."""
    parameters = connection_parameters(url)
    with open_connection(parameters) as first:
        if not _is_pooled(first):
            return False
        with open_connection(parameters) as second:
            own = _session_id(first)
            for _ in range(_TRIES_TO_SEE_SHARING):
                # A pooler in transaction mode now hands out the first one's idle session.
                with second.transaction():
                    if _session_id(second) == own or _session_id(first) != own:
                        return True
    return False


def _session_id(connection: psycopg.Connection[Any]) -> object:
    return connection.execute("SELECT pg_backend_pid()", prepare=False).fetchall()[0][0]


def _is_pooled(connection: psycopg.Connection[Any]) -> bool:
    return connection.prepare_threshold is None


def _set_for_the_transaction(db: Connection) -> None:
    connection = db.connection.driver_connection
    if connection and _is_pooled(connection) and not connection.autocommit:
        db.exec_driver_sql(_FOR_THE_TRANSACTION)


def _treat_read_only_as_an_outage(context: ExceptionContext) -> Exception | None:
    """Drops the pool's connections to a read-only database, and raises as if it were away.

    After a failover, a new connection to the same address may reach the new primary.
    """
    error = context.original_exception
    if not isinstance(error, psycopg.errors.ReadOnlySqlTransaction):
        return None
    context.is_disconnect = True
    return OperationalError(context.statement, None, error, connection_invalidated=True)

"""Connections to Downriver's own database."""

from typing import Any

import msgspec
import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.json import set_json_dumps, set_json_loads
from psycopg.types.string import TextLoader
from sqlalchemy import Engine, create_engine

from downriver.errors import DownriverError
from downriver.store import jsonb

CONNECT_TIMEOUT_SECONDS = 3

# JIT compilation costs more than any of our statements takes.
_SESSION_SETTINGS = "SET TIME ZONE 'UTC'; SET jit = off"


def connection_parameters(url: str) -> dict[str, Any]:
    scheme, separator, rest = url.partition("://")
    if not separator or scheme.partition("+")[0].lower() not in ("postgres", "postgresql"):
        raise DownriverError("The database URL must start with postgresql://")
    try:
        given = conninfo_to_dict(f"postgresql://{rest}")
    except psycopg.ProgrammingError:
        # The driver's message may quote the password.
        raise DownriverError(
            "The database URL is not of the form postgresql://user:password@host:5432/database"
        ) from None
    defaults = {"connect_timeout": CONNECT_TIMEOUT_SECONDS, "application_name": "downriver"}
    return {**defaults, **given, "client_encoding": "UTF8"}


def open_engine(url: str, pool_size: int = 4) -> Engine:
    parameters = connection_parameters(url)

    def connect() -> psycopg.Connection[Any]:
        connection = psycopg.connect(**parameters)
        # Ids are opaque strings, and strings hash far faster than UUID objects.
        connection.adapters.register_loader("uuid", TextLoader)
        set_json_dumps(jsonb.encode, connection)
        set_json_loads(msgspec.json.decode, connection)
        connection.execute(_SESSION_SETTINGS)
        connection.commit()
        return connection

    return create_engine(
        "postgresql+psycopg://",
        creator=connect,
        pool_size=pool_size,
        max_overflow=2 * pool_size,
        pool_pre_ping=True,
        json_serializer=jsonb.encode,
    )

"""Set-wise writes: any number of rows in one statement."""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec
from sqlalchemy import Connection, Table, text

from downriver.store import jsonb

Rows = Collection[Mapping[str, Any]] | Collection[msgspec.Struct]


def insert(db: Connection, table: Table, rows: Rows, on_conflict: str = "") -> None:
    """Inserts rows that all have the same keys. They travel as one JSON array."""
    if not rows:
        return
    columns = ", ".join(f'"{name}"' for name in _keys(rows))
    db.execute(
        text(
            f"INSERT INTO {table.name} ({columns}) SELECT {columns} "
            f"FROM json_populate_recordset(NULL::{table.name}, CAST(:rows AS json)) {on_conflict}"
        ),
        {"rows": jsonb.encode_text(list(rows))},
    )


def insert_missing(db: Connection, table: Table, rows: Rows) -> None:
    insert(db, table, rows, "ON CONFLICT DO NOTHING")


def upsert(db: Connection, table: Table, rows: Rows) -> None:
    """Inserts or overwrites by primary key, and leaves a row alone if nothing in it changes."""
    if not rows:
        return
    key = [column.name for column in table.primary_key]
    values = [f'"{name}"' for name in _keys(rows) if name not in key]
    stored = ", ".join(f"{table.name}.{name}" for name in values)
    given = ", ".join(f"excluded.{name}" for name in values)
    insert(
        db,
        table,
        rows,
        f"ON CONFLICT ON CONSTRAINT {table.name}_pkey "
        f"DO UPDATE SET ({', '.join(values)}) = ROW({given}) "
        f"WHERE ROW({stored}) IS DISTINCT FROM ROW({given})",
    )


def _keys(rows: Rows) -> list[str]:
    first: Any = next(iter(rows))
    return list(getattr(first, "__struct_fields__", first))

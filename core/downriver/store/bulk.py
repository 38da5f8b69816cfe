"""Writes any number of rows in one SQL statement.

A row is a mapping by stored column name, or a struct. A struct's field whose Python name differs
from its column's gives the stored name with `msgspec.field(name=...)`.
"""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec
from sqlalchemy import Connection, Table, text

from downriver.store import jsonb
from downriver.store.columns import JsonText

Rows = Collection[Mapping[str, Any]] | Collection[msgspec.Struct]

# JSON holds a control character only in its escaped form.
_SEPARATOR = "\x1e"


def insert(db: Connection, table: Table, rows: Rows, on_conflict: str = "") -> None:
    """Inserts rows that all have the same keys. They are sent as one JSON array."""
    if not rows:
        return
    names, given = _column_names(rows), list[Any](rows)
    selected, parameters = {name: _quoted(name) for name in names}, {}
    source = f"json_populate_recordset(NULL::{table.name}, CAST(:rows AS json))"
    # PostgreSQL would parse a document inside the array three times, so each travels beside it.
    document = next((c.name for c in table.c if c.type is JsonText and c.name in names), None)
    if document and isinstance(given[0], Mapping):
        texts = jsonb.encode_joined([row[document] for row in given], _SEPARATOR)
        parameters = {"documents": texts, "separator": _SEPARATOR}
        given = [{**row, document: None} for row in given]
        selected[document] = "CAST(string_to_table AS json)"
        source = f"ROWS FROM ({source}, string_to_table(:documents, :separator, 'null'))"
    db.execute(
        text(
            f"INSERT INTO {table.name} ({', '.join(map(_quoted, names))}) "
            f"SELECT {', '.join(selected.values())} FROM {source} {on_conflict}"
        ),
        {"rows": jsonb.without_nul(msgspec.json.encode(given)).decode(), **parameters},
    )


def insert_missing(db: Connection, table: Table, rows: Rows) -> None:
    """Inserts rows, and skips those whose key is already stored."""
    insert(db, table, rows, "ON CONFLICT DO NOTHING")


def upsert(db: Connection, table: Table, rows: Rows) -> None:
    """Inserts or overwrites by primary key, and leaves a row alone if nothing in it changes."""
    if not rows:
        return
    key = [column.name for column in table.primary_key]
    values = [name for name in _column_names(rows) if name not in key]
    # Values of the type json have no equality.
    json_columns = {column.name for column in table.c if column.type is JsonText}
    compared = [_quoted(name) + ("::text" if name in json_columns else "") for name in values]
    columns = list(map(_quoted, values))
    overwrite = f"""
        ON CONFLICT ON CONSTRAINT {table.name}_pkey
        DO UPDATE SET ({", ".join(columns)}) = {_row("excluded", columns)}
        WHERE {_row(table.name, compared)} IS DISTINCT FROM {_row("excluded", compared)}"""
    insert(db, table, rows, overwrite)


def _row(table: str, columns: list[str]) -> str:
    qualified = (f"{table}.{column}" for column in columns)
    return f"ROW({', '.join(qualified)})"


def _quoted(name: str) -> str:
    return f'"{name}"'


def _column_names(rows: Rows) -> list[str]:
    first: Any = next(iter(rows))
    return list(getattr(first, "__struct_encode_fields__", first))

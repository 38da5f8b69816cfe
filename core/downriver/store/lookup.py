"""Looks up the rows of thousands of ids, at the least cost for each id and each row."""

import struct
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from psycopg.adapt import Dumper
from psycopg.postgres import types
from psycopg.pq import Format
from sqlalchemy import Connection, text

# The subquery hides the number of ids from the planner. If it knew of thousands, it would estimate
# each and then read the whole table, which is slower and grows with the table.
ANY_ID = "ANY(CAST((SELECT :ids) AS uuid[]))"
# From this number of ids on, it pays to find out whether a table has fewer rows than that.
MANY_IDS = 1000

_POSTGRES_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_TIME = struct.Struct("!iq")


@dataclass(frozen=True)
class Ids:
    """Marks a parameter as ids that are to be sent as a binary uuid array."""

    values: Collection[str]


class IdsDumper(Dumper):
    """Sends Ids in binary, since parsing an id's text takes PostgreSQL as long as finding it."""

    format = Format.BINARY
    oid = types["uuid"].array_oid

    def dump(self, obj: Ids) -> bytes:
        each_after_its_size = f"{16:08x}".join(["", *obj.values])
        return _array_header("uuid", len(obj.values)) + bytes.fromhex(
            each_after_its_size.replace("-", "")
        )


@dataclass(frozen=True)
class Times:
    """Marks a parameter as times that are to be sent as a binary timestamptz array."""

    values: Collection[datetime]


class TimesDumper(Dumper):
    """Sends Times in binary, as microseconds since 2000, without a dumper's call for each."""

    format = Format.BINARY
    oid = types["timestamptz"].array_oid

    def dump(self, obj: Times) -> bytes:
        each = [_TIME.pack(8, (at - _POSTGRES_EPOCH) // _MICROSECOND) for at in obj.values]
        return _array_header("timestamptz", len(each)) + b"".join(each)


def _array_header(element_type: str, length: int) -> bytes:
    """Returns the start of a binary array. Each element then follows its size in bytes."""
    # As array_recv reads it: the number of dimensions, whether any element is null, the type, the
    # length and the first index.
    return struct.pack("!5i", 1, False, types[element_type].oid, length, 1)


def rows_of(db: Connection, query: str, ids: Collection[str], **more: Any) -> list[Any]:
    """Runs a query for the `:ids` in it, as in `= ANY_ID`, and returns its rows as plain tuples."""
    if not ids:
        return []
    with db.execute(text(query), {"ids": Ids(ids), **more}) as result:
        return list(result.cursor.fetchall())


def ids_as_text(column: str) -> str:
    """Returns SQL that joins ids with spaces, which is quicker to read than rows or an array."""
    return f"string_agg(CAST({column} AS text), ' ')"


def narrowed(db: Connection, ids: Collection[str], table: str, column: str) -> Collection[str]:
    """Leaves out the ids that a table lacks, if it has fewer rows than there are ids.

    Reading such a table whole costs far less than looking for each id in it. Otherwise, or if the
    ids are few, all of them are returned.
    """
    if len(ids) < MANY_IDS:
        return ids
    query = (
        f"SELECT count(*), {ids_as_text(column)} FROM (SELECT {column} FROM {table} LIMIT :most) t"
    )
    count, stored = db.execute(text(query), {"most": len(ids)}).one()
    return ids if count == len(ids) else set((stored or "").split()).intersection(ids)

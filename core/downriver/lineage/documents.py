"""Values stored once under their hash."""

from collections.abc import Collection, Mapping
from typing import Any, TypeVar

import msgspec
from sqlalchemy import Connection, Table, Text, cast, select

from downriver.lineage.tables import documents
from downriver.store import bulk, jsonb
from downriver.store.columns import among
from downriver.store.ids import content_id

Body = TypeVar("Body")


def document_id(body: Any) -> str:
    return content_id(jsonb.encode(body))


def missing_documents(db: Connection, ids: Collection[str], table: Table = documents) -> list[str]:
    if not ids:
        return []
    return sorted(set(ids).difference(db.scalars(select(table.c.id).where(among(table.c.id, ids)))))


def store_documents(db: Connection, bodies: Mapping[str, Any], table: Table = documents) -> None:
    rows = [{"id": key, "body": bodies[key]} for key in missing_documents(db, bodies, table)]
    bulk.insert_missing(db, table, rows)


def load_documents(
    db: Connection, ids: Collection[str], kind: type[Body], table: Table = documents
) -> dict[str, Body]:
    if not ids:
        return {}
    decoder = msgspec.json.Decoder(kind)
    rows = db.execute(select(table.c.id, cast(table.c.body, Text)).where(among(table.c.id, ids)))
    return {key: decoder.decode(body) for key, body in rows.all()}

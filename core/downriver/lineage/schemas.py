"""Stores and reads the history of each dataset's columns.

An observer is whatever reported a schema: a producer, or Downriver's own collector. Each observer
has a history of its own, because each spells types in its own way.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection, select, text

from downriver.lineage.column_resolution import KnownColumns
from downriver.lineage.documents import document_id, load_documents, store_documents
from downriver.lineage.names import parse_namespace
from downriver.lineage.tables import datasets, schema_versions
from downriver.sources.dialects import find_dialect
from downriver.sources.types import ANY_DIALECT, TypeSystem
from downriver.store import bulk
from downriver.store.columns import among
from downriver.store.lookup import ANY_ID, Ids, Times, rows_of

# The observer for a collector, which reads the warehouse's catalog.
SOURCE = "source"
# The observer for any producer that may have seen only some columns. Its schemas are shown if there
# is no other, and never compared.
PARTIAL = "partial"
# The observer for imported DDL. A file that has changed does not show that its table has.
SQL_FILES = "sql files"


# Stored data: a field is a JSON array in this order, which is hashed into its schema's id.
class Field(NamedTuple):
    """A column of a dataset."""

    # The name of a nested field is dotted.
    name: str
    type: str | None


Schema = tuple[Field, ...]


class SchemaVersion(NamedTuple):
    """A dataset's columns as one observer has seen them since some time."""

    dataset_id: str
    observer: str
    since: datetime
    # The columns are empty where the producer deleted its schema facet.
    columns: Schema
    # What the names of its types mean.
    types: TypeSystem = ANY_DIALECT


def record_source_schema(
    db: Connection, schemas: Mapping[str, Sequence[Field]], at: datetime
) -> None:
    """Stores the columns that a collector saw, where they differ from what it saw last."""
    ids = {dataset: document_id(fields) for dataset, fields in schemas.items() if fields}
    rows = db.execute(
        select(schema_versions)
        .where(schema_versions.c.observer == SOURCE, among(schema_versions.c.dataset_id, ids))
        .order_by(schema_versions.c.since)
    )
    newest = {row.dataset_id: row.schema_id for row in rows}
    changed = {
        dataset: ids[dataset] for dataset in sorted(ids) if newest.get(dataset) != ids[dataset]
    }
    store_documents(db, {schema: schemas[dataset] for dataset, schema in changed.items()})
    versions = [
        {"dataset_id": dataset, "observer": SOURCE, "since": at, "schema_id": schema}
        for dataset, schema in changed.items()
    ]
    bulk.upsert(db, schema_versions, versions)


def refresh_versions(db: Connection, since: Mapping[str, datetime]) -> None:
    """Derives each dataset's schema versions again from its reports, from the given time on."""
    if not since:
        return
    touched = "unnest(CAST(:ids AS uuid[]), CAST(:times AS timestamptz[])) touched (id, since)"
    given = {"ids": Ids(since), "times": Times(since.values()), "source": SOURCE}
    db.execute(
        text(f"""
            DELETE FROM schema_versions v USING {touched}
            WHERE v.dataset_id = touched.id AND v.since >= touched.since
                AND observer <> :source"""),
        given,
    )
    db.execute(
        text(f"""
            INSERT INTO schema_versions (dataset_id, observer, since, schema_id)
            SELECT dataset_id, observer, observed_at, schema_id FROM (
                SELECT *, lag(schema_id) OVER (
                    PARTITION BY dataset_id, observer ORDER BY observed_at) AS previous
                FROM {touched}, LATERAL (
                    SELECT DISTINCT ON (observer, observed_at)
                        dataset_id, observer, observed_at, schema_id
                    FROM dataset_reports
                    WHERE dataset_id = touched.id
                        AND at >= touched.since AND observed_at >= touched.since
                    ORDER BY observer, observed_at, schema_id) each) seen
            WHERE schema_id IS DISTINCT FROM coalesce(previous, (
                SELECT schema_id FROM schema_versions v
                WHERE (v.dataset_id, v.observer) = (seen.dataset_id, seen.observer)
                ORDER BY v.since DESC LIMIT 1))"""),
        given,
    )


def schema_history(
    db: Connection, main_ids: Collection[str], newest: int = 20
) -> dict[str, list[SchemaVersion]]:
    """Returns the newest versions that each observer saw of each dataset, oldest first."""
    rows = db.execute(
        select(datasets.c.main_id, datasets.c.namespace, schema_versions)
        .join(schema_versions, schema_versions.c.dataset_id == datasets.c.id)
        .where(among(datasets.c.main_id, main_ids))
        .order_by(schema_versions.c.since.desc(), schema_versions.c.observer, datasets.c.id)
    )
    # By (dataset's id, observer).
    counts: dict[tuple[str, str], int] = defaultdict(int)
    kept = []
    for row in rows:
        counts[row.dataset_id, row.observer] += 1
        if counts[row.dataset_id, row.observer] <= newest:
            kept.append(row)
    schemas = load_documents(db, {row.schema_id for row in kept}, Schema)
    history: dict[str, list[SchemaVersion]] = {each: [] for each in main_ids}
    for row in reversed(kept):
        types = _types_of(row.observer, row.namespace)
        version = SchemaVersion(
            row.dataset_id, row.observer, row.since, schemas[row.schema_id], types
        )
        history[row.main_id].append(version)
    return history


def _types_of(observer: str, namespace: str) -> TypeSystem:
    """Returns the type system of a schema. Only a collector is sure to use the warehouse's."""
    dialect = find_dialect(parse_namespace(namespace).scheme) if observer == SOURCE else None
    return dialect.types if dialect else ANY_DIALECT


def current_columns(db: Connection, main_ids: Collection[str]) -> dict[str, Schema]:
    """Returns each dataset's columns from the collector, or else the schema that changed last.

    The time of the last change is used because a stale catalog keeps reporting the same schema.
    """
    return {
        dataset: max(versions, key=lambda v: _trust(v.observer, v.since)).columns
        if versions
        else ()
        for dataset, versions in schema_history(db, main_ids, newest=1).items()
    }


def known_columns(db: Connection, ids: Collection[str]) -> dict[str, KnownColumns]:
    """Returns the current and former columns of the datasets that these ids are names of."""
    query = f"""
        SELECT asked.id, observer, since, schema_id
        FROM datasets asked JOIN datasets name USING (main_id)
        JOIN schema_versions ON dataset_id = name.id
        WHERE asked.id = {ANY_ID}"""
    rows = rows_of(db, query, ids)
    schemas = load_documents(db, {schema_id for *_, schema_id in rows}, Schema)
    history: dict[str, list[tuple[_Trust, str]]] = defaultdict(list)
    for key, observer, since, schema_id in rows:
        history[key].append((_trust(observer, since), schema_id))

    # Many datasets have the same schemas.
    @cache
    def known(whole_id: str | None, all_ids: frozenset[str]) -> KnownColumns:
        whole = [column.name for column in schemas[whole_id]] if whole_id else []
        others = [column.name for each in all_ids - {whole_id} for column in schemas[each]]
        return KnownColumns.of(whole, others)

    found = {}
    for key, versions in history.items():
        trust, newest = max(versions)
        found[key] = known(newest if trust.is_whole else None, frozenset(s for _, s in versions))
    return found


class _Trust(NamedTuple):
    """Orders a dataset's schema versions. The greatest has its current columns."""

    is_from_source: bool
    is_whole: bool
    is_observed: bool
    since: datetime


def _trust(observer: str, since: datetime) -> _Trust:
    return _Trust(observer == SOURCE, observer != PARTIAL, observer != SQL_FILES, since)

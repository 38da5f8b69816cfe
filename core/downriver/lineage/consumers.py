"""Stores and finds consumers: dashboards, reports, models and other end uses of datasets."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Column, Connection, select, union

from downriver.config import lineage as sections
from downriver.config.environments import PRODUCTION
from downriver.errors import NotFoundError
from downriver.lineage.columns import Columns, overlaps
from downriver.lineage.columns import union as union_of_columns
from downriver.lineage.edges import EdgeOrigin
from downriver.lineage.graph_rules import declared_consumer_id
from downriver.lineage.owners import OwnershipOrigin, set_owners
from downriver.lineage.tables import consumer_inputs, consumers, datasets
from downriver.store import bulk
from downriver.store.columns import among
from downriver.store.ids import is_id
from downriver.store.lookup import ANY_ID, narrowed, rows_of
from downriver.store.paging import Page, Window, by_name, fetch_page


class Consumer(NamedTuple):
    """An end use of datasets, from downriver.yml, a dbt exposure or a BI tool."""

    id: str
    namespace: str
    name: str
    type: str
    url: str | None
    tier: str | None

    @property
    def is_critical(self) -> bool:
        """Whether the tier is 1 or critical, in any usual spelling such as "Tier-1"."""
        return (self.tier or "").lower().removeprefix("tier").strip(" -_") in ("1", "critical")


_CONSUMER = select(*(consumers.c[field] for field in Consumer._fields))
# A dashboard reads production's tables, although a dev build's exposures or a glob name others too.
_READS = (
    select(consumer_inputs.c.consumer_id, datasets.c.main_id)
    .join(datasets, datasets.c.id == consumer_inputs.c.dataset_id)
    .where(datasets.c.environment == PRODUCTION)
)
_CURRENT_READS = _READS.join(consumers, consumers.c.id == consumer_inputs.c.consumer_id).where(
    consumers.c.retired_at.is_(None)
)


def consumers_of(
    db: Connection, dataset_ids: Collection[str], only_columns: Mapping[str, Collection[str]]
) -> list[Consumer]:
    """Returns the consumers of datasets, critical ones first. Takes the ids of all their names.

    Of a dataset in `only_columns`, those are left out that are known to read none of the columns.
    """
    query = f"""
        SELECT dataset_id, columns, {", ".join(f"c.{field}" for field in Consumer._fields)}
        FROM consumer_inputs JOIN datasets d ON d.id = dataset_id
        JOIN consumers c ON c.id = consumer_id
        WHERE dataset_id = {ANY_ID} AND environment = 'production' AND c.retired_at IS NULL
        ORDER BY tier NULLS LAST, c.name, c.id"""
    dataset_ids = narrowed(db, dataset_ids, "consumer_inputs", "dataset_id")
    found = dict.fromkeys(
        Consumer._make(consumer)
        for dataset, read, *consumer in rows_of(db, query, dataset_ids)
        if read is None
        or dataset not in only_columns
        or any(overlaps(column, only_columns[dataset]) for column in read)
    )
    return sorted(found, key=lambda consumer: not consumer.is_critical)


def list_consumers(
    db: Connection, window: Window, name: str | None = None, ids: Collection[str] | None = None
) -> Page[Consumer]:
    """Returns one page of the consumers that read at least one dataset, by name."""
    readers = _READS.with_only_columns(consumer_inputs.c.consumer_id)
    query = _CONSUMER.where(consumers.c.id.in_(readers), consumers.c.retired_at.is_(None))
    query = query if name is None else query.where(consumers.c.name == name)
    query = query if ids is None else query.where(among(consumers.c.id, ids))
    page = fetch_page(db, query, by_name(consumers.c.name, consumers.c.id), window)
    return page.map(lambda row: Consumer._make(row[:-2]))


def consumers_by_id(db: Connection, ids: Collection[str]) -> dict[str, Consumer]:
    rows = db.execute(_CONSUMER.where(among(consumers.c.id, ids)))
    return {row.id: Consumer(*row) for row in rows}


def get_consumer(db: Connection, consumer_id: str) -> Consumer:
    """Returns a consumer by its id, or raises NotFoundError."""
    found = consumers_by_id(db, [consumer_id]).get(consumer_id) if is_id(consumer_id) else None
    if found is None:
        raise NotFoundError(f"No consumer has the id {consumer_id!r}.")
    return found


def consumers_with_inputs(db: Connection, ids: Collection[str]) -> set[str]:
    """Returns the ids of those consumers that read at least one dataset, and are not retired."""
    return set(db.scalars(_CURRENT_READS.where(among(consumer_inputs.c.consumer_id, ids))))


def consumer_edges(
    db: Connection, *, main_ids: Collection[str] = (), consumer_ids: Collection[str] = ()
) -> list[tuple[str, str]]:
    """Returns each (live dataset, consumer) pair of ids that has one of these at either end."""
    main = datasets.alias("main")
    pairs = _CURRENT_READS.join(main, (main.c.id == datasets.c.main_id) & main.c.live)
    ends = (among(datasets.c.main_id, main_ids), among(consumer_inputs.c.consumer_id, consumer_ids))
    rows = db.execute(union(*(pairs.where(end) for end in ends)))
    return sorted((dataset, consumer) for consumer, dataset in rows)


def inputs_of(db: Connection, consumer_ids: Collection[str]) -> set[str]:
    """Returns the main ids of the datasets that these consumers read."""
    return set().union(*inputs_by_consumer(db, consumer_ids).values())


def inputs_by_consumer(db: Connection, ids: Collection[str]) -> dict[str, set[str]]:
    """Returns the main ids of the datasets that each of these consumers reads."""
    inputs: dict[str, set[str]] = {each: set() for each in ids}
    for row in db.execute(_READS.where(among(consumer_inputs.c.consumer_id, ids))) if ids else ():
        inputs[row.consumer_id].add(row.main_id)
    return inputs


def columns_read(db: Connection, consumer_id: str) -> dict[str, Columns]:
    """Returns the columns that a consumer reads, by the main id of each of its datasets."""
    query = _READS.add_columns(consumer_inputs.c["columns"])
    found: dict[str, Columns] = {}
    for _, main_id, read in db.execute(query.where(consumer_inputs.c.consumer_id == consumer_id)):
        own = None if read is None else frozenset(read)
        found[main_id] = union_of_columns(found.get(main_id, frozenset()), own)
    return found


def store_consumers(db: Connection, given: Collection[Consumer]) -> None:
    bulk.upsert(db, consumers, [consumer._asdict() for consumer in given])


def store_declared(db: Connection, declared: Collection[sections.DeclaredConsumer]) -> None:
    """Stores the consumers of downriver.yml, and their owners."""
    by_id = {declared_consumer_id(each.namespace, each.name): each for each in declared}
    store_consumers(
        db, [Consumer(key, c.namespace, c.name, c.type, c.url, c.tier) for key, c in by_id.items()]
    )
    set_owners(db, OwnershipOrigin.CONFIGURATION, {key: c.owners for key, c in by_id.items()})


def replace_readers(
    db: Connection, origin: EdgeOrigin, readers: Mapping[str, Collection[str]]
) -> None:
    """Replaces the consumers that one origin gives each of these datasets."""
    reads = [(dataset, consumer, None) for dataset, each in readers.items() for consumer in each]
    _replace(db, origin, consumer_inputs.c.dataset_id, readers, reads)


def replace_inputs(
    db: Connection, origin: EdgeOrigin, inputs: Mapping[str, Mapping[str, list[str] | None]]
) -> None:
    """Replaces the datasets, with their columns, that one origin gives each of these consumers."""
    reads = [
        (dataset, consumer, columns)
        for consumer, each in inputs.items()
        for dataset, columns in each.items()
    ]
    _replace(db, origin, consumer_inputs.c.consumer_id, inputs, reads)


def _replace(
    db: Connection,
    origin: EdgeOrigin,
    side: Column[str],
    ids: Collection[str],
    reads: Sequence[tuple[str, str, list[str] | None]],
) -> None:
    if ids:
        db.execute(consumer_inputs.delete().filter_by(origin=origin).where(among(side, ids)))
        rows = [
            {"dataset_id": dataset, "consumer_id": consumer, "origin": origin, "columns": columns}
            for dataset, consumer, columns in reads
        ]
        bulk.insert_missing(db, consumer_inputs, rows)

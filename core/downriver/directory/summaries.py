"""Caches the name, owners and health of each dataset, job and consumer in one row."""

from collections.abc import Collection, Mapping, Set
from typing import Any

import msgspec
from sqlalchemy import Connection

from downriver.config.model import Config
from downriver.directory.changes import outdated_ids
from downriver.directory.tables import node_summaries
from downriver.findings.model import Health
from downriver.findings.queries import health_of
from downriver.lineage.consumers import consumers_by_id
from downriver.lineage.datasets import datasets_by_id
from downriver.lineage.jobs import jobs_by_id
from downriver.lineage.owners import Owners
from downriver.lineage.traverse.neighbours import NodeType
from downriver.store import bulk
from downriver.store.columns import among
from downriver.store.lookup import ANY_ID, rows_of


class NodeSummary(msgspec.Struct, array_like=True, gc=False):
    """What a long list shows of a node. It is stored as an array, so keep the fields' order."""

    id: str
    type: NodeType
    namespace: str
    name: str
    owners: tuple[str, ...]
    health: Health


NodeSummaries = Mapping[str, NodeSummary]

_STORED = f"""
    SELECT coalesce(string_agg(CAST(card AS text), E'\\n'), '')
    FROM directory_cards WHERE id = {ANY_ID}"""
_decoder = msgspec.json.Decoder(NodeSummary)


def summaries_of(db: Connection, config: Config, ids: Set[str]) -> NodeSummaries:
    """Returns current summaries: from the directory, and from the graph where that is behind.

    The result is exact if the caller reads within one snapshot.
    """
    changed = outdated_ids(db, config)
    found = {} if changed is None else _stored(db, ids - changed if changed else ids)
    if len(found) < len(ids):
        found |= summaries_from_graph(db, config, ids - found.keys())
    return found


def summaries_from_graph(db: Connection, config: Config, ids: Set[str]) -> NodeSummaries:
    """Builds summaries from the graph alone."""
    datasets = datasets_by_id(db, ids)
    jobs = jobs_by_id(db, ids - datasets.keys())
    consumers = consumers_by_id(db, ids - datasets.keys() - jobs.keys())
    kinds: list[Mapping[str, Any]] = [datasets, jobs, consumers]
    owners, health = Owners(db, config).of_all(*kinds), health_of(db, ids)
    return {
        key: NodeSummary(key, node_type, namespace, name, owners[key], health[key])
        for node_type, subjects in zip(NodeType, kinds, strict=True)
        for key, namespace, name, *_ in subjects.values()
    }


def store_summaries(db: Connection, ids: Collection[str], current: Collection[NodeSummary]) -> None:
    """Stores the `current` summaries, and deletes those of the other `ids`."""
    if gone := set(ids) - {summary.id for summary in current}:
        db.execute(node_summaries.delete().where(among(node_summaries.c.id, gone)))
    bulk.upsert(db, node_summaries, [{"id": summary.id, "card": summary} for summary in current])


def store_summary_health(db: Connection, health: Mapping[str, Health]) -> None:
    stored = _stored(db, health).values()
    store_summaries(
        db, (), [msgspec.structs.replace(each, health=health[each.id]) for each in stored]
    )


def _stored(db: Connection, ids: Collection[str]) -> dict[str, NodeSummary]:
    rows = rows_of(db, _STORED, ids)
    return {summary.id: summary for (lines,) in rows for summary in _decoder.decode_lines(lines)}

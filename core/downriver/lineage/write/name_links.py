"""Links names by their form: spellings of one dataset, parts of a table, and wildcards' tables.

The links follow from the set of stored names, so the order in which those came does not matter.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import product

import networkx as nx
from sqlalchemy import ColumnElement, Connection, TextClause, or_, select, text

from downriver.lineage import bigquery_names
from downriver.lineage.attributes import EPOCH
from downriver.lineage.columns import ColumnMap
from downriver.lineage.documents import document_id, store_documents
from downriver.lineage.edges import Declaration, EdgeKey, EdgeOrigin, RunLineage, author_id
from downriver.lineage.names import DatasetName
from downriver.lineage.spellings import are_of_several_clusters, are_one_dataset, stored_lookalikes
from downriver.lineage.tables import IS_WILDCARD, datasets
from downriver.lineage.write.aliases import LinkOrigin, relink
from downriver.lineage.write.runs import add_declarations, store_lineages
from downriver.store import jsonb
from downriver.store.columns import among
from downriver.store.ids import stable_id

_SAME_COLUMNS = ColumnMap(passes_through=True)


def stored_names(
    db: Connection, *conditions: ColumnElement[bool] | TextClause
) -> list[DatasetName]:
    query = select(*(datasets.c[field] for field in DatasetName._fields)).where(*conditions)
    return [DatasetName(*row) for row in db.execute(query)]


def link_spellings(db: Connection, names: Iterable[DatasetName]) -> set[str]:
    """Makes these stored names and their other spellings aliases. Returns the ids that changed."""
    targets: dict[str, str | None] = {}
    for lookalikes in stored_lookalikes(db, names).values():
        if len(lookalikes) == 1:
            continue
        alike: nx.Graph[DatasetName] = nx.Graph()
        # A short name that could mean either of two clusters must not join them.
        is_ambiguous = are_of_several_clusters(lookalikes)
        pairs = (
            [(each, each) for each in lookalikes]
            if is_ambiguous
            else product(lookalikes, lookalikes)
        )
        alike.add_edges_from(pair for pair in pairs if are_one_dataset(*pair))
        for group in nx.connected_components(alike):
            plainest = min(group, key=lambda each: (len(each.name), each.name, each.namespace))
            targets |= {each.id: None if each == plainest else plainest.id for each in group}
    return relink(db, LinkOrigin.SPELLING, targets)


def link_bigquery_names(db: Connection, names: Iterable[DatasetName]) -> set[str]:
    """Links these stored names to their whole tables and wildcards. Returns the ids that changed.

    A partition becomes an alias of its table, and a shard of its wildcard once that is known. Any
    other table that a wildcard reads stays a dataset of its own, and gets an edge to the wildcard.
    """
    if not (new := [name for name in names if bigquery_names.is_in_bigquery(name)]):
        return set()
    parts = {name.id: whole.id for name in new if (whole := bigquery_names.undecorated(name))}
    read = []
    for wildcard, table in _wildcard_matches(db, new):
        if (own := bigquery_names.wildcard_of_shard(table)) and own.id == wildcard.id:
            parts[table.id] = wildcard.id
        else:
            read.append(EdgeKey(table.id, wildcard.id, EdgeOrigin.DECLARATION))
    return relink(db, LinkOrigin.PART, parts) | _declare(db, read)


def _wildcard_matches(
    db: Connection, new: Collection[DatasetName]
) -> set[tuple[DatasetName, DatasetName]]:
    """Returns each pair of a wildcard and a table that it reads, of which at least one is new."""
    in_bigquery = among(datasets.c.namespace_id, {name.namespace_id for name in new})
    wildcards = stored_names(db, in_bigquery, text(IS_WILDCARD))
    tables = set(new)
    if prefixes := [name.name[:-1] for name in new if bigquery_names.is_wildcard(name)]:
        matching = (datasets.c.name.startswith(each, autoescape=True) for each in prefixes)
        tables.update(stored_names(db, in_bigquery, or_(*matching)))
    by_schema = defaultdict(list)
    for wildcard in wildcards:
        by_schema[wildcard.name.rpartition(".")[0]].append(wildcard)
    return {
        (wildcard, table)
        for table in tables
        for wildcard in by_schema.get(table.name.rpartition(".")[0], ())
        if bigquery_names.reads(wildcard, table)
    }


def _declare(db: Connection, edges: Collection[EdgeKey]) -> set[str]:
    """Stores edges into wildcards, which hold at all times. Returns the datasets on them."""
    if not edges:
        return set()
    map_id = document_id(_SAME_COLUMNS)
    store_documents(db, {map_id: _SAME_COLUMNS})
    lineages, declarations = {}, []
    for edge in edges:
        lineage = RunLineage(((edge, map_id),), (edge.origin,))
        lineages[lineage_id := document_id(lineage)] = jsonb.encode(lineage)
        # An edge needs a job, so an id stands in for one. With an author each, the declarations do
        # not replace each other.
        job_id = stable_id("wildcard", edge.output_id or "")
        author = author_id(edge.origin, edge.input_id or "")
        declarations.append(Declaration(job_id, author, EPOCH, lineage_id))
    store_lineages(db, lineages)
    return add_declarations(db, declarations)

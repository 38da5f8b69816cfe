"""Turns what a statement reads into the column map of each edge."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

from downriver.lineage import columns as stored
from downriver.lineage.columns import INDIRECT, ColumnLink, ColumnMap
from downriver.lineage.edges import EdgeOrigin
from downriver.lineage.sql.relation import ColumnUse, Position, Relation, StarredTable, TableRef
from downriver.lineage.sql.schemas import ColumnsOf

# It gives the id of a table's dataset, or None if the table has none.
DatasetOf = Callable[[TableRef], str | None]

_ALWAYS = stored.Condition()


def column_maps(
    relation: Relation,
    columns_of: ColumnsOf,
    output_columns: Sequence[str] = (),
    dataset_of: DatasetOf = ".".join,
) -> dict[TableRef, ColumnMap]:
    """Returns a column map for each table that a relation reads.

    A column is spelled as its schema spells it, if the schema has it.
    """
    source_spelling = cache(lambda table: _spelling(columns_of(table) or ()))
    target_spelling, ids = _spelling(output_columns), _StoredForms(dataset_of)
    maps: dict[TableRef, list[ColumnMap]] = {table: [] for table in relation.tables}
    links: dict[tuple[TableRef, stored.Condition], list[ColumnLink]] = defaultdict(list)
    feeds = [(each.name, each.position, use) for each in relation.columns for use in each.uses]
    for target, position, use in [*feeds, *((None, None, use) for use in relation.rows)]:
        link = ColumnLink(
            source=source_spelling(use.table)(use.column),
            target=target_spelling(target),
            type=INDIRECT if target is None else use.type,
            subtype=use.subtype,
            origin=EdgeOrigin.SQL,
        )
        links[use.table, ids.condition(use, position)].append(link)
    for (table, condition), each in links.items():
        maps.setdefault(table, []).append(ColumnMap.under(condition, each))
    # Constants do not count, so that such a map keeps the id that release 0.1.0 gave it.
    is_alone = not feeds and [len(star.tables) for star in relation.stars] == [1]
    for starred in {each for star in relation.stars for each in star.tables}:
        is_plain = is_alone and starred == StarredTable(starred.table)
        star = ids.star(starred, relation)
        maps.setdefault(starred.table, []).append(
            ColumnMap(passes_through=True) if is_plain else ColumnMap(stars=(star,))
        )
    return {table: ColumnMap.merged(each) for table, each in maps.items()}


class _StoredForms:
    """Puts dataset ids in the place of table names. A table that has none gets an empty id."""

    def __init__(self, dataset_of: DatasetOf) -> None:
        self._id = cache(lambda table: dataset_of(table) or "")
        self._ids = cache(lambda tables: tuple(sorted(set(map(self._id, tables)))))

    def condition(self, use: ColumnUse, target: Position | None) -> stored.Condition:
        found_by, ambiguity = use.found_by, use.ambiguity
        if found_by is None and target is None and not any(ambiguity):
            return _ALWAYS
        return stored.Condition(
            peers=self._ids(ambiguity.peers),
            has_fallback=ambiguity.has_fallback,
            unless=tuple(sorted((self._id(table), name) for table, name in ambiguity.unless)),
            source_offset=found_by if isinstance(found_by, int) else None,
            source_star=self.star(found_by) if isinstance(found_by, StarredTable) else None,
            target=target and self._position(target),
        )

    def star(self, starred: StarredTable, result: Relation | None = None) -> stored.Star:
        peers: frozenset[TableRef] = frozenset()
        named: set[str] = set()
        if result:
            others = [star for star in result.stars if starred not in star.tables]
            peers = frozenset(each.table for star in others for each in star.tables)
            named = {column.name.casefold() for column in result.columns}
        return stored.Star(
            left_out=tuple(sorted(starred.left_out)),
            named_like=starred.named_like and self._position(starred.named_like),
            peers=self._ids(peers),
            beside=tuple(sorted(named)),
        )

    def _position(self, position: Position) -> stored.Position:
        skipped = tuple(sorted(position.skipped))
        return stored.Position(self._id(position.table), position.offset, skipped)


def _spelling(known: Sequence[str]) -> Callable[[str | None], str | None]:
    """Returns a function that gives a column's name the letter case that it has in `known`."""
    exact, folded = set(known), {each.casefold(): each for each in reversed(known)}
    return lambda name: name if name is None or name in exact else folded.get(name.casefold(), name)

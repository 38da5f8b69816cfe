"""Describes a query's result in terms of the columns of real tables."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from downriver.lineage.columns import DIRECT, INDIRECT
from downriver.lineage.sql.limits import spend

# A table's name as written, part by part. A file's URL is `(FILE, url)`.
TableRef = tuple[str, ...]
FILE = "://"

# Of two direct transformations in a row, the one later in this list describes both.
_STRENGTH = ("IDENTITY", "TRANSFORMATION", "AGGREGATION")


class Position(NamedTuple):
    """A place among a table's columns, which gives a name once the table's schema is known."""

    table: TableRef
    # A negative offset counts from the end. With None, no schema will tell the place.
    offset: int | None = 0
    # The case-folded names of the columns that are not counted.
    skipped: frozenset[str] = frozenset()


class StarredTable(NamedTuple):
    """A table whose columns pass through a `*`."""

    table: TableRef
    # Case-folded names, as in `* EXCEPT (...)`.
    left_out: frozenset[str] = frozenset()
    # The columns take the names of another table's, from this position on, as in a UNION.
    named_like: Position | None = None


class Ambiguity(NamedTuple):
    """What else a name may mean, where only the schemas can tell."""

    # The other tables that may have a column of this name.
    peers: frozenset[TableRef] = frozenset()
    # If no table has it, the name still has a meaning, such as an alias.
    has_fallback: bool = False
    # The use holds only if none of these columns exists.
    unless: frozenset[tuple[TableRef, str]] = frozenset()


class ColumnUse(NamedTuple):
    """A real table's column that something depends on, with OpenLineage's transformation type."""

    table: TableRef
    # None stands for any column.
    column: str | None
    type: str = DIRECT
    subtype: str = "IDENTITY"
    ambiguity: Ambiguity = Ambiguity()
    # If set, `column` is a guess. The real one has this offset, or passes the star as `column`.
    found_by: int | StarredTable | None = None

    def through(self, kind: str, subtype: str) -> "ColumnUse":
        """Returns this use as it is after one more transformation."""
        if kind != INDIRECT:
            if self.type == INDIRECT or subtype == "IDENTITY":
                return self
            subtype = max(self.subtype, subtype, key=_STRENGTH.index)
        return ColumnUse(self.table, self.column, kind, subtype, self.ambiguity, self.found_by)


Uses = Set[ColumnUse]


class Column(NamedTuple):
    """A column of a result that is known by name."""

    name: str
    uses: Uses
    # If set, the name is a guess, and the real one is that of the column at this position.
    position: Position | None = None


class Star(NamedTuple):
    """A run of columns that are not known by name. Behind a UNION, several tables feed it."""

    tables: tuple[StarredTable, ...]


@dataclass
class Relation:
    """The result of a query, or a table: its columns and rows, and what each depends on."""

    items: list[Column | Star] = field(default_factory=list)
    # What decides which rows there are: filters, joins, grouping.
    rows: set[ColumnUse] = field(default_factory=set)
    tables: set[TableRef] = field(default_factory=set)
    # False where a column's real place is somewhere within a star, as with `* REPLACE (...)`.
    in_order: bool = True
    # What any other column is made of, as with the fields of an unnested array.
    unnamed: Uses = frozenset()
    # These index the first `_indexed` items. They stay valid because items are only ever appended.
    _by_name: dict[str, list[Column]] = field(default_factory=dict, init=False, compare=False)
    _stars: list[Star] = field(default_factory=list, init=False, compare=False)
    _indexed: int = field(default=0, init=False, compare=False)

    @classmethod
    def of_table(cls, table: TableRef) -> "Relation":
        return cls([Star((StarredTable(table),))], tables={table})

    @classmethod
    def untraced(cls, tables: Iterable[TableRef]) -> "Relation":
        """Returns a relation in which anything may depend on any column of the tables."""
        anything = {ColumnUse(table, None, INDIRECT, "FILTER") for table in tables}
        return cls(rows=anything, tables={use.table for use in anything})

    @property
    def columns(self) -> list[Column]:
        return [item for item in self.items if isinstance(item, Column)]

    @property
    def stars(self) -> list[Star]:
        self._index()
        return self._stars

    @property
    def size(self) -> int:
        """The number of steps that it takes to copy the relation."""
        parts = (item.uses if isinstance(item, Column) else item.tables for item in self.items)
        return len(self.items) + len(self.rows) + sum(map(len, parts))

    def as_table(self) -> TableRef | None:
        """Returns the table, if the columns are all of one table's under their own names."""
        if len(self.items) != 1 or self.unnamed or not isinstance(star := self.items[0], Star):
            return None
        first, *others = star.tables
        return None if others or first.left_out or first.named_like else first.table

    def named(self, name: str) -> Uses | None:
        """Returns the uses of the columns with this name, or None if there is no such column."""
        self._index()
        found = [column.uses for column in self._by_name.get(name.casefold(), ())]
        spend(len(found) + sum(map(len, found)))
        return set().union(*found) if found else None

    def all_uses(self) -> set[ColumnUse]:
        """Returns the uses of all columns, including those behind a `*`."""
        spend(1 + self.size)
        return {use for item in self.items for use in uses_of(item)} | set(self.unnamed)

    def absorb_rows(self, *others: "Relation") -> None:
        """Makes this relation's rows depend on all that decides the others' rows."""
        for other in others:
            spend(len(other.rows) + len(other.tables))
            self.rows |= other.rows
            self.tables |= other.tables

    def restrict(self, uses: Uses, subtype: str) -> None:
        """Records that some columns decide which rows there are."""
        spend(len(uses))
        self.rows |= {use.through(INDIRECT, subtype) for use in uses}

    def with_items(self, items: Iterable[Column | Star]) -> "Relation":
        """Returns a relation with the same rows and other columns."""
        other = Relation(list(items), in_order=self.in_order, unnamed=self.unnamed)
        spend(len(other.items))
        other.absorb_rows(self)
        return other

    def _index(self) -> None:
        for item in self.items[self._indexed :]:
            if isinstance(item, Column):
                self._by_name.setdefault(item.name.casefold(), []).append(item)
            else:
                self._stars.append(item)
        self._indexed = len(self.items)


def uses_of(item: Column | Star) -> Uses:
    """Returns all that a column, or any column of a star, depends on."""
    if isinstance(item, Column):
        return item.uses
    return {ColumnUse(each.table, None) for each in item.tables}


def through(uses: Uses, kind: str, subtype: str) -> set[ColumnUse]:
    """Returns some uses as they are after one more transformation."""
    spend(len(uses))
    return {use.through(kind, subtype) for use in uses}


def without(items: Iterable[Column | Star], names: Set[str]) -> list[Column | Star]:
    """Returns the items less the columns with these case-folded names."""

    def reduced(each: StarredTable) -> StarredTable:
        like = each.named_like
        like = like and like._replace(skipped=like.skipped.union(names))
        return StarredTable(each.table, each.left_out.union(names), like)

    return [
        Star(tuple(map(reduced, item.tables))) if isinstance(item, Star) and names else item
        for item in items
        if isinstance(item, Star) or item.name.casefold() not in names
    ]

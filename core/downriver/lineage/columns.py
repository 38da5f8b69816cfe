"""Column lineage: how the columns of an edge's input feed those of its output."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import ClassVar, TypeVar

import msgspec
from msgspec import UNSET, UnsetType

from downriver.lineage.edges import EdgeOrigin
from downriver.store import jsonb
from downriver.store.ids import content_id

DIRECT = "DIRECT"
INDIRECT = "INDIRECT"
_DEEPEST_FIELD = 128
_MOST_CACHED_ENDS = 500
_Value = TypeVar("_Value")

# Some columns by name, or None for the whole dataset. None is also used where they are unknown.
Columns = frozenset[str] | None


# Stored data: a link is a JSON array in field order, inside a column map.
class ColumnLink(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One input column's effect on one output column."""

    # None stands for any column of the input.
    source: str | None
    # None stands for every row of the output, as with a filter or a join.
    target: str | None
    type: str = DIRECT
    subtype: str | None = None
    origin: EdgeOrigin = EdgeOrigin.EVENT

    is_guess: ClassVar[bool] = False


class GuessedLink(ColumnLink, frozen=True, array_like=True, gc=False):
    """A link that the known schemas neither confirm nor rule out. It is never stored."""

    is_guess: ClassVar[bool] = True


# Stored data: the names of the fields of this struct and the next three are JSON keys in a column
# map. They say what SQL leaves open, and `column_resolution` settles it. Names are case-folded.
class Position(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A place among a dataset's columns."""

    dataset_id: str
    # A negative offset counts from the end. With None, no schema will tell the place.
    offset: int | None = 0
    # The columns that are not counted, such as the fixed partitions of an INSERT.
    skipped: tuple[str, ...] = ()


class Star(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A `*` over the input that does more than pass every column on under its own name."""

    left_out: tuple[str, ...] = ()
    # The columns take the names of another dataset's, from this position on.
    named_like: Position | None = None
    # The datasets behind the other stars of the select list, and the columns that the list names.
    peers: tuple[str, ...] = ()
    beside: tuple[str, ...] = ()


class Condition(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """How some links depend on schemas."""

    # The other datasets that may have the source column in place of the input.
    peers: tuple[str, ...] = ()
    # If no dataset has the source column, its name still has a meaning, such as an alias.
    has_fallback: bool = False
    # The links hold only if none of these columns, each a dataset's id and a name, exists.
    unless: tuple[tuple[str, str], ...] = ()
    # If one of these is set, the link's source is a guess. The real one has this offset, or is the
    # column that passes the star under the source's name.
    source_offset: int | None = None
    source_star: Star | None = None
    # If set, the link's target is a guess, and the real one is at this position.
    target: Position | None = None


class ConditionalLinks(msgspec.Struct, frozen=True, gc=False):
    """The links of an edge that share a condition."""

    condition: Condition
    links: tuple[ColumnLink, ...]


# Stored data: the names of the fields are JSON keys in `documents`, and are hashed into its id.
class ColumnMap(msgspec.Struct, frozen=True, gc=False):
    """All column links of one edge."""

    links: tuple[ColumnLink, ...] = ()
    # `select *`: every column also passes under its own name.
    passes_through: bool = False
    # These are unset and not empty, so that a map without them keeps the id that it always had.
    conditional: tuple[ConditionalLinks, ...] | UnsetType = UNSET
    stars: tuple[Star, ...] | UnsetType = UNSET

    @classmethod
    def of(cls, links: Iterable[ColumnLink], passes_through: bool = False) -> "ColumnMap":
        """Returns a map with the links in a fixed order, so that equal maps have equal ids."""
        return cls(_in_fixed_order(links), passes_through)

    @classmethod
    def under(cls, condition: Condition, links: Iterable[ColumnLink]) -> "ColumnMap":
        """Returns a map of links that hold under a condition, which may be empty."""
        if condition == Condition():
            return cls.of(links)
        return cls(conditional=(ConditionalLinks(condition, _in_fixed_order(links)),))

    @classmethod
    def merged(cls, maps: Sequence["ColumnMap"]) -> "ColumnMap":
        """Returns a map with all that the given ones say."""
        if len(maps) == 1:
            return maps[0]
        return cls(
            _in_fixed_order(link for each in maps for link in each.links),
            any(each.passes_through for each in maps),
            _in_fixed_order(group for each in maps for group in each.conditional or ()) or UNSET,
            _in_fixed_order(star for each in maps for star in each.stars or ()) or UNSET,
        )

    def unconditional(self) -> "ColumnMap":
        """Returns the map with every guess taken for a fact."""
        guessed = (link for group in self.conditional or () for link in group.links)
        return self.of([*self.links, *guessed], self.passes_through or bool(self.stars))

    def links_from(self, columns: frozenset[str]) -> list[ColumnLink]:
        """Returns the links whose source overlaps one of these input columns."""
        hits = _overlap_cache(columns)
        return [link for link in self.links if hits[link.source]] + self._pass_through_links(
            columns
        )

    def links_to(self, columns: frozenset[str]) -> list[ColumnLink]:
        """Returns the links whose target overlaps one of these output columns."""
        hits = _overlap_cache(columns)
        return [link for link in self.links if hits[link.target]] + self._pass_through_links(
            columns
        )

    def _pass_through_links(self, columns: frozenset[str]) -> list[ColumnLink]:
        if not self.passes_through:
            return []
        return [
            ColumnLink(name, name, DIRECT, "IDENTITY", EdgeOrigin.SQL) for name in sorted(columns)
        ]


def _in_fixed_order(values: Iterable[_Value]) -> tuple[_Value, ...]:
    return tuple(sorted(set(values), key=msgspec.json.encode))


# This map says that the column lineage is unknown. With no map at all, an earlier run's would stay.
ANY_COLUMN = ColumnMap((ColumnLink(None, None, INDIRECT),))
ANY_COLUMN_ID = content_id(jsonb.encode(ANY_COLUMN))


def overlaps(column: str, others: Iterable[str]) -> bool:
    """Returns whether a column is one of the others, is nested in one, or contains one.

    Letter case is ignored, because producers disagree on it.
    """
    ours = column.casefold() + "."
    return any(
        ours.startswith(theirs := other.casefold() + ".") or theirs.startswith(ours)
        for other in others
    )


@lru_cache(maxsize=256)
def _overlap_cache(columns: frozenset[str]) -> "_OverlapCache":
    """Returns a shared cache, because a walk tests the same columns against thousands of edges."""
    return _OverlapCache(columns)


class _OverlapCache(dict[str | None, bool]):
    """Maps the end of a link to whether it overlaps some columns, computed on first use."""

    def __init__(self, columns: frozenset[str]) -> None:
        self._columns = columns

    def __missing__(self, end: str | None) -> bool:
        hit = end is None or overlaps(end, self._columns)
        if len(self) < _MOST_CACHED_ENDS:
            self[end] = hit
        return hit


def without_overlap(columns: Iterable[str], others: Iterable[str]) -> list[str]:
    """Returns the columns for which `overlaps` is false, without comparing every pair."""
    folded = {other.casefold() for other in others}
    structs = {struct for other in folded for struct in _with_structs(other)}
    return [
        column
        for column in columns
        if (ours := column.casefold()) not in structs and folded.isdisjoint(_with_structs(ours))
    ]


def _with_structs(column: str) -> Iterable[str]:
    """Returns a column with the structs that contain it: a, a.b and a.b.c for a.b.c."""
    return accumulate(column.split(".", _DEEPEST_FIELD), "{}.{}".format)


def top_level(columns: Sequence[str]) -> list[str]:
    """Returns a schema's columns without the fields that are nested in them."""
    names = set(columns)
    return [each for each in columns if "." not in each or each.partition(".")[0] not in names]


def as_columns(names: Iterable[str | None]) -> Columns:
    """Returns the names as a set, or None (the whole dataset) if any of them is None."""
    given = set(names)
    return None if None in given else frozenset(filter(None, given))


def union(first: Columns, second: Columns) -> Columns:
    """Returns the columns of both, which is the whole dataset if either is."""
    return None if first is None or second is None else first | second

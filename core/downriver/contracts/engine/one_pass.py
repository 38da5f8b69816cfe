"""Takes all the aggregates of a table in one pass, and isolates those that fail."""

from collections.abc import Sequence
from dataclasses import dataclass

from downriver.sources.warehouse import QueryError, QueryTimeoutError, Warehouse

# PostgreSQL allows 1,664 items in a select list.
_MOST_AGGREGATES = 800


@dataclass(frozen=True)
class Wanted:
    aggregate: str
    # The rows that it needs. The pass reads no others, so a warehouse can prune its partitions.
    filter: str | None = None
    # count(DISTINCT) turns off PostgreSQL's parallel scan, so these get a pass of their own.
    sorts: bool = False


Measured = dict[Wanted, object]


def measure_all(warehouse: Warehouse, source: str, wanted: Sequence[Wanted]) -> Measured:
    """Gives each aggregate its value, or the QueryError that it causes."""
    measured: Measured = {}
    for sorts in (False, True):
        alike = [each for each in dict.fromkeys(wanted) if each.sorts == sorts]
        for start in range(0, len(alike), _MOST_AGGREGATES):
            measured |= _measure(warehouse, source, alike[start : start + _MOST_AGGREGATES])
    return measured


def _measure(warehouse: Warehouse, source: str, wanted: list[Wanted]) -> Measured:
    measured = _halving(warehouse, source, wanted, halve=False)
    error = measured[wanted[0]]
    if not isinstance(error, QueryError) or isinstance(error, QueryTimeoutError):
        return measured
    # Most faults show without reading a row, and then the sound aggregates still share a pass.
    tried = _halving(warehouse, source, wanted, on_no_rows=True)
    broken: Measured = {each: got for each, got in tried.items() if isinstance(got, QueryError)}
    sound = [each for each in wanted if each not in broken]
    return broken | (_halving(warehouse, source, sound) if sound else {})


def _halving(
    warehouse: Warehouse,
    source: str,
    wanted: list[Wanted],
    *,
    halve: bool = True,
    on_no_rows: bool = False,
) -> Measured:
    try:
        rows = warehouse.query(_statement(source, wanted, on_no_rows))
        if len(rows) != 1 or len(rows[0]) != len(wanted):
            raise QueryError("The expression is not one aggregate.")
        return dict(zip(wanted, rows[0], strict=True))
    except QueryError as error:
        if not halve or len(wanted) == 1 or isinstance(error, QueryTimeoutError):
            return dict.fromkeys(wanted, error)
    middle = len(wanted) // 2
    first = _halving(warehouse, source, wanted[:middle], on_no_rows=on_no_rows)
    return first | _halving(warehouse, source, wanted[middle:], on_no_rows=on_no_rows)


def _statement(source: str, wanted: list[Wanted], on_no_rows: bool) -> str:
    filters = dict.fromkeys(each.filter for each in wanted)
    where = "" if None in filters else " WHERE " + " OR ".join(f"({each})" for each in filters)
    select = ", ".join(each.aggregate for each in wanted)
    return f"SELECT {select} FROM {source}{' WHERE 1 = 0' if on_no_rows else where}"

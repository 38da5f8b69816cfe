"""Finds the rows that differ. Each warehouse hashes its own; only unlike buckets are fetched."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from enum import StrEnum

from downriver.config.checks import Reconciliation
from downriver.contracts.engine.catalog import Catalog
from downriver.contracts.read.sla import table_ref
from downriver.contracts.reconcile.side import (
    Bucket,
    Row,
    Side,
    Texts,
    as_text,
    common_form,
    newer_than,
    type_of,
)
from downriver.contracts.threshold import as_number
from downriver.sources.warehouse import Warehouse

ROWS_AT_ONCE = 50_000
# Each fetch reads both tables again, so tables that differ all over are not followed to the end.
MOST_FETCHES = 40


class Mismatch(StrEnum):
    MISSING = "missing"
    EXTRA = "extra"
    DIFFERENT = "different"
    REPEATED = "repeated"


@dataclass(frozen=True)
class Difference:
    mismatch: Mismatch
    key: Texts
    # For each column that differs, the origin's value and the copy's.
    values: dict[str, tuple[str | None, str | None]] = field(default_factory=dict)


@dataclass
class Comparison:
    origin_rows: int
    copy_rows: int
    counts: Counter[Mismatch] = field(default_factory=Counter)
    # The first few; `counts` has all.
    differences: list[Difference] = field(default_factory=list)
    recent: int = 0
    # Buckets that differ and were not looked into. Where there are any, counts are lower bounds.
    unexamined: int = 0


def compare(
    spec: Reconciliation, origin: Warehouse, copy: Warehouse, now: datetime, keep: int = 0
) -> Comparison:
    """Memory holds the buckets, the rows of one fetch and `keep` differences."""
    theirs, ours, numeric = _sides(spec, origin, copy, now)
    their_buckets, our_buckets = theirs.buckets(), ours.buckets()
    found = Comparison(
        origin_rows=sum(bucket.rows for bucket in their_buckets.values()),
        copy_rows=sum(bucket.rows for bucket in our_buckets.values()),
    )
    sizes = {
        name: max(each.get(name, Bucket()).rows for each in (their_buckets, our_buckets))
        for name in sorted(their_buckets.keys() | our_buckets.keys())
        if their_buckets.get(name) != our_buckets.get(name)
    }
    fetches = list(_in_fetches(sizes))
    for buckets in fetches[:MOST_FETCHES]:
        for key, (originals, copies) in _by_key(theirs.rows_in(buckets), ours.rows_in(buckets)):
            if not (difference := _difference(spec, numeric, key, originals, copies)):
                continue
            if any(row.recent for row in originals + copies):
                found.recent += 1
                continue
            found.counts[difference.mismatch] += 1
            if len(found.differences) < keep:
                found.differences.append(difference)
    found.unexamined = sum(map(len, fetches[MOST_FETCHES:]))
    found.differences.sort(key=lambda each: [(len(part or ""), part or "") for part in each.key])
    return found


def _sides(
    spec: Reconciliation, origin: Warehouse, copy: Warehouse, now: datetime
) -> tuple[Side, Side, set[str]]:
    """Also gives the columns that hold numbers."""
    theirs = Catalog(origin, None).table(table_ref(spec.origin.table))
    ours = Catalog(copy, None).table(table_ref(spec.table))
    renamed = spec.origin.columns
    types = {
        name: (type_of(origin, theirs, renamed.get(name, name)), type_of(copy, ours, name))
        for name in (*spec.key, *spec.columns)
    }
    same_dialect = origin.dialect == copy.dialect
    forms = {name: common_form(*pair, same_dialect=same_dialect) for name, pair in types.items()}
    sides = []
    for warehouse, table, where, names in [
        (origin, theirs, spec.origin.where, renamed),
        (copy, ours, spec.where, {}),
    ]:
        texts = {n: as_text(warehouse, table, names.get(n, n), form) for n, form in forms.items()}
        is_recent = "1 = 0"
        if spec.time_column and spec.ignore_newer_than is not None:
            time_column = names.get(spec.time_column, spec.time_column)
            is_recent = newer_than(warehouse, table, time_column, now - spec.ignore_newer_than)
        key, values = [texts[n] for n in spec.key], [texts[n] for n in spec.columns]
        sides.append(Side(warehouse, table, where, key, values, is_recent))
    numeric = {n for n, pair in types.items() if any(t.is_logically("number") for t in pair)}
    return sides[0], sides[1], numeric


def _in_fetches(sizes: dict[str, int]) -> Iterator[list[str]]:
    fetch: list[str] = []
    rows = 0
    for bucket, size in sizes.items():
        if fetch and rows + size > ROWS_AT_ONCE:
            yield fetch
            fetch, rows = [], 0
        fetch.append(bucket)
        rows += size
    if fetch:
        yield fetch


def _by_key(*sides: Sequence[Row]) -> Iterator[tuple[Texts, tuple[list[Row], list[Row]]]]:
    rows: dict[Texts, tuple[list[Row], list[Row]]] = defaultdict(lambda: ([], []))
    for index, side in enumerate(sides):
        for row in side:
            rows[row.key][index].append(row)
    yield from rows.items()


def _difference(
    spec: Reconciliation, numeric: set[str], key: Texts, originals: list[Row], copies: list[Row]
) -> Difference | None:
    key = tuple(_plain(part, name in numeric) for name, part in zip(spec.key, key, strict=True))
    if not originals or not copies:
        return Difference(Mismatch.MISSING if originals else Mismatch.EXTRA, key)
    if len(originals) > 1 or len(copies) > 1:
        alike = Counter(row.values for row in originals) == Counter(row.values for row in copies)
        return None if alike else Difference(Mismatch.REPEATED, key)
    values = {
        name: (_plain(theirs, name in numeric), _plain(ours, name in numeric))
        for name, theirs, ours in zip(
            spec.columns, originals[0].values, copies[0].values, strict=True
        )
        if theirs != ours and not (name in numeric and _close(theirs, ours, spec.tolerance))
    }
    return Difference(Mismatch.DIFFERENT, key, values) if values else None


def _close(one: str | None, other: str | None, tolerance: Decimal) -> bool:
    first, second = as_number(one), as_number(other)
    return first is not None and second is not None and abs(first - second) <= tolerance


def _plain(text: str | None, is_number: bool) -> str | None:
    padded = is_number and text and "." in text and "e" not in text.lower()
    return text.rstrip("0").rstrip(".") if text and padded else text

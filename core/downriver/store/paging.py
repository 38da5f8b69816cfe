"""Keyset paging: a page costs the same wherever it lies in a list."""

import base64
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec
from sqlalchemy import ColumnElement, Connection, Row, Select, cast, literal, tuple_
from sqlalchemy.exc import DataError

from downriver.errors import DownriverError

Item = TypeVar("Item")
Other = TypeVar("Other")

_BAD_CURSOR = "cursor: not one that this list gave out"


@dataclass(frozen=True)
class Window:
    limit: int = 100
    cursor: str | None = None


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    next: str | None = None

    def map(self, convert: Callable[[Item], Other]) -> "Page[Other]":
        return Page([convert(item) for item in self.items], self.next)


def fetch_page(
    db: Connection,
    query: Select[Any],
    order: Sequence[ColumnElement[Any]],
    window: Window,
    *,
    descending: bool = False,
) -> Page[Row[Any]]:
    """`order` must be unique. Its values are appended to each row."""
    if window.cursor:
        values = _decode(window.cursor, len(order))
        last = tuple_(*(cast(literal(v), key.type) for v, key in zip(values, order, strict=True)))
        query = query.where(tuple_(*order) < last if descending else tuple_(*order) > last)
    query = query.add_columns(*(key.label(f"_key{n}") for n, key in enumerate(order)))
    query = query.order_by(*(key.desc() if descending else key for key in order))
    try:
        rows = list(db.execute(query.limit(window.limit + 1)))
    except DataError as error:
        if window.cursor:
            raise DownriverError(_BAD_CURSOR) from error
        raise
    if len(rows) <= window.limit:
        return Page(rows)
    return Page(rows[:-1], _encode([str(value) for value in rows[-2][-len(order) :]]))


def page_of_names(names: Iterable[str], window: Window) -> Page[str]:
    """For a short list that is already in memory."""
    last = _decode(window.cursor, 1)[0] if window.cursor else None
    rest = sorted(name for name in names if last is None or name > last)
    shown = rest[: window.limit]
    return Page(shown, _encode(shown[-1:]) if len(rest) > len(shown) else None)


def _encode(keys: list[str]) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(keys)).decode()


def _decode(cursor: str, length: int) -> list[str]:
    try:
        values = msgspec.json.decode(base64.urlsafe_b64decode(cursor), type=list[str])
    except ValueError as error:
        raise DownriverError(_BAD_CURSOR) from error
    if len(values) != length:
        raise DownriverError(_BAD_CURSOR)
    return values

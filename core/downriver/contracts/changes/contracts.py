"""Compares two versions of a contract. A change breaks if it withdraws a promise to readers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from downriver.contracts.changes.guarantees import guarantee_changes
from downriver.contracts.changes.model import Change
from downriver.contracts.check import Check
from downriver.contracts.export.sql import own_dialect
from downriver.contracts.model import Column, Contract, Table
from downriver.contracts.types import parse_type

_Element = TypeVar("_Element", Table, Column)

_WHERE = ("type", "host", "account", "project", "catalog", "database", "dataset", "schema")


def diff_contracts(old: Contract, new: Contract) -> list[Change]:
    changes = list(_of_contract(old, new))
    # What became of each table and column: its new name, or None.
    fates: dict[tuple[str, str | None], str | None] = {}
    for before, after in _paired(old.tables, new.tables):
        if before and after:
            changes += _of_table(before, after, own_dialect(new))
            for was, now in _paired(before.columns, after.columns):
                if was:
                    fates[before.ref.name, was.name] = now.name if now else None
        elif after:
            changes.append(Change(after.ref.name, None, "table added", False))
        if before:
            fates[before.ref.name, None] = after.ref.name if after else None
            if not after:
                changes.append(Change(before.ref.name, None, "table removed", True))
    surviving = [moved for check in old.checks if (moved := _moved(check, fates))]
    added = {(each.table, each.column) for each in changes if each.what.endswith(" added")}
    changes += [
        change
        for change in guarantee_changes(surviving, new.checks)
        if not {(change.table, change.column), (change.table, None)} & added
    ]
    return sorted(changes, key=lambda change: not change.breaking)


def is_major_bump(old: Contract, new: Contract) -> bool:
    before, after = (re.match(r"[vV]?(\d+)", each.version or "") for each in (old, new))
    return bool(before and after and int(after[1]) > int(before[1]))


def _of_contract(old: Contract, new: Contract) -> Iterator[Change]:
    if old.owners != new.owners:
        names = [", ".join(each.owners) or "nobody" for each in (old, new)]
        yield Change(None, None, f"owner changed from {names[0]} to {names[1]}", False)
    servers = {server.name: server for server in new.servers}
    for before in old.servers:
        if not (after := servers.pop(before.name, None)):
            yield Change(None, None, f"server {before.name} removed", True)
            continue
        for key in _WHERE:
            was, now = before.settings.get(key), after.settings.get(key)
            if was and was != now:
                yield Change(None, None, f"server {before.name}: {key} {was} is now {now}", True)
    for name in servers:
        yield Change(None, None, f"new server {name}", False)


def _of_table(before: Table, after: Table, dialect: str) -> Iterator[Change]:
    table = before.ref.name
    if before.ref != after.ref:
        yield Change(table, None, f"table renamed to {after.ref}", True)
    yield from _of_columns(table, "", before.columns, after.columns, dialect)


def _of_columns(
    table: str, parent: str, old: Sequence[Column], new: Sequence[Column], dialect: str
) -> Iterator[Change]:
    for before, after in _paired(old, new):
        if before and after:
            yield from _of_column(table, parent + before.name, before, after, dialect)
        elif before:
            yield Change(table, parent + before.name, "column removed", True)
        elif after:
            yield Change(table, parent + after.name, "column added", False)


def _of_column(
    table: str, name: str, before: Column, after: Column, dialect: str
) -> Iterator[Change]:
    if before.name != after.name:
        yield Change(table, name, f"column renamed to {after.name}", True)
    if retyped := _retyped(before, after, dialect):
        yield Change(table, name, *retyped)
    if before.description != after.description:
        yield Change(table, name, "description changed", False)
    # A top-level column's guarantees are checks, and are compared as such.
    if "." in name and before.required and not after.required:
        yield Change(table, name, "no longer required", True)
    inner = [(*each.properties, *filter(None, [each.items])) for each in (before, after)]
    yield from _of_columns(table, f"{name}.", inner[0], inner[1], dialect)


def _retyped(before: Column, after: Column, dialect: str) -> tuple[str, bool] | None:
    if before.physical_type and after.physical_type:
        old, new = (
            parse_type(each, dialect) for each in (before.physical_type, after.physical_type)
        )
        if old != new:
            verb = "widened" if new.widens(old) else "changed"
            what = f"type {verb} from {before.physical_type} to {after.physical_type}"
            return what, verb == "changed"
    if before.logical_type and after.logical_type and before.logical_type != after.logical_type:
        what = f"type changed from {before.logical_type} to {after.logical_type}"
        return what, not (before.physical_type and after.physical_type)
    was, now = (
        before.physical_type or before.logical_type,
        after.physical_type or after.logical_type,
    )
    if was and not now:
        return f"type {was} is no longer declared", True
    if bool(before.physical_type) != bool(after.physical_type) and was and now:
        physical = parse_type(before.physical_type or now, dialect)
        logical = now if before.physical_type else was
        return f"type declared as {now}, not {was}", not physical.is_logically(logical)
    if before.zoned is not None and before.zoned != after.zoned:
        return "time zone changed", True
    return None


def _paired(
    old: Sequence[_Element], new: Sequence[_Element]
) -> Iterator[tuple[_Element | None, _Element | None]]:
    """By physical name, and failing that by identity, which tells a rename from a new element."""

    def name(element: _Element) -> str:
        return element.ref.name if isinstance(element, Table) else element.name

    by_name = {name(each): each for each in new}
    same = {name(each): by_name.pop(name(each), None) for each in old}
    by_identity = {each.identity: each for each in by_name.values()}
    for before in old:
        yield before, same[name(before)] or by_identity.pop(before.identity, None)
    yield from ((None, after) for after in by_identity.values())


def _moved(check: Check, fates: dict[tuple[str, str | None], str | None]) -> Check | None:
    """The check under the new names, unless what it is about is gone."""
    if not check.table:
        return check
    table = check.table.name
    names = [fates.get((table, None), table), *(fates.get((table, c), c) for c in check.columns)]
    name, *columns = kept = [each for each in names if each] or [""]
    if kept != names:
        return None
    return replace(check, table=replace(check.table, name=name), columns=tuple(columns))

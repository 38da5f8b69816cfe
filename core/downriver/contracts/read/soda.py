"""Reads SodaCL, version 3."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from downriver.contracts.check import Check
from downriver.contracts.measures import TablePatterns, TableRef
from downriver.contracts.model import Contract, Format
from downriver.contracts.read.node import Node, Target
from downriver.contracts.read.soda_checks import Scope, soda_checks
from downriver.contracts.read.soda_syntax import table_named, unquoted

_HEADER = re.compile(
    r"(?P<section>checks for|filter|configurations for) +(?P<table>.+?) *(?:\[(?P<filter>.+)\])?"
)
_FOR_EACH = re.compile(r"for each (?:dataset|table) +(\S+)")
_PATTERN = re.compile(r"(?:(include|exclude) +)?(.+)")
_NOT_RUN = (
    "for each column",
    "discover ",
    "profile columns",
    "sample ",
    "automated monitoring",
    "reconciliation ",
)


def is_soda(root: Node) -> bool:
    keys = [key for key, _ in root.entries()]
    return any(key == "checks" or _HEADER.fullmatch(key) or _FOR_EACH.match(key) for key in keys)


def read_soda(root: Node, given: frozenset[str]) -> Contract:
    """The file's own variables yield to those named in `given`."""
    for name, _ in root["variables"].entries():
        if name not in given:
            value = root["variables"][name].prose() or ""
            root = replace(root, variables={**root.variables, name: value})
    checks = [check for key, node in root.entries() for check in _section(key, node, root)]
    return Contract(path=root.file.path, format=Format.SODA, checks=tuple(checks))


def _section(key: str, node: Node, root: Node) -> Iterator[Check]:
    if header := _HEADER.fullmatch(node.expand(key)):
        if header["section"] == "checks for":
            table = table_named(header["table"])
            yield from _checks(node, Target(table), _scope(root, node, table, header["filter"]))
    elif key == "checks":
        yield from _checks(node, Target(None), Scope())
    elif each := _FOR_EACH.fullmatch(key):
        yield from _for_each(node, each[1])
    elif key.startswith(_NOT_RUN):
        yield Target(None).skipped(node, key, "This section of SodaCL is not run.")
    elif key != "variables":
        raise node.error(f"unknown section {key!r}")


def _checks(node: Node, target: Target, scope: Scope) -> Iterator[Check]:
    for item in node.items():
        line = next(iter(item.value), "") if isinstance(item.value, dict) else item.value
        yield from target.guarded(item, str(line), partial(soda_checks, scope=scope))


def _scope(root: Node, node: Node, table: TableRef, filter_name: str | None) -> Scope:
    sections = {
        (header["section"], header["filter"]): section
        for key, section in root.entries()
        if (header := _HEADER.fullmatch(section.expand(key)))
        and str(table_named(header["table"])).lower() == str(table).lower()
    }
    if filter_name and ("filter", filter_name) not in sections:
        raise node.error(f"there is no section 'filter {table} [{filter_name}]'")
    return Scope(
        filter_name=filter_name,
        filter=sections["filter", filter_name]["where"] if filter_name else None,
        configurations=sections.get(("configurations for", None)),
    )


def _for_each(node: Node, alias: str) -> Iterator[Check]:
    globs: dict[str, list[str]] = {"include": [], "exclude": []}
    for item in (node["datasets"] or node["tables"]).items():
        if pattern := _PATTERN.fullmatch(item.text()):
            globs[pattern[1] or "include"].append(unquoted(pattern[2]).replace("%", "*"))
    each = TablePatterns(tuple(globs["include"]), tuple(globs["exclude"]))
    # The alias is a variable that stands for each table, as the engine's placeholder does.
    node = replace(node, variables={**node.variables, alias: "{table}"})
    for check in _checks(node["checks"], Target(TableRef(alias)), Scope()):
        yield replace(check, table=None, each=each)

"""Lists of datasets and jobs by name, filtered by the directory."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, Select, select, union_all

from downriver.config.model import Config
from downriver.directory import terms
from downriver.directory.entries import entries_of
from downriver.directory.groups import Group, health_counts, renamed_or_moved
from downriver.directory.tables import members, names
from downriver.findings.model import Health, Kind
from downriver.findings.queries import subjects_with
from downriver.lineage.datasets import Dataset, datasets_matching
from downriver.lineage.jobs import Job, jobs_matching
from downriver.lineage.neighbours import NodeType
from downriver.store.columns import among
from downriver.store.paging import Page, Window, by_name, fetch_page

_AT_ONCE = 2000


@dataclass(frozen=True, kw_only=True)
class Filter:
    namespace: str | None = None
    name: str | None = None
    search: str | None = None
    team: str | None = None
    # Any of these.
    health: Collection[Health] = ()
    kinds: Collection[Kind] = ()


def find_datasets(db: Connection, window: Window, wanted: Filter) -> Page[Dataset]:
    query = datasets_matching(db, wanted.namespace, wanted.name, wanted.search)
    return _page(db, NodeType.DATASET, query, wanted, window).map(lambda r: Dataset._make(r[:-2]))


def find_jobs(db: Connection, window: Window, wanted: Filter, parent_id: str | None) -> Page[Job]:
    query = jobs_matching(wanted.namespace, wanted.name, wanted.search, parent_id)
    return _page(db, NodeType.JOB, query, wanted, window).map(lambda row: Job._make(row[:-2]))


def first_members(
    db: Connection, config: Config, groups: Sequence[Group], limit: int
) -> dict[Group, tuple[list[str], int]]:
    """Each group's first ids by name, and its size. What just changed is read from the graph."""
    changed = list(db.scalars(renamed_or_moved().distinct()))
    current: dict[Group, list[tuple[str, str]]] = {group: [] for group in groups}
    for start in range(0, len(changed), _AT_ONCE):
        for entry in entries_of(db, config, changed[start : start + _AT_ONCE]):
            for group in current.keys() & entry.groups:
                current[group].append((entry.name, entry.id))
    found = {}
    is_outdated = among(members.c.id, changed)
    for group, fresh in current.items():
        order = (members.c.sort_name, members.c.id)
        query = select(*order).filter_by(group_id=group.id)
        stored = db.execute(query.where(~is_outdated).order_by(*order).limit(limit)).all()
        first = sorted([*stored, *fresh]) if fresh else stored
        outdated = len(db.execute(query.where(is_outdated)).all())
        size = sum(health_counts(db, group).values()) - outdated + len(fresh)
        found[group] = [key for _, key in first[:limit]], size
    return found


def _page(
    db: Connection,
    node_type: NodeType,
    query: Select[*tuple[Any, ...]],
    wanted: Filter,
    window: Window,
) -> Page[Row[Any]]:
    key = query.selected_columns.id
    order = by_name(query.selected_columns.name, key)
    if wanted.team is not None or wanted.health:
        group = Group.of(node_type, wanted.team)
        query = query.join(members, members.c.id == key).where(members.c.group_id == group.id)
        order = [members.c.sort_name, members.c.id]
    if wanted.health:
        query = query.where(members.c.health.in_(sorted(set(wanted.health))))
    if wanted.kinds:
        query = query.where(key.in_(subjects_with(wanted.kinds)))
    if trigrams := terms.trigrams(node_type, [terms.fold(wanted.search or "")]):
        # What the directory has yet to see may match too.
        indexed = select(names.c.id).where(names.c.trigrams.contains(trigrams))
        query = query.where(key.in_(union_all(indexed, renamed_or_moved())))
    return fetch_page(db, query, order, window)

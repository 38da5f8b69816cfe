"""Finds what has left a dbt manifest or a SQL import, by comparing it with the one before.

An inventory is the full list of what one of those defines. It follows an earlier one that has its
id. It also follows one of its scope that has mostly the same jobs, because a folder may be
checked out elsewhere, and a project's largest schema may change.
"""

from collections.abc import Mapping, Set
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from downriver.lineage.retirement.stored import Retirement, retirement_times
from downriver.lineage.retirement.tables import inventories, inventory_members
from downriver.store import bulk
from downriver.store.columns import among


class Inventory(NamedTuple):
    """The jobs, tables and consumers that one manifest or import defines."""

    id: str
    at: datetime
    job_namespace_id: str
    job_ids: Set[str]
    # It follows only inventories of the same scope, such as one dbt project's production.
    scope_id: str | None = None
    other_ids: Set[str] = frozenset()
    # What it does not define and still uses, such as a model that has become a source.
    used_ids: Set[str] = frozenset()
    # What it would define if that still existed, although no earlier inventory has listed it.
    missing_ids: Set[str] = frozenset()


# Stored data: the values are in `inventory_members`.
class _Role(StrEnum):
    """Why an inventory lists something."""

    JOB = "job"
    OTHER = "other"
    USED = "used"


def take_inventory(db: Connection, new: Inventory) -> list[Retirement]:
    """Stores an inventory, and returns a retirement for each thing that the newest one lacks."""
    roles = dict.fromkeys(new.used_ids, _Role.USED) | dict.fromkeys(new.other_ids, _Role.OTHER)
    roles |= dict.fromkeys(new.job_ids, _Role.JOB)
    earlier = _followed_by(db, new)
    listed = db.execute(
        select(inventory_members).where(among(inventory_members.c.inventory_id, earlier))
    ).all()
    newest_at = max(earlier.values(), default=new.at)
    if newest_at > new.at:
        # It has arrived after its successor, or a rebuild is reading it again.
        gone = {*new.job_ids, *new.other_ids} - {row.subject_id for row in listed}
        gone -= {key for key, times in retirement_times(db, gone).items() if times[-1] > new.at}
        return [Retirement(key, newest_at, new.job_namespace_id) for key in gone]

    db.execute(inventories.delete().where(among(inventories.c.id, earlier)))
    bulk.insert(db, inventories, [{"id": new.id, "scope_id": new.scope_id, "at": new.at}])
    if earlier.keys() != {new.id} or roles != {row.subject_id: row.role for row in listed}:
        _replace_members(db, earlier.keys(), new.id, roles)
    defined = {row.subject_id for row in listed if row.role != _Role.USED}
    gone = (defined | new.missing_ids) - roles.keys()
    return [Retirement(key, new.at, new.job_namespace_id) for key in gone]


def _replace_members(
    db: Connection, old_ids: Set[str], new_id: str, roles: Mapping[str, _Role]
) -> None:
    db.execute(inventory_members.delete().where(among(inventory_members.c.inventory_id, old_ids)))
    rows = [
        {"inventory_id": new_id, "subject_id": key, "role": role.value}
        for key, role in roles.items()
    ]
    bulk.insert(db, inventory_members, rows)


def _followed_by(db: Connection, new: Inventory) -> dict[str, datetime]:
    """Returns the stored inventories that a new one follows, each with its time."""
    shared = _count_jobs(db, among(inventory_members.c.subject_id, new.job_ids))
    sizes = _count_jobs(db, among(inventory_members.c.inventory_id, shared))
    # Two folders may both have a `load.sql`, so a small one must not pass for a large one.
    alike = [
        key
        for key, count in shared.items()
        if 2 * count >= sizes[key] and 2 * count > min(sizes[key], len(new.job_ids))
    ]
    of_scope = select(inventories).filter_by(scope_id=new.scope_id)
    rows = db.execute(of_scope.where(among(inventories.c.id, [new.id, *alike])))
    return {row.id: row.at for row in rows}


def _count_jobs(db: Connection, condition: ColumnElement[bool]) -> dict[str, int]:
    """Counts for each inventory its jobs that meet a condition."""
    key = inventory_members.c.inventory_id
    query = select(key, func.count()).where(condition, inventory_members.c.role == _Role.JOB.value)
    return dict(db.execute(query.group_by(key)).all())

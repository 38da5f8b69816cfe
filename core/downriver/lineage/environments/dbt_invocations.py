"""Stores dbt's invocations, and works out which of them were outside production."""

from collections.abc import Collection, Mapping

import msgspec
from sqlalchemy import ColumnElement, Connection, select

from downriver.config.environments import PRODUCTION
from downriver.lineage.environments.dbt_schemas import DbtSchema, schemas_by_id
from downriver.lineage.environments.tables import dbt_invocations
from downriver.store import bulk
from downriver.store.columns import among


class Invocation(msgspec.Struct):
    """A row of `dbt_invocations`, where the fields are explained."""

    id: str
    project_id: str
    first_event_id: int
    last_event_id: int
    schema_ids: list[str] = []
    outside_schema_id: str | None = None


def by_id(db: Connection, ids: Collection[str]) -> dict[str, Invocation]:
    return {each.id: each for each in _where(db, among(dbt_invocations.c.id, ids))} if ids else {}


def store(
    db: Connection, invocations: Collection[Invocation], schemas: Mapping[str, DbtSchema]
) -> None:
    """Stores invocations, after deciding from their schemas whether they are in production."""
    for invocation in invocations:
        invocation.outside_schema_id = _outside_schema_id(invocation, schemas)
    bulk.upsert(db, dbt_invocations, invocations)


def follow_schemas(db: Connection, relabelled: Collection[str]) -> list[Invocation]:
    """Updates the invocations of relabelled schemas. Returns those that this has moved."""
    if not relabelled:
        return []
    found = _where(db, dbt_invocations.c.schema_ids.overlap(list(relabelled)))
    before = {each.id: each.outside_schema_id for each in found}
    store(db, found, schemas_by_id(db, {key for each in found for key in each.schema_ids}))
    return [each for each in found if each.outside_schema_id != before[each.id]]


def newest_in_production(db: Connection, project_id: str, count: int) -> list[Invocation]:
    """Returns the invocations of a project that were the last to arrive from production."""
    query = select(dbt_invocations).filter_by(project_id=project_id, outside_schema_id=None)
    rows = db.execute(query.order_by(dbt_invocations.c.last_event_id.desc()).limit(count))
    return [Invocation(*row) for row in rows]


def _where(db: Connection, condition: ColumnElement[bool]) -> list[Invocation]:
    return [Invocation(*row) for row in db.execute(select(dbt_invocations).where(condition))]


def _outside_schema_id(invocation: Invocation, schemas: Mapping[str, DbtSchema]) -> str | None:
    """Returns the schema that stands for an invocation outside production, or else None.

    It is outside if its target is, or if all the schemas that it built into are.
    """
    own = [schemas[key] for key in invocation.schema_ids]
    outside = [each for each in own if each.environment != PRODUCTION]
    has_outside_target = any(not each.name for each in outside)
    built_in_production = any(each.name and each.environment == PRODUCTION for each in own)
    if not outside or (built_in_production and not has_outside_target):
        return None
    # A choice that still holds stays, because another would move the invocation's runs.
    if invocation.outside_schema_id in {each.id for each in outside}:
        return invocation.outside_schema_id
    return min(outside, key=lambda each: (not each.name, each.name)).id

"""Stores the warehouse schemas that dbt builds into, and works out the environment of each.

The first of these decides: downriver.yml; the dbt targets that built into the schema; whether it
repeats the models that its project's target `prod` builds.
"""

from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, select, text

from downriver.config.environments import PRODUCTION
from downriver.lineage.environments.rules import ConfiguredEnvironments
from downriver.lineage.environments.tables import dbt_schemas, dbt_targets
from downriver.lineage.names import parse_namespace
from downriver.store import bulk
from downriver.store.columns import among
from downriver.store.ids import stable_id

PRODUCTION_TARGETS = ("prod", "production")
# The environment of a copy of production's models, as long as its target's name is unknown.
_UNNAMED_TARGET = "dev"


class DbtTarget(NamedTuple):
    """One target of one dbt project."""

    project: str
    name: str

    @property
    def id(self) -> str:
        return stable_id("dbt target", *self)

    @property
    def is_named_production(self) -> bool:
        return self.name.lower() in PRODUCTION_TARGETS


class DbtSchema(msgspec.Struct):
    """A row of `dbt_schemas`, where the fields are explained."""

    id: str
    main_id: str
    job_namespace: str
    namespace: str
    name: str
    target_ids: list[str] = []
    environment: str = PRODUCTION
    is_copy: bool = False


@lru_cache(maxsize=256)
def project_id(name: str) -> str:
    """Returns the id of a dbt project, whose name is empty if unknown."""
    return stable_id(name)


@lru_cache(maxsize=4096)
def schema_id(job_namespace: str, namespace: str, name: str) -> str:
    """Returns the id of a schema, such as `shop.analytics`. Stored data depends on it."""
    spaces = parse_namespace(job_namespace).id, parse_namespace(namespace).id
    return stable_id("dbt schema", *spaces, name.lower())


def schemas_where(db: Connection, *conditions: ColumnElement[bool]) -> dict[str, DbtSchema]:
    """Returns the stored schemas that meet the conditions, by id, in the order first seen."""
    query = select(*(dbt_schemas.c[field] for field in DbtSchema.__struct_fields__))
    rows = db.execute(query.where(*conditions).order_by(dbt_schemas.c.seniority))
    return {row.id: DbtSchema(*row) for row in rows}


def schemas_by_id(db: Connection, ids: Collection[str]) -> dict[str, DbtSchema]:
    return schemas_where(db, among(dbt_schemas.c.id, ids)) if ids else {}


def add_targets(db: Connection, targets: Collection[DbtTarget]) -> set[str]:
    """Stores targets, and returns the ids of the schemas whose environment that may change."""
    if not targets:
        return set()
    stored = select(dbt_targets.c.id).where(among(dbt_targets.c.id, [t.id for t in targets]))
    known = set(db.scalars(stored))
    new = [target for target in targets if target.id not in known]
    bulk.insert(db, dbt_targets, [{"id": target.id, **target._asdict()} for target in new])
    projects = {target.project for target in new if target.is_named_production}
    ids = [each.id for each in _targets(db, projects=projects).values()] if projects else []
    return set(schemas_where(db, dbt_schemas.c.target_ids.overlap(ids))) if ids else set()


def target_environments(
    db: Connection, configured: ConfiguredEnvironments, target_ids: Collection[str]
) -> dict[str, str]:
    """Returns the environment of each target, and of the other targets of their projects."""
    targets = _targets(db, ids=target_ids)
    with_production = {each.project for each in targets.values() if each.is_named_production}

    def by_name(target: DbtTarget) -> str:
        # Many projects have only a target named `dev`, and it is their production.
        is_other = target.project in with_production and not target.is_named_production
        return target.name if is_other else PRODUCTION

    return {key: configured.of_dbt_target(t.name) or by_name(t) for key, t in targets.items()}


def production_targets(db: Connection, target_ids: Collection[str]) -> set[str]:
    """Returns those of the targets that are named `prod` or `production`."""
    targets = _targets(db, ids=target_ids) if target_ids else {}
    return {key for key in target_ids if targets[key].is_named_production}


def relabel_schemas(
    db: Connection, configured: ConfiguredEnvironments, ids: Collection[str]
) -> set[str]:
    """Works out the environment of schemas again. Returns the ids of those where it changed."""
    schemas = schemas_by_id(db, ids)
    if not schemas:
        return set()
    by_target = target_environments(
        db, configured, {key for each in schemas.values() for key in each.target_ids}
    )
    stated = {key: _stated_environment(s, configured, by_target) for key, s in schemas.items()}
    before = {key: schema.environment for key, schema in schemas.items()}
    for key, schema in schemas.items():
        schema.environment = stated[key] or PRODUCTION
    bulk.upsert(db, dbt_schemas, schemas.values())

    all_targets = (DbtTarget(row.project, row.name) for row in db.execute(select(dbt_targets)))
    named = {target.id for target in all_targets if target.is_named_production}
    unnamed = [key for key, schema in schemas.items() if named.isdisjoint(schema.target_ids)]
    of_prod = schemas_where(db, dbt_schemas.c.target_ids.overlap(list(named)))
    # A schema with the very name of production's may be that one, with its host spelled otherwise.
    like_prod = _copies(
        db, unnamed, "other.id = ANY(CAST(:ids AS uuid[])) AND other.name <> own.name", of_prod
    )
    like_older = _copies(db, set(unnamed) - like_prod, "other.seniority < own.seniority")
    for key, schema in schemas.items():
        if key in like_prod and stated[key] is None:
            schema.environment = _UNNAMED_TARGET
        schema.is_copy = key in like_prod or key in like_older
    bulk.upsert(db, dbt_schemas, schemas.values())
    return {key for key, schema in schemas.items() if schema.environment != before[key]}


def untargeted_schemas(db: Connection) -> set[str]:
    """Returns the ids of the schemas that count as production only because nothing says else."""
    query = select(dbt_schemas.c.id).filter_by(environment=PRODUCTION, target_ids=[])
    return set(db.scalars(query))


def _stated_environment(
    schema: DbtSchema, configured: ConfiguredEnvironments, by_target: Mapping[str, str]
) -> str | None:
    """Returns the environment that the configuration or its targets give a schema, if any."""
    # A glob fits `shop.pr_7.*` if it fits every table of that schema.
    by_name = schema.name and configured.of_dataset(schema.namespace, f"{schema.name}.*")
    by_targets = main_environment(by_target[key] for key in schema.target_ids)
    return by_name or configured.of_job_namespace(schema.job_namespace) or by_targets


def main_environment(environments: Iterable[str]) -> str | None:
    """Returns production if it is among some environments, and otherwise the first by name."""
    return min(environments, key=lambda name: (name != PRODUCTION, name), default=None)


def _targets(
    db: Connection, *, ids: Collection[str] = (), projects: Collection[str] = ()
) -> dict[str, DbtTarget]:
    """Returns all targets of some projects, which may be given by one of their targets."""
    of_ids = select(dbt_targets.c.project).where(among(dbt_targets.c.id, ids))
    wanted = among(dbt_targets.c.project, projects) | dbt_targets.c.project.in_(of_ids)
    rows = db.execute(select(dbt_targets).where(wanted))
    return {row.id: DbtTarget(row.project, row.name) for row in rows}


def _copies(
    db: Connection, own_ids: Collection[str], which: str, ids: Collection[str] = ()
) -> set[str]:
    """Returns the schemas with at least half of their nodes in their project's production too.

    `which` is an SQL condition on the production schemas that count, and `ids` is its parameter.
    There may be several, as a developer often builds in one schema what production spreads out.
    A test that production lacks counts neither way, because artifacts give tests no jobs.
    """
    if not own_ids:
        return set()
    query = f"""
        SELECT own.id FROM dbt_schemas own
        JOIN dbt_jobs node ON node.schema_id = own.id AND node.is_comparable
        LEFT JOIN LATERAL (
            SELECT same.job_id
            -- The offset keeps the planner from going through every other schema for each node.
            FROM (SELECT * FROM dbt_jobs WHERE node_id = node.node_id OFFSET 0) same
            JOIN dbt_schemas other ON other.id = same.schema_id
            WHERE other.environment = :production AND {which}
                AND (same.project_id = node.project_id
                    OR :unknown IN (same.project_id, node.project_id))
                AND (SELECT retired_at FROM jobs WHERE id = same.job_id) IS NULL
            LIMIT 1) original ON true
        WHERE own.id = ANY(CAST(:own_ids AS uuid[]))
        GROUP BY own.id
        HAVING count(original.job_id) >= greatest(
            1, count(*) FILTER (WHERE original.job_id IS NULL AND NOT node.is_test))"""
    lists = {"own_ids": list(own_ids), "ids": list(ids)}
    values = {"production": PRODUCTION, "unknown": project_id(""), **lists}
    return set(db.scalars(text(query), values))

"""Gives a dbt node one job for each schema that it is built in.

The first schema to build a node keeps the job id that is made of the node's name alone, unless that
schema is a copy of another. A job in production never changes its id. Some of an invocation's work
has no schema of its own: the invocation's run, its tests of sources, and snapshots that all targets
share. Outside production, that work is filed under one of the invocation's schemas.
"""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, select

from downriver.config.environments import PRODUCTION
from downriver.lineage.environments import dbt_invocations, dbt_schemas
from downriver.lineage.environments.dbt_invocations import Invocation
from downriver.lineage.environments.dbt_schemas import DbtSchema, DbtTarget, schema_id
from downriver.lineage.environments.tables import dbt_jobs
from downriver.lineage.environments.tables import dbt_schemas as schemas_table
from downriver.lineage.graph_rules import stored_rules
from downriver.lineage.names import parse_namespace
from downriver.store.columns import among
from downriver.store.ids import stable_id


class DbtCommand(NamedTuple):
    """What an event says of the dbt invocation that it comes from."""

    job_namespace: str
    invocation_id: str | None = None
    project: str = ""
    # Only artifacts name the target, and the project's target for production if it has one.
    target: str | None = None
    production_target: str | None = None

    @property
    def project_id(self) -> str:
        return dbt_schemas.project_id(self.project)


class DbtNode(NamedTuple):
    """One piece of an invocation's work, and where it was done."""

    command: DbtCommand
    # The id of its job, as made of its name alone. None for what is no job, such as a catalog.
    id: str | None = None
    # The warehouse's namespace, which is empty if unknown, and the database and schema in it.
    namespace: str = ""
    schema: str | None = None
    # The schema is the target's own, as a model's is. A snapshot's may be shared by all targets.
    shows_target: bool = False
    # The node has this same `id` wherever it is built.
    is_comparable: bool = False
    is_test: bool = False


class DbtJob(msgspec.Struct):
    """A row of `dbt_jobs`, where the fields are explained."""

    node_id: str
    schema_id: str
    job_id: str
    project_id: str
    is_comparable: bool
    is_test: bool


class DbtBuilds:
    """What is known of the schemas, invocations and jobs of some nodes."""

    def __init__(self, db: Connection, nodes: Collection[DbtNode]) -> None:
        self._db, self._nodes = db, nodes
        self._rules = stored_rules(db)
        ids = {invocation_key(node.command) for node in nodes if node.command.invocation_id}
        self._invocations = dbt_invocations.by_id(db, ids)
        self._load_schemas()
        node_ids = {node.id for node in nodes if node.id}
        here = among(dbt_jobs.c.node_id, node_ids) & among(dbt_jobs.c.schema_id, self._schemas)
        # Both halves have an index, so the jobs of past pull requests are not read.
        rows = db.execute(select(dbt_jobs).where(here | among(dbt_jobs.c.job_id, node_ids)))
        self._jobs = {(row.node_id, row.schema_id): DbtJob(*row) for row in rows}

    def job_id(self, node: DbtNode) -> str | None:
        """Returns the id of the job that did a node's work."""
        schema = self._filed_under(node)
        if node.id is None or schema is None:
            return node.id
        job = self._jobs.get((node.id, schema.id))
        return job.job_id if job else qualified_id(node.id, schema.id)

    def is_outside_production(self, node: DbtNode) -> bool:
        schema = self._filed_under(node)
        environment = schema.environment if schema else self._namespace_environment(node.command)
        return environment not in (None, PRODUCTION)

    def is_copy(self, node: DbtNode) -> bool:
        """Says whether a node's work was done outside production, or in a copy of a schema."""
        schema = self._own_schema(node)
        return (schema is not None and schema.is_copy) or self.is_outside_production(node)

    def has_table_outside_production(self, node: DbtNode, namespace: str, table: str) -> bool:
        """Says whether a table that a node's event names is known not to be production's."""
        if configured := self._rules.configured.of_dataset(namespace, table):
            return configured != PRODUCTION
        invocation = self._invocation(node)
        schemas = [self._schemas[key] for key in invocation.schema_ids] if invocation else []
        return any(
            each.environment != PRODUCTION and table.lower().startswith(f"{each.name}.")
            for each in filter(None, [self._own_schema(node), *schemas])
        )

    def filed_schema_id(self, node: DbtNode) -> str | None:
        """Returns the id of the schema under which a node's job is filed, if there is one."""
        schema = self._filed_under(node)
        return schema.id if schema else None

    def _load_schemas(self) -> None:
        """Loads the schemas of the nodes' names and of their invocations, with their main ones."""
        names = {node.schema.lower() for node in self._nodes if node.schema}
        ids = {key for each in self._invocations.values() for key in each.schema_ids}
        ids |= {target_schema(node.command).id for node in self._nodes if node.command.target}
        wanted = among(schemas_table.c.name, names) | among(schemas_table.c.id, ids)
        self._schemas = dbt_schemas.schemas_where(self._db, wanted)

    def _invocation(self, node: DbtNode) -> Invocation | None:
        has_id = node.command.invocation_id is not None
        return self._invocations.get(invocation_key(node.command)) if has_id else None

    def _own_schema(self, node: DbtNode) -> DbtSchema | None:
        if node.schema is None:
            return None
        if not node.namespace and (invocation := self._invocation(node)):
            # The rest of its invocation shows which warehouse is meant.
            for key in invocation.schema_ids:
                if self._schemas[key].name == node.schema.lower():
                    return self._schemas[key]
        spelled = schema_id(node.command.job_namespace, node.namespace, node.schema)
        return self._schemas[known.main_id] if (known := self._schemas.get(spelled)) else None

    def _filed_under(self, node: DbtNode) -> DbtSchema | None:
        own, invocation = self._own_schema(node), self._invocation(node)
        if own and own.environment != PRODUCTION:
            return own
        outside_id = invocation.outside_schema_id if invocation else None
        # Jobs in a namespace of their own are apart from production's already.
        if outside_id and not self._namespace_environment(node.command):
            return self._schemas.get(outside_id, own)
        return own

    def _namespace_environment(self, command: DbtCommand) -> str | None:
        environment = self._rules.configured.of_job_namespace(command.job_namespace)
        return None if environment == PRODUCTION else environment


def jobs_of_schemas(db: Connection, schema_ids: Collection[str]) -> list[DbtJob]:
    query = select(dbt_jobs).where(among(dbt_jobs.c.schema_id, schema_ids))
    return [DbtJob(*row) for row in db.execute(query)] if schema_ids else []


@lru_cache(maxsize=4096)
def invocation_key(command: DbtCommand) -> str:
    """Returns the id of a command's row in `dbt_invocations`."""
    job_namespace = parse_namespace(command.job_namespace).id
    return stable_id("dbt invocation", job_namespace, command.invocation_id or "")


def target_schema(command: DbtCommand) -> DbtSchema:
    """Returns a schema without a name, which stands for a target that has no schema of its own."""
    target = DbtTarget(command.project, command.target or "")
    key = schema_id(command.job_namespace, "", target.id)
    return DbtSchema(key, key, command.job_namespace, "", "", [target.id])


def qualified_id(node_id: str, schema: str) -> str:
    """Returns the id of a node's job in a schema that does not have the node's plain id."""
    return stable_id("dbt job", node_id, schema)

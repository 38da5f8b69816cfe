"""Records the targets, schemas, invocations and jobs that new events of dbt show."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from sqlalchemy import Connection

from downriver.config.environments import PRODUCTION
from downriver.lineage.environments import dbt_invocations, dbt_schemas
from downriver.lineage.environments.dbt_builds import (
    DbtBuilds,
    DbtCommand,
    DbtJob,
    DbtNode,
    invocation_key,
    qualified_id,
    target_schema,
)
from downriver.lineage.environments.dbt_invocations import Invocation
from downriver.lineage.environments.dbt_schemas import DbtSchema, DbtTarget, schema_id
from downriver.lineage.environments.tables import dbt_jobs
from downriver.lineage.environments.tables import dbt_schemas as schemas_table
from downriver.lineage.graph_rules import stored_rules
from downriver.lineage.names import dataset_name, parse_namespace
from downriver.store import bulk, locks


@dataclass
class BuildChanges:
    """What new knowledge changes about events that are in the graph already."""

    # The invocations that have left production, or come back to it.
    invocations: list[Invocation] = field(default_factory=list)
    # The ids that production's jobs took from others, each with the other job's new id.
    taken_job_ids: dict[str, str] = field(default_factory=dict)
    # The schemas that have another environment now.
    schema_ids: set[str] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.invocations or self.taken_job_ids or self.schema_ids)


class DbtRecorder(DbtBuilds):
    """Adds to what is known of dbt's builds, from the nodes of one batch of events."""

    def __init__(self, db: Connection, nodes: Collection[DbtNode]) -> None:
        locks.hold(db, locks.Lock.DBT_BUILDS)
        super().__init__(db, nodes)

    def record(self, event_ids: Mapping[DbtCommand, Collection[int]]) -> BuildChanges:
        """Stores what the nodes add, given the ids of each command's events."""
        before = {key: each.outside_schema_id for key, each in self._invocations.items()}
        known_jobs = set(self._jobs)
        touched = self._record_schemas(event_ids)
        touched |= self._add_jobs((n, self._own_schema(n)) for n in self._nodes if n.is_comparable)
        # With each manifest, since the jobs that a schema is a copy of may have been retired.
        manifests = (self._own_schema(n) for n in self._nodes if n.id is None and n.shows_target)
        touched |= {schema.id for schema in manifests if schema}
        changed = dbt_schemas.relabel_schemas(self._db, self._rules.configured, touched)
        if touched:
            self._load_schemas()
        dbt_invocations.store(self._db, self._invocations.values(), self._schemas)
        moved = [
            each
            for key, each in self._invocations.items()
            if before.get(key, each.outside_schema_id) != each.outside_schema_id
        ]
        moved += dbt_invocations.follow_schemas(self._db, changed)
        self._add_jobs((node, self._filed_under(node)) for node in self._nodes)
        taken = self._claim_plain_ids(self._jobs.keys() - known_jobs)
        return BuildChanges(moved, taken, changed)

    def _record_schemas(self, event_ids: Mapping[DbtCommand, Collection[int]]) -> set[str]:
        """Stores new targets and schemas. Returns the schemas whose environment may change."""
        targets = {
            DbtTarget(command.project, name)
            for command in event_ids
            for name in (command.target, command.production_target)
            if name
        }
        touched = dbt_schemas.add_targets(self._db, targets)
        before = {key: list(each.target_ids) for key, each in self._schemas.items()}
        for command, ids in event_ids.items():
            self._note_command(command, ids)
        # A node that does not name its warehouse comes last, so that it finds its schema.
        for node in sorted(self._nodes, key=lambda node: not node.namespace):
            if node.schema is not None:
                self._note_schema(node, node.schema.lower())
        self._share_production_targets()
        changed = [s for key, s in self._schemas.items() if s.target_ids != before.get(key)]
        bulk.upsert(self._db, schemas_table, changed)
        if any(each.target_ids and each.environment == PRODUCTION for each in changed):
            touched |= dbt_schemas.untargeted_schemas(self._db)
        return touched | {each.id for each in changed}

    def _note_command(self, command: DbtCommand, event_ids: Collection[int]) -> None:
        if command.invocation_id is None:
            return
        key, first, last = invocation_key(command), min(event_ids), max(event_ids)
        invocation = self._invocations.setdefault(
            key, Invocation(key, command.project_id, first, last)
        )
        invocation.first_event_id = min(first, invocation.first_event_id)
        invocation.last_event_id = max(last, invocation.last_event_id)
        if command.target:
            stand_in = target_schema(command)
            self._schemas.setdefault(stand_in.id, stand_in)
            _add(invocation.schema_ids, stand_in.id)

    def _note_schema(self, node: DbtNode, name: str) -> None:
        command, invocation = node.command, self._invocation(node)
        key = schema_id(command.job_namespace, node.namespace, name)
        if key not in self._schemas:
            namespace = self._main_namespace(node.namespace)
            new = DbtSchema(key, key, command.job_namespace, namespace, name)
            new.main_id = self._main_id(new, invocation)
            self._schemas[key] = new
        schema = self._own_schema(node) or self._schemas[key]
        if invocation and node.shows_target:
            _add(invocation.schema_ids, schema.id)
        target = DbtTarget(command.project, command.target or "")
        if target.name and (node.shows_target or target.is_named_production):
            _add(schema.target_ids, target.id)

    def _main_id(self, new: DbtSchema, invocation: Invocation | None) -> str:
        """Returns the id of a known schema that a new one is another spelling of, or else its own.

        dbt-ol and the upload of the same invocation may spell the warehouse's host differently.
        """
        alike = [
            each
            for each in self._schemas.values()
            if each.name == new.name and _is_same(each.job_namespace, new.job_namespace)
        ]
        built_in = [self._schemas[key] for key in invocation.schema_ids] if invocation else []
        spellings = {each.namespace for each in built_in if each.namespace}
        of_invocation = [each for each in alike if each.namespace in spellings]
        # A schema of an unknown warehouse is not what makes two known ones the same.
        located = [each for each in alike if each.namespace]
        same_warehouse = [
            each
            for each in located or alike
            if not (each.namespace and new.namespace)
            or _is_same(self._main_namespace(each.namespace), new.namespace)
        ]
        return next((each.main_id for each in (*of_invocation, *same_warehouse)), new.id)

    def _main_namespace(self, namespace: str) -> str:
        aliased = self._rules.target(dataset_name(namespace, ""))
        return aliased.namespace if aliased else parse_namespace(namespace).shown

    def _share_production_targets(self) -> None:
        """Gives the target `prod` to a schema that was built together with one of that target.

        Otherwise a new production schema that dbt-ol reports could be taken for a dev copy.
        """
        for invocation in self._invocations.values():
            schemas = [self._schemas[key] for key in invocation.schema_ids]
            if all(each.name for each in schemas) and not all(s.target_ids for s in schemas):
                targets = {key for each in schemas for key in each.target_ids}
                named = sorted(dbt_schemas.production_targets(self._db, targets))
                for schema in schemas:
                    schema.target_ids = schema.target_ids or list(named)

    def _add_jobs(self, filed: Iterable[tuple[DbtNode, DbtSchema | None]]) -> set[str]:
        """Stores each node's job, if it is new or of another project. Returns its schema's id."""
        changed = {}
        for node, schema in filed:
            if not (node.id and schema):
                continue
            key, command = (node.id, schema.id), node.command
            if key not in self._jobs:
                is_comparable = node.is_comparable and schema is self._own_schema(node)
                changed[key] = self._jobs[key] = DbtJob(
                    *key, qualified_id(*key), command.project_id, is_comparable, node.is_test
                )
            elif command.project and command.project_id != self._jobs[key].project_id:
                self._jobs[key].project_id = command.project_id
                changed[key] = self._jobs[key]
        bulk.upsert(self._db, dbt_jobs, changed.values())
        return {schema for _, schema in changed}

    def _claim_plain_ids(self, new: Collection[tuple[str, str]]) -> dict[str, str]:
        """Gives new jobs the ids that are made of their names alone, where they may have them.

        Returns the ids that were taken from jobs outside production, each with that job's new id.
        """
        own = {(node.id, s.id) for node in self._nodes if (s := self._own_schema(node))}
        candidates = [self._jobs[key] for key in own.intersection(new)]
        if not candidates:
            return {}
        holders = {job.node_id: job for job in self._jobs.values() if job.job_id == job.node_id}
        others = {job.schema_id for job in holders.values()} - self._schemas.keys()
        schemas = self._schemas | dbt_schemas.schemas_by_id(self._db, others)
        outside = {key for key, each in schemas.items() if each.environment != PRODUCTION}
        rank = {key: (key in outside, place) for place, key in enumerate(schemas)}
        taken, changed = {}, []
        for job in sorted(candidates, key=lambda job: rank[job.schema_id]):
            holder = holders.get(job.node_id)
            # A job whose name has its schema in it has no rival for its id.
            if job.is_comparable and schemas[job.schema_id].is_copy:
                continue
            if holder and (job.schema_id in outside or holder.schema_id not in outside):
                continue
            if holder:
                taken[job.node_id] = holder.job_id = qualified_id(job.node_id, holder.schema_id)
                changed.append(holder)
            job.job_id, holders[job.node_id] = job.node_id, job
            changed.append(job)
        bulk.upsert(self._db, dbt_jobs, changed)
        return taken


def relabel_all_builds(db: Connection) -> BuildChanges:
    """Works out every schema's and invocation's environment again, under a new configuration."""
    locks.hold(db, locks.Lock.DBT_BUILDS)
    configured = stored_rules(db).configured
    changed = dbt_schemas.relabel_schemas(db, configured, dbt_schemas.schemas_where(db))
    return BuildChanges(dbt_invocations.follow_schemas(db, changed), {}, changed)


def _is_same(namespace: str, other: str) -> bool:
    return parse_namespace(namespace).id == parse_namespace(other).id


def _add(ids: list[str], key: str) -> None:
    if key not in ids:
        ids.append(key)

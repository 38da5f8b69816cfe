"""Handles the events of dbt-ol, in its default mode and with --consume-structured-logs."""

from typing import ClassVar

import msgspec

from downriver.ingest.extract import facets
from downriver.ingest.extract.event import DatasetRef, Event
from downriver.ingest.extract.facets import Facet
from downriver.ingest.extract.producers.dbt_nodes import InvocationFacet, NodeFacet, node_of
from downriver.ingest.extract.producers.generic import Producer
from downriver.ingest.extract.run import RunUnion
from downriver.ingest.extract.updates import Updates
from downriver.lineage.attributes import Key
from downriver.lineage.names import dataset_name, job_id
from downriver.lineage.runs.model import Reprocessing, RunState
from downriver.lineage.schemas import Field
from downriver.store.ids import stable_id

_BUILT = ("MODEL", "SEED", "SNAPSHOT")


class _Incremental(msgspec.Struct):
    """The settings of an incremental model. Its `full_refresh` overrides the command line's."""

    full_refresh: bool | None = None


class _ModelConfig(msgspec.Struct):
    """A model's materialization and group."""

    materialized: str | None = None
    group: str | None = None
    incremental: _Incremental | None = None


class _Model(Facet, frozen=True):
    """The facet that holds a model's configuration."""

    key = "dbt_model"
    config: _ModelConfig | None = None


class Exposure(msgspec.Struct):
    """A dbt exposure, such as a dashboard, as an event lists it."""

    unique_id: str
    name: str
    type: str | None = None
    url: str | None = None


class ExposuresFacet(Facet, frozen=True):
    """The exposures that read a model."""

    key = "dbt_exposures"
    exposures: list[Exposure] | None = None


def node_run_id(invocation_id: str, unique_id: str) -> str:
    """Returns the id of the run that the dbt importer makes for one node in one invocation."""
    return stable_id("dbt run", invocation_id, unique_id)


def is_full_refresh(flag: bool | None, materialized: str | None, setting: bool | None) -> bool:
    """Says whether a node is built from scratch although it usually is not.

    `flag` is the command's --full-refresh, and `setting` the node's own `full_refresh`.
    """
    always_whole = materialized in ("table", "view", "seed", "snapshot")
    return bool(flag) and setting is None and not always_whole


def exposure_id(unique_id: str) -> str:
    """Returns the id of an exposure's consumer."""
    return stable_id("exposure", unique_id)


def add_exposure(exposure: Exposure, event: Event, namespace: str, updates: Updates) -> str:
    """Records an exposure as a consumer, and returns the consumer's id."""
    consumer = exposure_id(exposure.unique_id)
    updates.consumers.set(consumer, Key.NAMESPACE, namespace, event.at)
    updates.consumers.set(consumer, Key.NAME, exposure.name, event.at)
    updates.consumers.set(consumer, Key.TYPE, exposure.type or "dashboard", event.at)
    updates.consumers.set(consumer, Key.URL, exposure.url, event.at)
    return consumer


class Dbt(Producer):
    """Gives each dbt node one job, tells skipped nodes from failed ones, and reads exposures."""

    stored_name = "Dbt"
    url_parts: ClassVar[tuple[str, ...]] = ("/integration/dbt",)
    integration = "dbt"

    # Schemas come from dbt's catalog, which has all of a table's columns.
    whole_input_schemas = True
    # The catalog is that of an earlier build, and without one the YAML lists only some columns.
    schemas_fit_sql = False

    def normalize(self, event: Event) -> Event | None:
        kind = _job_type(event.job_facets)
        # An SQL job is a single statement of a node, and has no datasets.
        if kind == "SQL":
            return None
        node = NodeFacet.read(event.job_facets)
        # A test's output is an audit table that is never created.
        if kind == "TEST":
            event.outputs = []
        if kind in _BUILT and node and node.unique_id and event.job:
            # `run`, `build`, structured logs and the artifacts each name a node's job differently,
            # so the job's id is made of the node's unique id. The projector adds its schema.
            event.job.id = job_id(event.job.namespace, node.unique_id)
            # A failed model is sent without its output.
            if not event.outputs and event.inputs and node.alias:
                table = ".".join(filter(None, [node.database, node.schema, node.alias]))
                name = dataset_name(event.inputs[0].name.namespace, table)
                event.outputs = [DatasetRef(name, event.at, {}, {})]
        event.dbt_node = node_of(event)
        return event

    def collect_updates(self, event: Event, updates: Updates) -> None:
        node = NodeFacet.read(event.job_facets)
        if event.job and node and _job_type(event.job_facets) in _BUILT:
            updates.add_job_name(event.job.id, node.unique_id)
        self._collect_outputs(event, updates)

    def collect_dataset_updates(self, ref: DatasetRef, updates: Updates) -> None:
        if config := _config(ref):
            ephemeral = config.materialized == "ephemeral"
            updates.datasets.set(ref.name.id, Key.EPHEMERAL, ephemeral, ref.at)
            updates.datasets.set(
                ref.name.id, Key.GROUP, [config.group] if config.group else [], ref.at
            )

    def _collect_outputs(self, event: Event, updates: Updates) -> None:
        """Gives the job its outputs' owners, and records each output's tags and exposures."""
        tags = facets.Tags.read(event.run_facets)
        own_tags = [tag for tag in (tags and tags.tags) or () if tag.source == "DBT"]
        for output in event.outputs:
            ownership = facets.OwnershipFacet.read(output.facets)
            if event.job and ownership and ownership.names():
                updates.jobs.set(event.job.id, Key.OWNERS, ownership.names(), event.at)
            if own_tags:
                updates.datasets.set(
                    output.name.id, Key.TAGS, [tag.plain() for tag in own_tags], event.at
                )
            exposures = ExposuresFacet.read(output.facets)
            # Only the default mode's last event, the one with column lineage, lists exposures.
            if event.job and (exposures or facets.ColumnLineage.key in output.facets):
                consumers = [
                    add_exposure(exposure, event, event.job.namespace, updates)
                    for exposure in (exposures and exposures.exposures) or ()
                ]
                updates.datasets.set(output.name.id, Key.CONSUMERS, sorted(consumers), event.at)

    def columns(self, schema: facets.Schema) -> tuple[list[Field], bool]:
        """Prefers typed columns. Untyped ones come from the YAML, which lists only some."""
        columns, _ = super().columns(schema)
        typed = [column for column in columns if column.type]
        return typed or columns, bool(typed)

    def assertions(self, event: Event, ref: DatasetRef) -> list[facets.AssertionResult]:
        # dbt-ol repeats results on START. A skipped test says `success: false`, either on ABORT or
        # without an `actual` value. Old versions, which send no severity, never send `actual`.
        if event.type in ("START", "ABORT", "OTHER"):
            return []
        return [
            msgspec.structs.replace(each, column=_unquoted(each.column))
            for each in super().assertions(event, ref)
            if each.success or each.actual is not None or not (each.severity and each.name)
        ]

    def state(self, run: RunUnion) -> RunState:
        kind = _job_type(run.job_facets)
        skipped = run.state is RunState.ABORTED or (not run.end and run.defining.type == "OTHER")
        if kind in (*_BUILT, "TEST") and skipped:
            return RunState.SKIPPED
        if kind == "TEST" and run.end and run.state is RunState.FAILED:
            return RunState.FAILED if self._really_failed(run, run.end) else RunState.SKIPPED
        return run.state

    def fallback_run_id(self, event: Event) -> str | None:
        node, invocation = NodeFacet.read(event.job_facets), InvocationFacet.read(event.run_facets)
        if node and invocation and _job_type(event.job_facets) in _BUILT:
            return node_run_id(invocation.invocation_id, node.unique_id)
        return None

    def reprocessing(self, run: RunUnion) -> Reprocessing | None:
        if not (invocation := InvocationFacet.read(run.run_facets)) or not invocation.full_refresh:
            return None
        configs = (_config(ref) for output in run.outputs.values() for ref in output.refs)
        config = next(filter(None, configs), _ModelConfig())
        setting = config.incremental.full_refresh if config.incremental else None
        refreshed = is_full_refresh(invocation.full_refresh, config.materialized, setting)
        return Reprocessing.FULL_REFRESH if refreshed else None

    def inlined_inputs(self, run: RunUnion) -> set[str]:
        configs = {key: _config(each.refs[-1]) for key, each in run.inputs.items()}
        return {
            key for key, config in configs.items() if config and config.materialized == "ephemeral"
        }

    def may_be_dataset(self, name: str) -> bool:
        """Rejects unqualified names, which in dbt's SQL are common table expressions."""
        return "." in name

    def _really_failed(self, run: RunUnion, end: Event) -> bool:
        """Returns whether a test run that says FAIL has failed, and was not just skipped."""
        tests = facets.Tests.read(run.run_facets)
        return (
            any(not a.success for ref in end.inputs for a in self.assertions(end, ref))
            or any(
                t.status == "fail" and t.actual is not None for t in (tests and tests.tests) or ()
            )
            or facets.ErrorMessage.key in run.run_facets
        )


def _job_type(job_facets: facets.Facets) -> str | None:
    facet = facets.JobType.read(job_facets)
    return facet.job_type if facet else None


def _config(ref: DatasetRef) -> _ModelConfig | None:
    model = _Model.read(ref.facets)
    return model.config if model else None


def _unquoted(column: str | None) -> str | None:
    quoted = column and len(column) > 2 and column[0] + column[-1] in ('""', "``", "[]")
    return column[1:-1] if column and quoted else column

"""The routes for jobs, their runs and their code changes."""

from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields, validate

from downriver.directory.listing import find_jobs
from downriver.finding_kinds import Kind
from downriver.findings.model import Health
from downriver.lineage.datasets import get_dataset
from downriver.lineage.edges import EdgeOrigin
from downriver.lineage.jobs import get_job
from downriver.lineage.runs.model import DatasetRole, RunState, child_runs, get_run, runs_of_job
from downriver.views.jobs import (
    code_changes,
    dataset_runs,
    job_page,
    job_summaries,
    run_page,
    run_summaries,
)
from downriver_server.context import config, reading
from downriver_server.schemas import (
    NameQuery,
    NameSchema,
    PageQuery,
    TagSchema,
    Time,
    choice,
    choices,
    count,
    last_seen_field,
    list_filter,
    many,
    one,
    page,
    page_schema,
    page_window,
    status_field,
    text,
    texts,
)

blueprint = Blueprint("jobs", __name__, description="Jobs and their runs.")

_ROLES = (DatasetRole.INPUT.value, DatasetRole.OUTPUT.value)


class JobsQuery(NameQuery):
    """The filters of the list of jobs."""

    parent_id = fields.String(load_default=None)


class JobQuery(Schema):
    """The time at which to show a job's edges."""

    at = Time(
        load_default=None, metadata={"description": "Use the edges as they were at this time."}
    )


class BriefRunSchema(Schema):
    """A run's state and times."""

    id = text()
    run_id = text("The runId, as it was sent.")
    job_id = text()
    parent_id = text(nullable=True)
    state = choice(RunState)
    started_at = Time(required=True, allow_none=True)
    ended_at = Time(required=True, allow_none=True)
    nominal_at = Time(required=True, allow_none=True)
    error = text(nullable=True)


class JobSchema(NameSchema):
    """A job with its owners, health and last run."""

    environment = text()
    owners = texts()
    status = status_field()
    health = choice(Health)
    kinds = choices(Kind)
    last_run = one(BriefRunSchema, nullable=True)
    parent_id = text(nullable=True)
    integration = text(nullable=True)
    type = text(nullable=True)


class EdgeSchema(Schema):
    """An edge from one of a job's inputs to one of its outputs."""

    input_id = text(nullable=True)
    output_id = text(nullable=True)
    origin = choice(EdgeOrigin)
    valid_from = Time(required=True)
    last_seen_at = last_seen_field()


class JobDetailSchema(JobSchema):
    """A job with its datasets, edges, dependencies on other jobs, tags and facets."""

    retired_at = Time(required=True, allow_none=True)
    inputs = many(NameSchema)
    outputs = many(NameSchema)
    edges = many(EdgeSchema)
    waits_for = many(NameSchema)
    holds_up = many(NameSchema)
    sql_problems = texts("The statements of its newest SQL that were not fully understood.")
    description = text(nullable=True)
    tags = many(TagSchema)
    facets = fields.Dict(required=True)


class RunSchema(BriefRunSchema):
    """A run with its job and the number of its child runs that failed."""

    job = one(NameSchema, nullable=True)
    failed_children = count()


class DatasetRunsQuery(PageQuery):
    """Whether to list the runs that read a dataset or those that wrote it."""

    role = fields.String(load_default=None, validate=validate.OneOf(_ROLES))


class DatasetRunSchema(RunSchema):
    """A run that read or wrote a dataset, with the rows and bytes that it reported."""

    role = choice(_ROLES)
    rows = count(nullable=True)
    bytes = count(nullable=True)


class CodeChangeSchema(Schema):
    """A change in a job's code between two runs."""

    at = Time(required=True)
    run_id = text("The first run of the new code.")
    previous_run_id = text()
    diff = text("A unified diff. Null once retention has removed the code.", nullable=True)


class RunDatasetSchema(NameSchema):
    """A dataset that a run read or wrote."""

    rows = fields.Integer(required=True, allow_none=True)
    bytes = fields.Integer(required=True, allow_none=True)
    change = text("The lifecycleStateChange that the run reported.", nullable=True)
    facets = fields.Dict(
        required=True, metadata={"description": "The dataset's input or output facets."}
    )


class RunDetailSchema(RunSchema):
    """A run with its inputs, outputs and facets."""

    inputs = many(RunDatasetSchema)
    outputs = many(RunDatasetSchema)
    facets = fields.Dict(required=True)
    job_facets = fields.Dict(required=True)


_Runs = page_schema(RunSchema)


@blueprint.get("/jobs")
@blueprint.arguments(JobsQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(JobSchema))
def get_jobs(query: dict[str, Any]) -> dict[str, Any]:
    """List the jobs that are not retired."""
    with reading() as db:
        parent_id = query["parent_id"] and get_job(db, query["parent_id"]).id
        found = find_jobs(db, page_window(query), list_filter(query), parent_id)
        return page(job_summaries(db, config(), found.items), found)


@blueprint.get("/jobs/<job_id>")
@blueprint.arguments(JobQuery, location="query")
@blueprint.response(HTTPStatus.OK, JobDetailSchema)
def get_one_job(query: dict[str, Any], job_id: str) -> dict[str, Any]:
    """Get one job, with its edges, the jobs that it waits for and those that wait for it."""
    with reading() as db:
        return job_page(db, config(), job_id, query["at"])


@blueprint.get("/jobs/<job_id>/runs")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, _Runs)
def get_runs(query: dict[str, Any], job_id: str) -> dict[str, Any]:
    """List a job's runs, newest first."""
    with reading() as db:
        found = runs_of_job(db, get_job(db, job_id).id, page_window(query))
        return page(run_summaries(db, found.items), found)


@blueprint.get("/runs/<run_id>")
@blueprint.response(HTTPStatus.OK, RunDetailSchema)
def get_one_run(run_id: str) -> dict[str, Any]:
    """Get one run, with what it read and wrote, and its facets."""
    with reading() as db:
        return run_page(db, run_id.lower())


@blueprint.get("/runs/<run_id>/children")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, _Runs)
def get_child_runs(query: dict[str, Any], run_id: str) -> dict[str, Any]:
    """List a run's child runs, newest first."""
    with reading() as db:
        found = child_runs(db, get_run(db, run_id.lower()).id, page_window(query))
        return page(run_summaries(db, found.items), found)


@blueprint.get("/jobs/<job_id>/code-changes")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(CodeChangeSchema))
def get_code_changes(query: dict[str, Any], job_id: str) -> dict[str, Any]:
    """List the changes to a job's code, newest first."""
    with reading() as db:
        found = code_changes(db, get_job(db, job_id).id, page_window(query))
        return page(found.items, found)


@blueprint.get("/datasets/<dataset_id>/runs")
@blueprint.arguments(DatasetRunsQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(DatasetRunSchema))
def get_dataset_runs(query: dict[str, Any], dataset_id: str) -> dict[str, Any]:
    """List the runs that wrote or read a dataset, newest first."""
    roles = [query["role"]] if query["role"] else _ROLES
    with reading() as db:
        found = dataset_runs(db, get_dataset(db, dataset_id).id, roles, page_window(query))
        return page(found.items, found)

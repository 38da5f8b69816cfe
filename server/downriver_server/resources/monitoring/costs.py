"""The routes for the run statistics and costs of jobs."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields, validate

from downriver.lineage.jobs import get_job
from downriver.lineage.runs.statistics import MEASURES, job_statistics
from downriver.metrics.rankings import RANKING_LENGTH
from downriver.views.costs import costliest_jobs
from downriver_server.context import config, reading
from downriver_server.schemas import (
    NameSchema,
    PageQuery,
    Time,
    many,
    page_of_list,
    page_schema,
    text,
    texts,
)

blueprint = Blueprint("costs", __name__, description="The run times and costs of jobs.")


def _nullable_number(description: str = "") -> fields.Float:
    return fields.Float(required=True, allow_none=True, metadata={"description": description})


class UntilQuery(PageQuery):
    """The time at which the windows of a job's statistics end."""

    until = Time(load_default=lambda: datetime.now(UTC))


class CostsQuery(Schema):
    """The measure and the period to rank jobs by."""

    until = Time(
        metadata={"description": "The end of the period. If it is given, the jobs are ranked anew."}
    )
    by = fields.String(load_default=MEASURES[0], validate=validate.OneOf(MEASURES))
    days = fields.Integer(load_default=30, validate=validate.Range(1, 400))
    limit = fields.Integer(load_default=20, validate=validate.Range(1, RANKING_LENGTH))


class PercentilesSchema(Schema):
    """The median, 95th and 99th percentile."""

    p50 = fields.Float(required=True)
    p95 = fields.Float(required=True)
    p99 = fields.Float(required=True)


class JobWindowSchema(Schema):
    """A job's run statistics over one window of time."""

    window = text("24h, 7d or 30d")
    runs = fields.Integer(required=True)
    completed = fields.Integer(required=True)
    failed = fields.Integer(required=True)
    retried = fields.Integer(required=True)
    success_rate = _nullable_number(
        "The share that completed, of the runs that completed or finally failed."
    )
    duration_seconds = fields.Nested(PercentilesSchema, required=True, allow_none=True)
    scheduling_lag_seconds = fields.Nested(PercentilesSchema, required=True, allow_none=True)


class JobCostSchema(NameSchema):
    """The time and resources that a job used in the period."""

    owners = texts()
    parent_id = text(nullable=True)
    runs = fields.Integer(required=True)
    total_seconds = _nullable_number()
    median_seconds = _nullable_number()
    trend = _nullable_number(
        "The change in median duration from the first half of the period to the second."
    )
    bytes_read = _nullable_number()
    bytes_written = _nullable_number()
    rows_written = _nullable_number()
    cpu_seconds = _nullable_number("The sum over the runs that report it.")
    bytes_billed = _nullable_number("The sum over the runs that report it.")


class JobCostPageSchema(Schema):
    """The costliest jobs, in order."""

    items = many(JobCostSchema)
    next = text(nullable=True)
    ranked_at = Time(required=True, metadata={"description": "When these jobs were chosen."})


@blueprint.get("/jobs/<job_id>/statistics")
@blueprint.arguments(UntilQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(JobWindowSchema))
def get_job_statistics(query: dict[str, Any], job_id: str) -> dict[str, Any]:
    """Get a job's durations, success rate and scheduling lag over sliding windows."""
    with reading() as db:
        return page_of_list(job_statistics(db, get_job(db, job_id).id, query["until"]), query)


@blueprint.get("/costliest-jobs")
@blueprint.arguments(CostsQuery, location="query")
@blueprint.response(HTTPStatus.OK, JobCostPageSchema)
def get_costliest_jobs(query: dict[str, Any]) -> dict[str, Any]:
    """Rank jobs by one measure of cost. A parent job's time includes its children's."""
    with reading() as db:
        return costliest_jobs(db, config(), **query)

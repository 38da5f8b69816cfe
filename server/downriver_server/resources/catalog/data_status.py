"""The routes for consumers, and for the data status that a dashboard can show its readers."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields

from downriver.findings.model import Severity
from downriver.lineage.consumers import get_consumer, inputs_of
from downriver.lineage.datasets import get_dataset
from downriver.lineage.jobs import get_job
from downriver.node_status.model import ImpactState, NodeStatus
from downriver.views.consumers import consumer_page, consumer_summaries, find_consumers
from downriver.views.data_status import data_status
from downriver_server.context import config, reading
from downriver_server.resources.catalog.impact import ConsumerSchema
from downriver_server.schemas import (
    NameSchema,
    PageQuery,
    Time,
    any_of,
    choice,
    many,
    page,
    page_schema,
    page_window,
    status_field,
    text,
    texts,
)

blueprint = Blueprint("data status", __name__, description="Known problems, for readers of data.")


class ConsumersQuery(PageQuery):
    """The filters of the list of consumers."""

    name = fields.String(load_default=None)
    status = any_of(NodeStatus)


class ConsumerInputSchema(NameSchema):
    """A dataset that a consumer reads."""

    columns = fields.List(
        fields.String(),
        required=True,
        allow_none=True,
        metadata={"description": "The only columns that it reads. Null where it may read any."},
    )


class ConsumerDetailSchema(ConsumerSchema):
    """A consumer with the datasets that it reads."""

    status = status_field()
    inputs = many(ConsumerInputSchema)
    retired_at = Time(required=True, allow_none=True)


class KnownProblemSchema(Schema):
    """An incident that affects the data."""

    id = text("The incident's id.")
    url = text()
    state = choice(ImpactState)
    severity = choice(Severity)
    since = Time(required=True)
    cause = text()
    owners = texts()


class DataStatusSchema(Schema):
    """Whether data has a known problem, in words for the people who read it."""

    state = choice(
        ["no_known_problem", *ImpactState], "The worst effect that any incident has on the data."
    )
    message = text("A message to show to the people who read the data.")
    health_score = fields.Integer(required=True, allow_none=True)
    incidents = many(KnownProblemSchema)


@blueprint.get("/consumers")
@blueprint.arguments(ConsumersQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(ConsumerSchema))
def get_consumers(query: dict[str, Any]) -> dict[str, Any]:
    """List dashboards, reports, models and other end uses."""
    with reading() as db:
        found = find_consumers(db, page_window(query), query["name"], query["status"])
        return page(consumer_summaries(db, config(), found.items), found)


@blueprint.get("/consumers/<consumer_id>")
@blueprint.response(HTTPStatus.OK, ConsumerDetailSchema)
def get_one_consumer(consumer_id: str) -> dict[str, Any]:
    """Get one consumer, with the datasets that it reads."""
    with reading() as db:
        return consumer_page(db, config(), consumer_id)


@blueprint.get("/consumers/<consumer_id>/status")
@blueprint.response(HTTPStatus.OK, DataStatusSchema)
def get_consumer_status(consumer_id: str) -> dict[str, Any]:
    """Say whether any dataset that a consumer reads has a known problem."""
    with reading() as db:
        read = inputs_of(db, [get_consumer(db, consumer_id).id])
        return data_status(db, config(), read, datetime.now(UTC))


@blueprint.get("/datasets/<dataset_id>/status")
@blueprint.response(HTTPStatus.OK, DataStatusSchema)
def get_dataset_status(dataset_id: str) -> dict[str, Any]:
    """Say whether a dataset has a known problem, of its own or from upstream."""
    with reading() as db:
        return data_status(db, config(), [get_dataset(db, dataset_id).id], datetime.now(UTC))


@blueprint.get("/jobs/<job_id>/status")
@blueprint.response(HTTPStatus.OK, DataStatusSchema)
def get_job_status(job_id: str) -> dict[str, Any]:
    """Say which incidents affect what a job reads or writes."""
    with reading() as db:
        return data_status(db, config(), [get_job(db, job_id).id], datetime.now(UTC))

"""The routes that take OpenLineage events, singly and in batches."""

from http import HTTPStatus
from typing import Any

from flask import Response
from flask_smorest import Blueprint
from marshmallow import Schema, fields

from downriver.ingest.intake import limits
from downriver.ingest.intake.accept import accept_batch, accept_event
from downriver_server.access.namespaces import allowed_namespaces
from downriver_server.body import read_body
from downriver_server.context import context
from downriver_server.schemas import many, text

blueprint = Blueprint("lineage", __name__, description="Takes OpenLineage events.")

_EVENT = {"type": "object", "description": "An OpenLineage run, job or dataset event."}


def _body(schema: dict[str, Any]) -> dict[str, Any]:
    """Returns the OpenAPI description of a required JSON request body."""
    return {"required": True, "content": {"application/json": {"schema": schema}}}


class BatchSummarySchema(Schema):
    """How many events of a batch were stored, and how many were refused."""

    received = fields.Integer(required=True)
    successful = fields.Integer(required=True)
    failed = fields.Integer(required=True)
    retriable = fields.Integer(required=True)
    non_retriable = fields.Integer(required=True)


class FailedEventSchema(Schema):
    """An event that was refused, by its position in the batch."""

    index = fields.Integer(required=True)
    reason = text()
    retriable = fields.Boolean(required=True)


class BatchResultSchema(Schema):
    """The outcome of a batch, as the OpenLineage specification defines it."""

    status = text("success or partial_success")
    summary = fields.Nested(BatchSummarySchema, required=True)
    failed_events = many(FailedEventSchema)


@blueprint.post("/lineage")
@blueprint.doc(
    requestBody=_body(_EVENT), responses={201: {"description": "The event is stored durably."}}
)
def post_event() -> Response:
    """Store one event."""
    accept_event(read_body(limits.LARGEST_EVENT), allowed_namespaces(), context().log)
    # Granian sends a body that is a list in one step, which is quicker than iterating over it.
    return Response([], HTTPStatus.CREATED, direct_passthrough=True)


@blueprint.post("/lineage/batch")
@blueprint.doc(requestBody=_body({"type": "array", "items": _EVENT}))
@blueprint.response(HTTPStatus.OK, BatchResultSchema)
def post_batch() -> dict[str, Any]:
    """Store a batch of events. An invalid event is reported, and the others are stored."""
    body = read_body(limits.LARGEST_BATCH)
    accepted, rejected = accept_batch(body, allowed_namespaces(), context().log)
    return {
        "status": "partial_success" if rejected else "success",
        "summary": {
            "received": accepted + len(rejected),
            "successful": accepted,
            "failed": len(rejected),
            "retriable": 0,
            "non_retriable": len(rejected),
        },
        "failed_events": [
            {"index": index, "reason": reason, "retriable": False}
            for index, reason in rejected.items()
        ],
    }

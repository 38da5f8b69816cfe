"""The routes that show recent events, events that were set aside, and one event's body."""

from http import HTTPStatus
from typing import Any

import msgspec
from flask_smorest import Blueprint
from marshmallow import Schema

from downriver.ingest.log.listing import EventState, get_event_body, recent_events
from downriver_server.context import reading
from downriver_server.resources.admin.operations import LoggedEventSchema
from downriver_server.schemas import (
    PageQuery,
    Time,
    choice,
    count,
    page,
    page_schema,
    page_window,
    text,
)

blueprint = Blueprint("events", __name__, description="The events that the server has received.")


class EventSummarySchema(Schema):
    """A stored event without its body."""

    id = text()
    received_at = Time(required=True)
    state = choice(EventState)
    reason = text("Why the event could not be added to the graph.", nullable=True)
    bytes = count()
    event_time = text("The eventTime, as it was sent.", nullable=True)
    event_type = text(nullable=True)
    producer = text(nullable=True)
    namespace = text(nullable=True)
    job = text(nullable=True)
    dataset = text("The dataset's name, if it is a dataset event.", nullable=True)
    run_id = text("The runId, as it was sent.", nullable=True)
    inputs = count()
    outputs = count()
    topic = text("Set for a Kafka message that is no valid event.", nullable=True)
    partition = count(nullable=True)
    offset = count(nullable=True)


_Summaries = page_schema(EventSummarySchema)


@blueprint.get("/recent-events")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, _Summaries)
def get_recent_events(query: dict[str, Any]) -> dict[str, Any]:
    """List events without their bodies, most recently received first."""
    with reading() as db:
        found = recent_events(db, page_window(query))
    return page(found.items, found)


@blueprint.get("/set-aside-events")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, _Summaries)
def get_set_aside_events(query: dict[str, Any]) -> dict[str, Any]:
    """List the events that could not be added to the graph, most recently received first."""
    with reading() as db:
        found = recent_events(db, page_window(query), set_aside=True)
    return page(found.items, found)


@blueprint.get("/events/<int:event_id>")
@blueprint.response(HTTPStatus.OK, LoggedEventSchema)
def get_one_event(event_id: int) -> dict[str, Any]:
    """Get one event as it is stored, or the place and the start of a refused Kafka message."""
    with reading() as db:
        return {"id": event_id, "event": msgspec.Raw(get_event_body(db, event_id))}

"""The routes that report the server's status, export the event log, and rebuild the graph."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

import msgspec
from flask_smorest import Blueprint
from marshmallow import Schema, fields

from downriver.ingest.log import event_log
from downriver.ingest.projector.rebuild import rebuild
from downriver.ingest.projector.rebuild_progress import current_progress
from downriver.views.status import status
from downriver_server.context import context, reading
from downriver_server.schemas import PageQuery, count, one, page, page_schema, page_window, text

blueprint = Blueprint("operations", __name__, description="The server's state and its log.")


class StatusSchema(Schema):
    """The server's version, and how much work is waiting."""

    version = text()
    events = count("Distinct events stored.")
    backlog = count("Events not yet in the graph.")
    set_aside = count("Events that could not be added to the graph.")
    pending = count("Work that is due and that the workers have not done yet.")


class LoggedEventSchema(Schema):
    """A stored OpenLineage event."""

    id = text()
    event = fields.Raw(required=True)


class RebuildProgressSchema(Schema):
    """How many of the log's events have been projected."""

    done = count()
    total = count()


class RebuildStateSchema(Schema):
    """The rebuild that is running, or null."""

    running = one(RebuildProgressSchema, nullable=True)


class RebuildSchema(Schema):
    """The result of rebuilding the graph."""

    events = count("The number of events that the graph was rebuilt from.")


@blueprint.get("/status")
@blueprint.response(HTTPStatus.OK, StatusSchema)
def get_status() -> dict[str, Any]:
    """Get the counts of stored events and of waiting work."""
    with reading() as db:
        return status(db, datetime.now(UTC))


@blueprint.get("/events")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(LoggedEventSchema))
def list_events(query: dict[str, Any]) -> dict[str, Any]:
    """List the stored events, in the order of their arrival."""
    with reading() as db:
        found = event_log.page_of_log(db, page_window(query))
    return page([{"id": each.id, "event": msgspec.Raw(each.body)} for each in found.items], found)


@blueprint.post("/rebuild")
@blueprint.response(HTTPStatus.OK, RebuildSchema)
def post_rebuild() -> dict[str, int]:
    """Rebuild the graph from the event log. The response comes when that is done."""
    return {"events": rebuild(context().engine, context().database_url)}


@blueprint.get("/rebuild")
@blueprint.response(HTTPStatus.OK, RebuildStateSchema)
def get_rebuild() -> dict[str, Any]:
    """Get the progress of the rebuild that is running."""
    with reading() as db:
        return {"running": current_progress(db)}

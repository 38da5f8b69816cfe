"""The routes that `downriver marquez import` sends a Marquez's history to."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any, TypeVar

import msgspec
from flask_smorest import Blueprint
from marshmallow import Schema

from downriver.errors import DownriverError
from downriver.ingest.intake import limits
from downriver.marquez.importing import intake
from downriver.marquez.importing.annotations import events_of_catalog
from downriver.marquez.importing.messages import CatalogPage, EventBatch, Start
from downriver.marquez.importing.windows import imported_windows
from downriver_server.access.namespaces import allowed_namespaces
from downriver_server.body import read_body
from downriver_server.context import context, reading, writing
from downriver_server.schemas import Time, count, many, text, texts

Body = TypeVar("Body")

blueprint = Blueprint(
    "marquez_import", __name__, description="Takes what `downriver marquez import` sends."
)

_BODY = {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}


class ImportedWindowSchema(Schema):
    """A span of event time whose events were all imported."""

    after = Time(required=True)
    before = Time(required=True)
    counted = count("Marquez's count, with job and dataset events.", nullable=True)
    served = count("The run events that Marquez served.")


class ImportProgressSchema(Schema):
    """How far a Marquez has been imported."""

    windows = many(ImportedWindowSchema)


class RefusedImportSchema(Schema):
    """An event that was refused, by its position in the batch."""

    index = count()
    reason = text()


class ImportedBatchSchema(Schema):
    """What became of a batch of Marquez's events."""

    stored = count()
    known = count("How many an earlier import or their producer had brought.")
    refused = many(RefusedImportSchema)
    backlog = count("How many events wait for the projector.")


class ImportFinishedSchema(Schema):
    """The end of an import."""

    backlog = count("How many of its events wait for the projector.")


class ImportedCatalogSchema(Schema):
    """What became of a page of Marquez's datasets or jobs."""

    annotated = count("How many got other owners, tags or descriptions.")
    added = count("How many no event had named.")
    problems = texts()


@blueprint.post("/marquez-import/start")
@blueprint.doc(requestBody=_BODY)
@blueprint.response(HTTPStatus.OK, ImportProgressSchema)
def start_import() -> dict[str, Any]:
    """Get the windows that were imported from the Marquez at `source`."""
    source = _body(Start).source
    with reading() as db:
        return {"windows": imported_windows(db, source)}


@blueprint.post("/marquez-import/events")
@blueprint.doc(requestBody=_BODY)
@blueprint.response(HTTPStatus.OK, ImportedBatchSchema)
def import_events() -> object:
    """Store the `events` of the Marquez at `source` as history, and note `windows` as imported."""
    batch = _body(EventBatch)
    with context().query_slot():
        return intake.store_batch(context().engine, context().log, batch, datetime.now(UTC))


@blueprint.post("/marquez-import/finish")
@blueprint.doc(requestBody=_BODY)
@blueprint.response(HTTPStatus.OK, ImportFinishedSchema)
def finish_import() -> dict[str, int]:
    """Say that all events are imported, so that findings about them may open."""
    _body(Start)
    with writing() as db:
        return {"backlog": intake.finish(db, datetime.now(UTC))}


@blueprint.post("/marquez-import/catalog")
@blueprint.doc(requestBody=_BODY)
@blueprint.response(HTTPStatus.OK, ImportedCatalogSchema)
def import_catalog() -> object:
    """Store the `owner` of a `namespace`, and the tags of its `datasets` and `jobs`."""
    page = _body(CatalogPage)
    with reading() as db:
        events, outcome = events_of_catalog(db, page, datetime.now(UTC))
    context().log.append(events)
    return outcome


def _body(kind: type[Body]) -> Body:
    allowed_namespaces().require_all("a Marquez's history")
    body = read_body(limits.LARGEST_BATCH)
    # A batch's events stay unparsed, and each is then checked by itself.
    if kind is not EventBatch:
        limits.check_values(body, limits.LARGEST_BATCH, "The body")
    try:
        return msgspec.json.decode(body, type=kind)
    except (ValueError, RecursionError) as error:
        raise DownriverError(f"The body is not valid: {error}") from error

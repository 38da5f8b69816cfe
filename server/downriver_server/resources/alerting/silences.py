"""The routes that add, list and end silences."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields, validate
from sqlalchemy import Connection

from downriver.access.team_limits import require_silence, require_stored_silence
from downriver.alerts.silence_scope import silences_of_subject
from downriver.alerts.silences import (
    SilenceMatch,
    add_silence,
    end_silence,
    get_silence,
    list_silences,
)
from downriver.lineage.datasets import get_dataset
from downriver.lineage.jobs import get_job
from downriver.views.alerts import silence_document, silence_preview
from downriver_server.actor import actor_name, current_rights, record_action
from downriver_server.context import config, reading, writing
from downriver_server.schemas import (
    PageQuery,
    Time,
    flag,
    many,
    page,
    page_of_list,
    page_schema,
    page_window,
    text,
    texts,
)

blueprint = Blueprint("silences", __name__, description="Periods in which alerts are held back.")

_SILENCE_ROUTE = f"/silences/<int(max={2**63 - 1}):silence_id>"
_MATCH_DESCRIPTION = (
    "Any of severity, team, kind, dataset, job, namespace, tag, channel and incident, each with "
    "a list of values. An empty one matches every alert. A member must give `team`, with only "
    "their own teams."
)


class SilencesQuery(PageQuery):
    """The filter of the list of silences."""

    expired = fields.Boolean(
        load_default=False, metadata={"description": "Also list expired silences."}
    )


class NewSilenceSchema(Schema):
    """Which alerts to hold back, for how long, and why."""

    match = fields.Dict(required=True, metadata={"description": _MATCH_DESCRIPTION})
    starts_at = Time(load_default=lambda: datetime.now(UTC))
    ends_at = Time(required=True)
    comment = fields.String(required=True, validate=validate.Length(1, 1000))
    created_by = fields.String(load_default=None)


class HiddenAlertSchema(Schema):
    """An alert that a silence held back."""

    incident_id = text()
    channel = text()
    team = text(nullable=True)
    occasion = text()
    at = Time(required=True)


class SilenceSchema(NewSilenceSchema):
    """A silence with its state and the alerts that it held back."""

    id = text()
    state = text("pending, active or expired")
    hid = many(HiddenAlertSchema)


SilenceMatchQuery = Schema.from_dict(
    {key: fields.List(fields.String()) for key in SilenceMatch.model_fields},
    name="SilenceMatchQuery",
)


class MatchedIncidentSchema(Schema):
    """An unresolved incident that a silence would match."""

    id = text()
    title = text()


class SilencePreviewSchema(Schema):
    """What a silence would match now."""

    incidents = many(MatchedIncidentSchema)
    truncated = flag("True if only the newest 100 unresolved incidents were tried.")
    datasets = texts("The first five names that fit `dataset`.")
    total_datasets = fields.Integer(
        required=True, allow_none=True, metadata={"description": "Null without `dataset`."}
    )


_Silences = page_schema(SilenceSchema)


@blueprint.get("/silences")
@blueprint.arguments(SilencesQuery, location="query")
@blueprint.response(HTTPStatus.OK, _Silences)
def get_silences(query: dict[str, Any]) -> dict[str, Any]:
    """List silences, newest first."""
    now = datetime.now(UTC)
    with reading() as db:
        found = list_silences(db, page_window(query), None if query["expired"] else now)
        return page([silence_document(db, each, now) for each in found.items], found)


@blueprint.post("/silences")
@blueprint.arguments(NewSilenceSchema)
@blueprint.response(HTTPStatus.CREATED, SilenceSchema)
def post_silence(body: dict[str, Any]) -> dict[str, Any]:
    """Hold back the alerts that match, for a period."""
    body["created_by"] = actor_name(body["created_by"])
    with writing() as db:
        require_silence(db, config(), current_rights(), body["match"])
        added = add_silence(db, config(), **body)
        record_action(db, "silence.add", added.id, added.comment, given_name=added.created_by)
        return silence_document(db, added, datetime.now(UTC))


@blueprint.get("/silences/preview")
@blueprint.arguments(SilenceMatchQuery, location="query")
@blueprint.response(HTTPStatus.OK, SilencePreviewSchema)
def get_silence_preview(match: dict[str, Any]) -> dict[str, Any]:
    """Show what a silence would match, given the keys of its `match`."""
    with reading() as db:
        return silence_preview(db, config(), match)


@blueprint.get("/datasets/<dataset_id>/silences")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, _Silences)
def get_dataset_silences(query: dict[str, Any], dataset_id: str) -> dict[str, Any]:
    """List the active silences that match a dataset."""
    with reading() as db:
        return _silences_of(db, query, dataset_id=get_dataset(db, dataset_id).id)


@blueprint.get("/jobs/<job_id>/silences")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, _Silences)
def get_job_silences(query: dict[str, Any], job_id: str) -> dict[str, Any]:
    """List the active silences that match a job."""
    with reading() as db:
        return _silences_of(db, query, job_id=get_job(db, job_id).id)


@blueprint.get(_SILENCE_ROUTE)
@blueprint.response(HTTPStatus.OK, SilenceSchema)
def get_one_silence(silence_id: int) -> dict[str, Any]:
    """Get one silence, with the alerts that it held back."""
    with reading() as db:
        return silence_document(db, get_silence(db, silence_id), datetime.now(UTC))


@blueprint.delete(_SILENCE_ROUTE)
@blueprint.response(HTTPStatus.OK, SilenceSchema)
def delete_silence(silence_id: int) -> dict[str, Any]:
    """End a silence now. The alerts that it held back are sent if they still apply."""
    now = datetime.now(UTC)
    with writing() as db:
        require_stored_silence(db, config(), current_rights(), silence_id)
        end_silence(db, silence_id, now)
        record_action(db, "silence.end", silence_id)
        return silence_document(db, get_silence(db, silence_id), now)


def _silences_of(
    db: Connection, query: dict[str, Any], dataset_id: str | None = None, job_id: str | None = None
) -> dict[str, Any]:
    now = datetime.now(UTC)
    found = silences_of_subject(db, config(), now, dataset_id=dataset_id, job_id=job_id)
    return page_of_list([silence_document(db, each, now) for each in found], query)

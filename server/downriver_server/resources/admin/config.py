"""The routes that apply, list, roll back and remove the stored parts of the configuration."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields

from downriver.errors import ForbiddenError
from downriver.live_config import versions
from downriver.live_config.editor import Outcome, PartEditor
from downriver.live_config.file_states import file_states
from downriver.live_config.json_schema import json_schema
from downriver.live_config.part import UI_PREFIX, PartText
from downriver.live_config.versions import Version
from downriver_server.actor import current_actor, current_rights
from downriver_server.context import context, reading, writing
from downriver_server.schemas import (
    PageQuery,
    Time,
    choice,
    count,
    flag,
    many,
    optional_text,
    page,
    page_of_list,
    page_schema,
    page_window,
    text,
    texts,
)

blueprint = Blueprint("config", __name__, description="The stored parts of the configuration.")

_ANY_OBJECT = {"application/json": {"schema": {"type": "object"}}}
_FILES_DESCRIPTION = "The text of each file that the YAML names, by its path relative to the YAML."


class PartChangeQuery(Schema):
    """The options of every change to a part."""

    dry_run = fields.Boolean(
        load_default=False, metadata={"description": "Check the change, and store nothing."}
    )
    author = optional_text("Who makes the change. It counts only while no token exists.")


class PartWriteQuery(PartChangeQuery):
    """The options of applying or removing a part."""

    if_version = fields.Integer(
        load_default=None,
        metadata={"description": "Answer 409 unless this is the last version, or 0 for none."},
    )


class PartVersionQuery(Schema):
    """Chooses a version of a part."""

    version = fields.Integer(
        load_default=None, metadata={"description": "Default: the one in effect."}
    )


class PartRollbackQuery(PartChangeQuery):
    """The options of a roll-back."""

    version = fields.Integer(
        load_default=None, metadata={"description": "Default: the one before the last."}
    )


class JsonSchemaQuery(Schema):
    """Chooses a JSON Schema."""

    part = fields.Boolean(
        load_default=False, metadata={"description": "That of a part, and not of downriver.yml."}
    )


class NewPartSchema(Schema):
    """A part of the configuration, with its files."""

    yaml = text("The part, as YAML.")
    files = fields.Dict(
        fields.String(),
        fields.String(),
        load_default=dict,
        metadata={"description": _FILES_DESCRIPTION},
    )
    team = optional_text("The team that it is for. Default: its present team, or the caller's.")


class PartVersionSchema(Schema):
    """One version of a part."""

    name = text()
    version = count()
    team = text(nullable=True)
    author = text(nullable=True)
    at = Time(required=True)
    removed = flag("Whether this version removed the part.")
    restores = count("For a roll-back, the version that it went back to.", nullable=True)


class PartSummarySchema(PartVersionSchema):
    """The version of a part that is in effect."""

    problems = texts("What no longer works with downriver.yml, and so is left out.")


class PartSchema(PartSummarySchema):
    """A version of a part, with its text."""

    yaml = text(nullable=True)
    files = fields.Dict(
        fields.String(),
        fields.String(),
        required=True,
        metadata={"description": _FILES_DESCRIPTION},
    )


class PartChangeSchema(Schema):
    """One thing that a change adds, changes or removes."""

    action = choice(["add", "change", "remove"])
    what = text("Such as `monitor shop.public.orders`.")
    details = texts("Each changed setting, with its old and new value.")


class PartOutcomeSchema(Schema):
    """What a change to a part did, or would do."""

    name = text()
    team = text(nullable=True)
    version = count("The part's last version afterwards, or 0 if it has none.")
    stored = flag("False for a dry run, and where the part already was as given.")
    changes = many(PartChangeSchema)


class ConfigFileStateSchema(Schema):
    """How one running command has read downriver.yml."""

    command = text("up, server, worker, scheduler or consume.")
    host = text()
    pid = count()
    path = text(nullable=True)
    digest = text("A short hash of the file and its contracts, to compare hosts by.")
    loaded_at = Time(required=True)
    error = text("Why the files on disk are not in effect.", nullable=True)
    error_since = Time(required=True, allow_none=True)


class PartProblemSchema(Schema):
    """Something in a part that no longer works with downriver.yml."""

    part = text()
    message = text()


class ConfigStatusSchema(Schema):
    """The state of downriver.yml in each running command, and the problems of the parts."""

    files = many(ConfigFileStateSchema)
    problems = many(PartProblemSchema)


@blueprint.get("/config")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(PartSummarySchema))
def get_parts(query: dict[str, Any]) -> dict[str, Any]:
    """List the parts that are in effect, by name."""
    context().live.refresh()
    with reading() as db:
        found = versions.current_versions(db)
    return page_of_list([_document(each, in_effect=True) for each in found], query)


@blueprint.get("/config/<name>")
@blueprint.arguments(PartVersionQuery, location="query")
@blueprint.response(HTTPStatus.OK, PartSchema)
def get_part(query: dict[str, Any], name: str) -> dict[str, Any]:
    """Get a part with its files."""
    context().live.refresh()
    with reading() as db:
        version = versions.get_version(db, name, query["version"])
        return _document(version, in_effect=version == versions.newest_version(db, name))


@blueprint.get("/config/<name>/versions")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(PartVersionSchema))
def get_part_versions(query: dict[str, Any], name: str) -> dict[str, Any]:
    """List a part's versions, newest first."""
    with reading() as db:
        found = versions.list_versions(db, name, page_window(query))
    return page([_document(each) for each in found.items], found)


@blueprint.put("/config/<name>")
@blueprint.arguments(PartWriteQuery, location="query")
@blueprint.arguments(NewPartSchema)
@blueprint.response(HTTPStatus.OK, PartOutcomeSchema)
def put_part(query: dict[str, Any], body: dict[str, Any], name: str) -> Outcome:
    """Add or replace a part. It is checked together with downriver.yml and all other parts."""
    with _editing(name, query.pop("author")) as editor:
        team = body["team"] or editor.team_for(name)
        return editor.apply(name, PartText(body["yaml"], body["files"]), team=team, **query)


@blueprint.post("/config/<name>/rollback")
@blueprint.arguments(PartRollbackQuery, location="query")
@blueprint.response(HTTPStatus.OK, PartOutcomeSchema)
def post_part_rollback(query: dict[str, Any], name: str) -> Outcome:
    """Store an earlier version of a part again, as its newest."""
    with _editing(name, query.pop("author")) as editor:
        return editor.roll_back(name, **query)


@blueprint.delete("/config/<name>")
@blueprint.arguments(PartWriteQuery, location="query")
@blueprint.response(HTTPStatus.OK, PartOutcomeSchema)
def delete_part(query: dict[str, Any], name: str) -> Outcome:
    """Take a part out of the configuration. Its versions stay, so this can be rolled back."""
    with _editing(name, query.pop("author")) as editor:
        return editor.remove(name, **query)


@blueprint.get("/config-status")
@blueprint.response(HTTPStatus.OK, ConfigStatusSchema)
def get_config_status() -> dict[str, Any]:
    """Say whether downriver.yml and all parts are in effect as they are written."""
    context().live.refresh()
    with reading() as db:
        return {"files": file_states(db), "problems": context().live.problems}


@blueprint.get("/config-schema")
@blueprint.arguments(JsonSchemaQuery, location="query")
@blueprint.doc(responses={200: {"description": "A JSON Schema.", "content": _ANY_OBJECT}})
def get_config_schema(query: dict[str, Any]) -> dict[str, Any]:
    """Get the JSON Schema of downriver.yml, or of a part."""
    return json_schema(of_part=query["part"])


@contextmanager
def _editing(name: str, author: str | None) -> Iterator[PartEditor]:
    """Yields the caller's editor. Once its change is committed, this server takes it up."""
    rights, live = current_rights(), context().live
    if name.startswith(UI_PREFIX) and not rights.is_admin:
        raise ForbiddenError(f"The part {name} belongs to a dataset's page. Change it there.")
    live.refresh()
    with writing() as db:
        yield PartEditor(db, live.file_config, current_actor(author), rights, datetime.now(UTC))
    live.refresh()


def _document(version: Version, *, in_effect: bool = False) -> dict[str, Any]:
    part, problems = version.part, context().live.problems if in_effect else ()
    return {
        **version._asdict(),
        "version": version.number,
        "team": part and part.team,
        "removed": part is None,
        "problems": [each.message for each in problems if each.part == version.name],
        "yaml": part and part.text.yaml,
        "files": part.text.files if part else {},
    }

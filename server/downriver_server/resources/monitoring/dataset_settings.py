"""The routes that read, change, preview and export the settings of one dataset."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from flask import Response
from flask_smorest import Blueprint
from sqlalchemy import Connection

from downriver.dataset_settings.changes import Change, change_settings
from downriver.dataset_settings.document import exported_yaml, settings_document
from downriver.dataset_settings.preview.requests import PreviewRequest, get_request, request_preview
from downriver.dataset_settings.stored import Setting, StoredSettings
from downriver.live_config.editor import PartEditor
from downriver_server.actor import current_actor, current_rights
from downriver_server.context import context, reading, writing
from downriver_server.dataset_settings_schemas import (
    DatasetSettingsSchema,
    PreviewSchema,
    SettingsChangeSchema,
    SettingsDraftSchema,
)

blueprint = Blueprint(
    "dataset_settings", __name__, description="A dataset's monitor, detection, SLA and owners."
)

_SETTINGS = "/datasets/<dataset_id>/settings"
_YAML = "application/yaml"


@blueprint.get(_SETTINGS)
@blueprint.response(HTTPStatus.OK, DatasetSettingsSchema)
def get_settings(dataset_id: str) -> dict[str, Any]:
    """Get a dataset's settings, with where each is defined."""
    with reading() as db:
        return settings_document(_stored(db, dataset_id), current_rights())


@blueprint.patch(_SETTINGS)
@blueprint.arguments(SettingsChangeSchema)
@blueprint.response(HTTPStatus.OK, DatasetSettingsSchema)
def patch_settings(body: dict[str, Any], dataset_id: str) -> dict[str, Any]:
    """Save or remove some of a dataset's settings. Each is a part of the configuration."""
    changes = {Setting(name): Change(**change) for name, change in body.items()}
    with writing() as db:
        change_settings(_editor(db), dataset_id, changes)
        document = settings_document(_stored(db, dataset_id), current_rights())
    context().live.refresh()
    return document


@blueprint.get(f"{_SETTINGS}/export")
@blueprint.response(HTTPStatus.OK, {"type": "string"}, content_type=_YAML)
def get_settings_export(dataset_id: str) -> Response:
    """Get what the dataset's page has saved, as a file for `downriver config apply`."""
    with reading() as db:
        response = Response(exported_yaml(_stored(db, dataset_id)), mimetype=_YAML)
    response.headers["Content-Disposition"] = 'attachment; filename="dataset.downriver.yml"'
    return response


@blueprint.post(f"{_SETTINGS}/previews")
@blueprint.arguments(SettingsDraftSchema)
@blueprint.response(HTTPStatus.ACCEPTED, PreviewSchema)
def post_preview(body: dict[str, Any], dataset_id: str) -> PreviewRequest:
    """Ask what a draft would have found. It needs the same rights as saving the draft."""
    changes = {Setting(name): Change(values) for name, values in body.items()}
    with writing() as db:
        return request_preview(_editor(db), dataset_id, changes)


@blueprint.get(f"{_SETTINGS}/previews/<preview_id>")
@blueprint.response(HTTPStatus.OK, PreviewSchema)
def get_preview(dataset_id: str, preview_id: str) -> PreviewRequest:
    """Get a preview. Ask again until its state is `done` or `failed`."""
    with reading() as db:
        return get_request(db, dataset_id, preview_id, datetime.now(UTC))


def _stored(db: Connection, dataset_id: str) -> StoredSettings:
    return StoredSettings(db, context().live.file_config, dataset_id)


def _editor(db: Connection) -> PartEditor:
    file_config = context().live.file_config
    return PartEditor(db, file_config, current_actor(), current_rights(), datetime.now(UTC))

"""The route that says beforehand whether the caller may act on something, and why not."""

from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields, validate

from downriver.access import team_limits
from downriver.errors import ForbiddenError
from downriver_server.actor import current_rights
from downriver_server.context import config, reading
from downriver_server.schemas import flag, optional_text, text

blueprint = Blueprint("permission", __name__, description="What the caller may act on.")

_BIGINT = validate.Range(0, 2**63 - 1)


class PermissionQuery(Schema):
    """The things to act on. With none, the question is whether the caller may act at all."""

    incident_id = optional_text()
    finding_id = fields.Integer(load_default=None, validate=_BIGINT)
    silence_id = fields.Integer(load_default=None, validate=_BIGINT)
    subject_id = optional_text("The id of a dataset, job or consumer.")


class PermissionSchema(Schema):
    """Whether the caller may act on all that was named."""

    allowed = flag()
    reason = text("Why not. Null if they may.", nullable=True)


@blueprint.get("/permission")
@blueprint.arguments(PermissionQuery, location="query")
@blueprint.response(HTTPStatus.OK, PermissionSchema)
def get_permission(query: dict[str, Any]) -> dict[str, Any]:
    """Say whether the caller may act on an incident, finding, silence, dataset, job or consumer."""
    rights = current_rights()
    try:
        team_limits.require_write(rights)
        with reading() as db:
            if query["incident_id"] is not None:
                team_limits.require_incident(db, config(), rights, query["incident_id"])
            if query["finding_id"] is not None:
                team_limits.require_finding(db, config(), rights, query["finding_id"])
            if query["silence_id"] is not None:
                team_limits.require_stored_silence(db, config(), rights, query["silence_id"])
            if query["subject_id"] is not None:
                team_limits.require_subjects(db, config(), rights, [query["subject_id"]])
    except ForbiddenError as error:
        return {"allowed": False, "reason": str(error)}
    return {"allowed": True, "reason": None}

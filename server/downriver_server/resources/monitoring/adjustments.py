"""The routes for adjustments: users' feedback and settings that change what detectors flag."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, ValidationError, fields, validate, validates_schema
from sqlalchemy import Connection

from downriver.access.team_limits import require_adjustment, require_finding, require_subjects
from downriver.anomalies.adjustments import (
    Action,
    Adjustment,
    add_adjustment,
    adjustments_of,
    answer_finding,
    remove_adjustment,
)
from downriver.config.monitoring import Metric, Sensitivity
from downriver.lineage.datasets import get_dataset
from downriver.lineage.jobs import get_job
from downriver.store.subjects import SubjectType
from downriver_server.actor import current_rights, record_action
from downriver_server.context import config, reading, writing
from downriver_server.schemas import PageQuery, Time, page_of_list, page_schema, text

blueprint = Blueprint(
    "adjustments", __name__, description="Feedback and settings for the detectors."
)

# A URL converter for ids that fit PostgreSQL's bigint.
_BIGINT = f"int(max={2**63 - 1})"
_FIELDS_OF_ACTION = {Action.EXCLUDE: {"start", "end"}, Action.SENSITIVITY: {"sensitivity"}}


class FeedbackSchema(Schema):
    """A user's verdict on a detector's finding."""

    action = fields.String(
        required=True, validate=validate.OneOf([Action.EXPECTED.value, Action.NEW_NORMAL.value])
    )
    note = fields.String(load_default=None)


class NewAdjustmentSchema(Schema):
    """A period to exclude from metrics, or a sensitivity to set for them."""

    action = fields.String(
        required=True, validate=validate.OneOf([each.value for each in _FIELDS_OF_ACTION])
    )
    metric = fields.Enum(Metric, by_value=True, metadata={"description": "Default: all metrics."})
    column = fields.String(metadata={"description": "Default: all columns."})
    start = Time()
    end = Time()
    sensitivity = fields.Enum(Sensitivity, by_value=True)
    note = fields.String()

    @validates_schema
    def _require_fields_of_action(self, given: dict[str, Any], **_: Any) -> None:
        for action, names in _FIELDS_OF_ACTION.items():
            for name in sorted(names):
                if (name in given) != (action == given["action"]):
                    raise ValidationError(f"Needed for {action}, and for no other action.", name)


class AdjustmentSchema(Schema):
    """A stored change to how a dataset's or job's metrics are evaluated."""

    id = text()
    action = text("expected, new_normal, exclude or sensitivity")
    metric = text(nullable=True)
    column = text(nullable=True)
    start = Time(required=True, allow_none=True)
    end = Time(required=True, allow_none=True)
    sensitivity = text(nullable=True)
    note = text(nullable=True)
    created_at = Time(required=True)


_Adjustments = page_schema(AdjustmentSchema)


@blueprint.post(f"/findings/<{_BIGINT}:finding_id>/feedback")
@blueprint.arguments(FeedbackSchema)
@blueprint.response(HTTPStatus.CREATED, AdjustmentSchema)
def post_feedback(body: dict[str, Any], finding_id: int) -> Adjustment:
    """Mark a detector's finding as expected, or as the new normal."""
    with writing() as db:
        require_finding(db, config(), current_rights(), finding_id)
        action, now = Action(body["action"]), datetime.now(UTC)
        return _audit_addition(db, answer_finding(db, finding_id, action, body["note"], now))


@blueprint.get("/datasets/<dataset_id>/adjustments")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, _Adjustments)
def get_dataset_adjustments(query: dict[str, Any], dataset_id: str) -> dict[str, Any]:
    """List a dataset's adjustments, oldest first."""
    with reading() as db:
        main_id = get_dataset(db, dataset_id).id
        return page_of_list(adjustments_of(db, [main_id]).get(main_id, []), query)


@blueprint.post("/datasets/<dataset_id>/adjustments")
@blueprint.arguments(NewAdjustmentSchema)
@blueprint.response(HTTPStatus.CREATED, AdjustmentSchema)
def post_dataset_adjustment(body: dict[str, Any], dataset_id: str) -> Adjustment:
    """Exclude a period of a dataset's metrics, or set their sensitivity."""
    with writing() as db:
        return _add(db, SubjectType.DATASET, get_dataset(db, dataset_id).id, body)


@blueprint.get("/jobs/<job_id>/adjustments")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, _Adjustments)
def get_job_adjustments(query: dict[str, Any], job_id: str) -> dict[str, Any]:
    """List a job's adjustments, oldest first."""
    with reading() as db:
        return page_of_list(adjustments_of(db, [get_job(db, job_id).id]).get(job_id, []), query)


@blueprint.post("/jobs/<job_id>/adjustments")
@blueprint.arguments(NewAdjustmentSchema)
@blueprint.response(HTTPStatus.CREATED, AdjustmentSchema)
def post_job_adjustment(body: dict[str, Any], job_id: str) -> Adjustment:
    """Exclude a period of a job's metrics, or set their sensitivity."""
    with writing() as db:
        return _add(db, SubjectType.JOB, get_job(db, job_id).id, body)


@blueprint.delete(f"/adjustments/<{_BIGINT}:adjustment_id>")
@blueprint.response(HTTPStatus.NO_CONTENT)
def delete_adjustment(adjustment_id: int) -> None:
    """Delete an adjustment."""
    with writing() as db:
        require_adjustment(db, config(), current_rights(), adjustment_id)
        remove_adjustment(db, adjustment_id, datetime.now(UTC))
        record_action(db, "adjustment.remove", adjustment_id)


def _add(
    db: Connection, subject_type: SubjectType, subject_id: str, body: dict[str, Any]
) -> Adjustment:
    require_subjects(db, config(), current_rights(), [subject_id])
    given: dict[str, Any] = body | {
        "action": Action(body["action"]),
        "created_at": datetime.now(UTC),
    }
    new = Adjustment(subject_type=subject_type, subject_id=subject_id, **given)
    return _audit_addition(db, add_adjustment(db, new))


def _audit_addition(db: Connection, added: Adjustment) -> Adjustment:
    """Records a new adjustment in the audit log, and returns it."""
    about = f"{added.action} for the {added.subject_type} {added.subject_id}"
    record_action(db, "adjustment.add", added.id, about)
    return added

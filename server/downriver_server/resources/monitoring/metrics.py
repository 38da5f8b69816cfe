"""The routes for metrics and their history, and for sources and their scans."""

from dataclasses import asdict
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, ValidationError, fields, post_load, validate

from downriver.config.holiday_codes import holiday_code
from downriver.config.monitoring import Method, Metric, Period, Sensitivity
from downriver.detectors.verdict import Status
from downriver.finding_kinds import Kind
from downriver.findings.model import Level
from downriver.lineage.datasets import datasets_by_id, get_dataset
from downriver.metrics.collect.scans import list_scans
from downriver.metrics.model import MetricOrigin
from downriver.store.subjects import SubjectType
from downriver.views.metrics import (
    MetricQuery,
    list_metrics,
    metric_history,
    parse_metric_name,
    source_summaries,
)
from downriver_server.context import config, reading
from downriver_server.schemas import (
    NameSchema,
    PageQuery,
    Time,
    choice,
    flag,
    many,
    metric_field,
    one,
    page,
    page_of_list,
    page_schema,
    page_window,
    text,
    texts,
)

blueprint = Blueprint("metrics", __name__, description="Metric history, and what collects it.")

_TUNING: tuple[str, ...] = ("method", "sensitivity", "threshold", "holidays")
_CATEGORIES = {
    "counts": {"type": "object", "additionalProperties": {"type": "integer"}},
    "other": {"type": "integer"},
    "examples": {"type": "array", "items": {"type": "string"}},
}
_DETAIL = {
    "description": "A day's rows by hour, the hour of rows_so_far, or rows by category.",
    "oneOf": [
        {"type": "array", "items": {"type": "integer"}},
        {"type": "integer"},
        {"type": "object", "properties": _CATEGORIES, "required": list(_CATEGORIES)},
        {"type": "null"},
    ],
}


def _nullable_number() -> fields.Float:
    return fields.Float(required=True, allow_none=True)


class HistoryQuery(Schema):
    """Which series of a metric to return, and other detector settings to try on it."""

    column = fields.String()
    origin = fields.Enum(
        MetricOrigin,
        by_value=True,
        metadata={"description": "Default: the first of monitor, events and catalog that has it."},
    )
    job_id = fields.String(
        metadata={
            "description": "The job that reported it, if several write the dataset. Default: one "
            "with an open finding, or else the last to write."
        }
    )
    until = Time(metadata={"description": "Leave out the points and findings after this time."})
    limit = fields.Integer(
        validate=validate.Range(1, 1000),
        metadata={"description": "How many of the newest points to return. Default: 100."},
    )
    daily = fields.Boolean(
        metadata={
            "description": "Return a collected metric's daily means, including rolled-up days."
        }
    )
    method = fields.Enum(Method, by_value=True)
    sensitivity = fields.Enum(Sensitivity, by_value=True)
    threshold = fields.Float(validate=validate.Range(0, 1000, min_inclusive=False))
    holidays = fields.String(metadata={"description": "A calendar such as US or DE-BY, or none."})

    @post_load
    def _read_holidays(self, query: dict[str, Any], **_: Any) -> dict[str, Any]:
        if "holidays" not in query:
            return query
        try:
            return query | {"holidays": holiday_code(query["holidays"])}
        except ValueError as error:
            raise ValidationError(str(error), "holidays") from None


class ScansQuery(PageQuery):
    """The filters of the list of scans."""

    source = fields.String(load_default=None)
    dataset_id = fields.String(load_default=None)


class _SeriesSchema(Schema):
    """The fields that identify one series of a metric."""

    metric = metric_field(Metric)
    column = text(nullable=True)
    origin = choice(MetricOrigin)
    job_id = text("The job that reported it.", nullable=True)
    period = choice(
        Period, "The period that each point covers. Null if each is an instant.", nullable=True
    )
    timezone = text(nullable=True)


class MetricSchema(_SeriesSchema):
    """One series of a metric, with its newest value."""

    job = one(NameSchema, nullable=True)
    last_at = Time(required=True)
    last_until = Time(required=True)
    last_value = fields.Float(required=True)
    has_open_finding = flag()


class PointSchema(Schema):
    """One value of a metric, with the detector's verdict and the expected range."""

    at = Time(required=True)
    until = Time(required=True)
    value = fields.Float(required=True)
    rows = fields.Integer(required=True, allow_none=True)
    detail = fields.Raw(required=True, metadata=_DETAIL)
    status = choice(
        [*Status, "open", "excluded"],
        "The detector's verdict. Null if the point is recorded but not evaluated.",
        nullable=True,
    )
    reason = text(nullable=True)
    expected = _nullable_number()
    low = _nullable_number()
    high = _nullable_number()


class MetricFindingSchema(Schema):
    """A finding about a metric."""

    id = text()
    kind = choice(Kind)
    level = choice(Level)
    message = text()
    observed = _nullable_number()
    expected = _nullable_number()
    since = Time(required=True)
    evidence_at = Time(required=True)
    resolved_at = Time(required=True, allow_none=True)


class MetricHistorySchema(_SeriesSchema):
    """The points of one series, with the findings about it."""

    method = text()
    points = many(PointSchema)
    findings = many(MetricFindingSchema)


class LineageReadSchema(Schema):
    """The last read of a source's views, or of its query history."""

    read_at = Time(required=True, allow_none=True)
    problem = text("What is missing, such as a grant. It raises no finding.", nullable=True)


class SourceLineageSchema(Schema):
    """What is read from a source for its lineage. Null is what is off, or the dialect lacks."""

    views = fields.Nested(LineageReadSchema, required=True, allow_none=True)
    history = fields.Nested(LineageReadSchema, required=True, allow_none=True)


class SourceSchema(Schema):
    """A configured database, and how its last scan went."""

    name = text()
    scanned_at = Time(required=True, allow_none=True)
    tables = fields.Integer(required=True)
    monitored_tables = fields.Integer(required=True)
    unmatched_monitors = texts()
    error = text(nullable=True)
    error_since = Time(required=True, allow_none=True)
    lineage = fields.Nested(SourceLineageSchema, required=True, allow_none=True)


class ScanSchema(Schema):
    """One scan of a source or table, and what it cost."""

    source = text()
    dataset_id = text("Null for a scan of the catalog.", nullable=True)
    dataset = one(NameSchema, nullable=True)
    at = Time(required=True)
    seconds = fields.Float(required=True)
    statements = fields.Integer(required=True)
    rows = fields.Integer(required=True)
    sample_share = _nullable_number()
    error = text(nullable=True)


_Metrics = page_schema(MetricSchema)


@blueprint.get("/datasets/<dataset_id>/metrics")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, _Metrics)
def get_dataset_metrics(query: dict[str, Any], dataset_id: str) -> dict[str, Any]:
    """List the metrics of a dataset and its columns."""
    with reading() as db:
        return page_of_list(list_metrics(db, config(), SubjectType.DATASET, dataset_id), query)


@blueprint.get("/datasets/<dataset_id>/metrics/<metric>")
@blueprint.arguments(HistoryQuery, location="query")
@blueprint.response(HTTPStatus.OK, MetricHistorySchema)
def get_dataset_metric(query: dict[str, Any], dataset_id: str, metric: str) -> dict[str, Any]:
    """Get a dataset metric's history, oldest first, with its expected range and findings."""
    return _history(SubjectType.DATASET, dataset_id, metric, query)


@blueprint.get("/jobs/<job_id>/metrics")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, _Metrics)
def get_job_metrics(query: dict[str, Any], job_id: str) -> dict[str, Any]:
    """List the metrics of a job."""
    with reading() as db:
        return page_of_list(list_metrics(db, config(), SubjectType.JOB, job_id), query)


@blueprint.get("/jobs/<job_id>/metrics/<metric>")
@blueprint.arguments(HistoryQuery, location="query")
@blueprint.response(HTTPStatus.OK, MetricHistorySchema)
def get_job_metric(query: dict[str, Any], job_id: str, metric: str) -> dict[str, Any]:
    """Get a job metric's history, oldest first, with its expected range and findings."""
    return _history(SubjectType.JOB, job_id, metric, query)


@blueprint.get("/sources")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(SourceSchema))
def get_sources(query: dict[str, Any]) -> dict[str, Any]:
    """List the sources, and whether each can be read."""
    with reading() as db:
        return page_of_list(source_summaries(db, config()), query)


@blueprint.get("/scans")
@blueprint.arguments(ScansQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(ScanSchema))
def get_scans(query: dict[str, Any]) -> dict[str, Any]:
    """List the scans with their cost, newest first."""
    with reading() as db:
        main_id = query["dataset_id"] and get_dataset(db, query["dataset_id"]).id
        found = list_scans(db, page_window(query), query["source"], main_id)
        named = datasets_by_id(db, {scan.dataset_id for scan in found.items if scan.dataset_id})
    return page(
        [asdict(s) | {"dataset": named.get(s.dataset_id or "")} for s in found.items], found
    )


def _history(
    subject_type: SubjectType, subject_id: str, metric: str, query: dict[str, Any]
) -> dict[str, Any]:
    tuning = {key: query.pop(key) for key in _TUNING if key in query}
    with reading() as db:
        wanted = MetricQuery(*parse_metric_name(config(), metric), **query)
        return metric_history(db, config(), subject_type, subject_id, wanted, tuning)

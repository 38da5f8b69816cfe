"""The routes for a dataset's segments, such as the rows of one country."""

from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields, validate

from downriver.config.monitoring import Period
from downriver.errors import DownriverError
from downriver.views.segments import dataset_segments, segment_history
from downriver_server.context import config, reading
from downriver_server.schemas import (
    Time,
    choice,
    count,
    flag,
    many,
    optional_text,
    segment_field,
    text,
    texts,
)

blueprint = Blueprint("segments", __name__, description="A table's metrics by segment.")


class SegmentHistoryQuery(Schema):
    """Which segment to return, and how many of its periods."""

    by = fields.List(
        fields.String(),
        required=True,
        metadata={"description": "The segment's column. Give it twice for a pair."},
    )
    value = fields.List(
        fields.String(), required=True, metadata={"description": "The value of each `by`."}
    )
    column = optional_text("The column that the metric is of.")
    limit = fields.Integer(load_default=60, validate=validate.Range(1, 400))


class SegmentSizeSchema(Schema):
    """One segment, and how many rows it has."""

    segment = segment_field()
    rows = count("In the newest complete period.")
    usual_share = fields.Float(
        required=True, metadata={"description": "Its share of the rows of the last 15 periods."}
    )


class DimensionSchema(Schema):
    """A column, or a pair of columns, by which a table is divided."""

    columns = texts()
    is_judged = flag("False where its values do not last, or rows move between them as they age.")
    segments = many(SegmentSizeSchema)
    other_rows = count("The rows with a null, or with a value that is too rare to be listed.")
    truncated = flag("Whether it has more values than are measured.")


class SegmentMetricSchema(Schema):
    """A metric that is measured for each segment."""

    metric = text()
    column = text(nullable=True)


class SegmentsSchema(Schema):
    """How a table is divided in its newest complete period, and what is measured by segment."""

    at = Time(required=True, allow_none=True)
    dimensions = many(DimensionSchema)
    metrics = many(SegmentMetricSchema)
    unmeasured_columns = texts("The columns that the limit on series leaves out.")
    problem = text("Why the last scan measured no segments.", nullable=True)


class SegmentPointSchema(Schema):
    """A metric in one period: in a segment, and in the rest of its table."""

    at = Time(required=True)
    value = fields.Float(required=True)
    rest = fields.Float(required=True)
    is_anomaly = flag("Whether a finding about the segment covers this period.")


class SegmentHistorySchema(SegmentMetricSchema):
    """One metric of one segment, oldest first."""

    segment = segment_field()
    period = choice(Period)
    timezone = text()
    rest_is_whole_table = flag("True for a custom metric, which has no value for the rest alone.")
    points = many(SegmentPointSchema)
    sql = text("A query for the segment's rows in the last of these periods.")


@blueprint.get("/datasets/<dataset_id>/segments")
@blueprint.response(HTTPStatus.OK, SegmentsSchema)
def get_segments(dataset_id: str) -> dict[str, Any]:
    """List a dataset's segments, and the metrics that each has."""
    with reading() as db:
        return dataset_segments(db, config(), dataset_id)


@blueprint.get("/datasets/<dataset_id>/segments/<metric>")
@blueprint.arguments(SegmentHistoryQuery, location="query")
@blueprint.response(HTTPStatus.OK, SegmentHistorySchema)
def get_segment_metric(query: dict[str, Any], dataset_id: str, metric: str) -> dict[str, Any]:
    """Get a metric's history in one segment, beside the rest of the table."""
    if len(query["by"]) != len(query["value"]):
        raise DownriverError("Give one `value` for each `by`.")
    segment = dict(zip(query["by"], query["value"], strict=True))
    with reading() as db:
        return segment_history(
            db, config(), dataset_id, segment, metric, query["column"], query["limit"]
        )

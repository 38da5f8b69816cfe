"""What lies downstream or upstream."""

from http import HTTPStatus
from typing import Any

from flask import Response, jsonify, request
from flask_smorest import Blueprint
from marshmallow import Schema, fields, validate

from downriver.lineage.impact import DEFAULT_LIMIT
from downriver.lineage.steps import Direction
from downriver.views.impact import impact_csv, impact_view
from downriver_server.context import config, reading
from downriver_server.schemas import NameSchema, Time, many, text, texts

blueprint = Blueprint("impact", __name__, description="Walks of the lineage graph.")


class ImpactQuery(Schema):
    namespace = fields.String()
    name = fields.String(metadata={"description": "The dataset to start from."})
    job = fields.String(metadata={"description": "The job to start from, in place of a name."})
    column = fields.String()
    depth = fields.Integer(validate=validate.Range(min=0))
    at = Time(metadata={"description": "The graph as it stood then."})
    limit = fields.Integer(load_default=DEFAULT_LIMIT, validate=validate.Range(min=1))
    format = fields.String(validate=validate.OneOf(["json", "csv"]))


class ColumnLinkSchema(Schema):
    via = text("The dataset at the link's nearer end.")
    input_column = text("Null: any column.", nullable=True)
    output_column = text("Null: every row, as with a filter or a join.", nullable=True)
    type = text("DIRECT or INDIRECT")
    subtype = text(nullable=True)
    origin = text()


class ImpactDatasetSchema(NameSchema):
    depth = fields.Integer(required=True)
    via = text("The dataset one step nearer the start.", nullable=True)
    via_job = text("The job between the two.", nullable=True)
    origins = texts("Where that edge came from: event, sql, manifest or declaration.")
    held_up = fields.Boolean(
        required=True, metadata={"description": "Reached by the order of jobs, not by data."}
    )
    columns = texts("Null where it is the whole dataset, or unknown.", nullable=True)
    column_links = many(ColumnLinkSchema)
    owners = texts()
    health = fields.String()


class ImpactJobSchema(NameSchema):
    owners = texts()


class ConsumerSchema(NameSchema):
    type = text()
    url = text(nullable=True)
    tier = text(nullable=True)
    owners = texts()


class ImpactSchema(Schema):
    start = fields.Nested(NameSchema)
    datasets = many(ImpactDatasetSchema)
    jobs = many(ImpactJobSchema)
    consumers = many(ConsumerSchema)
    owners = texts()
    truncated = fields.Boolean(required=True, metadata={"description": "`limit` cut it."})
    goes_deeper = fields.Boolean(required=True, metadata={"description": "`depth` cut it."})


@blueprint.get("/impact")
@blueprint.arguments(ImpactQuery, location="query")
@blueprint.response(HTTPStatus.OK, ImpactSchema)
def get_impact(query: dict[str, Any]) -> Response:
    """The blast radius of a dataset, column or job."""
    return _walk(Direction.DOWNSTREAM, query)


@blueprint.get("/upstream")
@blueprint.arguments(ImpactQuery, location="query")
@blueprint.response(HTTPStatus.OK, ImpactSchema)
def get_upstream(query: dict[str, Any]) -> Response:
    """What a dataset, column or job is made from."""
    return _walk(Direction.UPSTREAM, query)


def _walk(direction: Direction, query: dict[str, Any]) -> Response:
    accepted = request.accept_mimetypes.best_match(["application/json", "text/csv"])
    wants_csv = query.pop("format", "csv" if accepted == "text/csv" else "json") == "csv"
    with reading() as db:
        impact = impact_view(db, config(), direction, **query)
    if not wants_csv:
        # Dumping thousands of datasets through the schema would take longer than the walk.
        return jsonify(impact)
    response = Response(impact_csv(impact), mimetype="text/csv")
    response.headers["Content-Disposition"] = 'attachment; filename="impact.csv"'
    response.headers["Downriver-Truncated"] = str(impact["truncated"]).lower()
    return response

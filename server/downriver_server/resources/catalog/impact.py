"""The routes that list what is downstream or upstream of a dataset, column or job."""

import sys
from http import HTTPStatus
from typing import Any

from flask import Response, jsonify, request
from flask_smorest import Blueprint
from marshmallow import Schema, fields, missing, validate
from msgspec import UNSET

from downriver.errors import DownriverError
from downriver.findings.model import Health
from downriver.impact.as_csv import impact_csv, rows_as_csv
from downriver.impact.query import DEFAULT_LIMIT
from downriver.lineage.traverse.neighbours import NodeType
from downriver.lineage.traverse.steps import Direction
from downriver.node_status.model import ImpactState, NodeStatus
from downriver.store.paging import page_of_items
from downriver.views.graph import start_node
from downriver.views.impact import impact_view
from downriver.views.impact_rows import (
    RowFilter,
    table_from,
    table_of_incident,
    teams_in,
    with_states,
)
from downriver_server.context import config, reading
from downriver_server.schemas import (
    NameSchema,
    PageQuery,
    TeamFilter,
    Time,
    UsageSchema,
    any_of,
    choice,
    count,
    flag,
    many,
    one,
    optional_text,
    page,
    page_window,
    status_field,
    text,
    texts,
)

blueprint = Blueprint("impact", __name__, description="Walks of the lineage graph.")

DIRECTIONS = {each.name.lower(): each for each in Direction}
_WARNINGS = "Sentences to show with the answer, such as that the start has no such column."


def direction_field() -> fields.String:
    return fields.String(load_default="downstream", validate=validate.OneOf(DIRECTIONS))


class _StatusUnlessStored(fields.String):
    """A node's `status`, which is left out where the node has none."""

    def __init__(self) -> None:
        usual = status_field("Absent from an incident's `impact`, which is stored.")
        super().__init__(metadata=usual.metadata)

    def get_value(self, *args: Any, **kwargs: Any) -> Any:
        value: object = super().get_value(*args, **kwargs)
        return missing if value is UNSET else value


class ImpactQuery(Schema):
    """Where a walk of the graph starts, and how far it goes."""

    namespace = fields.String()
    name = fields.String(metadata={"description": "The dataset to start from."})
    job = fields.String(metadata={"description": "The job to start from, in place of a name."})
    column = fields.String()
    depth = fields.Integer(validate=validate.Range(min=0))
    at = Time(metadata={"description": "Use the graph as it was at this time."})
    limit = fields.Integer(load_default=DEFAULT_LIMIT, validate=validate.Range(min=1))
    format = fields.String(validate=validate.OneOf(["json", "csv"]))


class ImpactRowsQuery(PageQuery):
    """Where an impact starts, and the filters of its rows."""

    dataset_id = optional_text("The dataset to start from. Give this, job_id or incident_id.")
    job_id = optional_text()
    incident_id = optional_text()
    column = optional_text()
    direction = direction_field()
    depth = fields.Integer(load_default=None, validate=validate.Range(min=0))
    at = Time(load_default=None)
    type = any_of(NodeType)
    status = any_of(NodeStatus)
    state = fields.List(
        fields.Enum(NodeStatus, by_value=True),
        load_default=list,
        metadata={"description": "The same as `status`, by the name of its column in the CSV."},
    )
    health = any_of(Health)
    team = TeamFilter()
    q = optional_text("Part of a name. Letter case is ignored.")
    format = fields.String(
        load_default="json",
        validate=validate.OneOf(["json", "csv"]),
        metadata={"description": "CSV is not paged: it has every row that passes the filters."},
    )


class LinkSchema(Schema):
    """How an output column depends on an input column."""

    input_column = text("Null if any input column may be used.", nullable=True)
    output_column = text(
        "Null if the input affects whole rows, as in a filter or a join.", nullable=True
    )
    type = text("DIRECT or INDIRECT")
    subtype = text(nullable=True)
    origin = text()
    guess = fields.Boolean(
        required=True,
        metadata={"description": "True if the SQL leaves it open, and no known schema settles it."},
    )


class ColumnLinkSchema(LinkSchema):
    """A link between columns, with the dataset that it was reached from."""

    via = text("The id of the dataset at the end of the link nearer the start.")


class ImpactDatasetSchema(NameSchema):
    """A dataset that the walk reached, and how it got there."""

    depth = fields.Integer(required=True)
    via = text("The id of the dataset one step nearer the start.", nullable=True)
    via_job = text("The id of the job between `via` and this dataset.", nullable=True)
    origins = texts("Where that edge came from: event, sql, manifest, declaration or warehouse.")
    held_up = fields.Boolean(
        required=True,
        metadata={
            "description": "True if it is reached because one job waits for another, not by data."
        },
    )
    columns = texts(
        "The columns reached. Null if the whole dataset is, or if they are unknown.", nullable=True
    )
    column_links = many(ColumnLinkSchema)
    usage = one(UsageSchema, nullable=True)
    owners = texts()
    status = _StatusUnlessStored()
    health = choice(Health)


class ImpactJobSchema(NameSchema):
    """A job that the walk reached."""

    owners = texts()
    status = _StatusUnlessStored()


class ConsumerSchema(NameSchema):
    """A dashboard, report, model or other end use of data."""

    type = text()
    url = text(nullable=True)
    tier = text(nullable=True)
    owners = texts()
    status: fields.String = _StatusUnlessStored()


class ImpactStartSchema(NameSchema):
    """The start of a walk, with its present status."""

    status = status_field()


class ImpactSchema(Schema):
    """Everything downstream or upstream of a dataset, column or job."""

    start = fields.Nested(ImpactStartSchema)
    warnings = fields.List(fields.String(), metadata={"description": _WARNINGS})
    datasets = many(ImpactDatasetSchema)
    jobs = many(ImpactJobSchema)
    consumers = many(ConsumerSchema)
    owners = texts()
    truncated = fields.Boolean(
        required=True, metadata={"description": "True if `limit` left datasets out."}
    )
    goes_deeper = fields.Boolean(
        required=True, metadata={"description": "True if the graph goes on beyond `depth`."}
    )


class ImpactRowSchema(NameSchema):
    """One dataset, job or consumer of an impact."""

    type = choice(NodeType)
    depth = count("Steps from the start. Null for a job or consumer.", nullable=True)
    via = one(NameSchema, nullable=True)
    columns = texts(nullable=True)
    usage = one(UsageSchema, nullable=True)
    owners = texts()
    status = status_field("For a resolved incident, what that incident made it.")
    health = choice(Health)
    state = choice(
        ImpactState,
        "The effect of the given incident, or else the worst of any incident.",
        nullable=True,
    )


class ReachedTeamSchema(Schema):
    """A team that owns some of an impact, whatever the filters."""

    team = text()
    count = count("How many of its datasets, jobs and consumers the team owns.")


class ImpactRowsSchema(Schema):
    """One page of an impact's rows."""

    items = many(ImpactRowSchema)
    next = text(nullable=True)
    warnings = texts(_WARNINGS)
    teams = many(ReachedTeamSchema)
    total = count("The number of rows that pass the filters.")
    truncated = flag(
        f"True if the walk stopped at {DEFAULT_LIMIT:,} datasets. With a filter, or for CSV, only "
        "an incident's does."
    )


@blueprint.get("/impact")
@blueprint.arguments(ImpactQuery, location="query")
@blueprint.response(HTTPStatus.OK, ImpactSchema)
def get_impact(query: dict[str, Any]) -> Response:
    """List everything downstream of a dataset, column or job."""
    return _impact_response(Direction.DOWNSTREAM, query)


@blueprint.get("/upstream")
@blueprint.arguments(ImpactQuery, location="query")
@blueprint.response(HTTPStatus.OK, ImpactSchema)
def get_upstream(query: dict[str, Any]) -> Response:
    """List everything upstream of a dataset, column or job."""
    return _impact_response(Direction.UPSTREAM, query)


@blueprint.get("/impact-rows")
@blueprint.arguments(ImpactRowsQuery, location="query")
@blueprint.response(HTTPStatus.OK, ImpactRowsSchema)
def get_impact_rows(query: dict[str, Any]) -> Response | dict[str, Any]:
    """List an impact as rows to filter and page: consumers, datasets by depth, and then jobs."""
    starts = {key: query[key] for key in ("dataset_id", "job_id")}
    if sum(each is not None for each in (*starts.values(), query["incident_id"])) != 1:
        raise DownriverError("Give one of dataset_id, job_id and incident_id.")
    statuses = [*query["status"], *query["state"]]
    wanted = RowFilter(query["type"], query["health"], statuses, query["team"], query["q"])
    # A filter that saw only the nearest rows would say that nothing matches.
    limit = sys.maxsize if any(wanted) or query["format"] == "csv" else DEFAULT_LIMIT
    with reading() as db:
        if query["incident_id"] is not None:
            table = table_of_incident(db, config(), query["incident_id"])
        else:
            node = start_node(db, **starts, column=[query["column"]] if query["column"] else ())
            direction = DIRECTIONS[query["direction"]]
            table = table_from(db, config(), node, direction, query["depth"], query["at"], limit)
        rows = list(filter(wanted.keeps, table.rows))
        if query["format"] == "csv":
            cells = (r._asdict() | {"kind": r.type, "via": r.via and r.via.name} for r in rows)
            return _csv_response(rows_as_csv(cells), table.truncated)
        found = page_of_items(rows, page_window(query))
        items = found.items if query["incident_id"] else with_states(db, config(), found.items)
    about_all = {"total": len(rows), "truncated": table.truncated, "warnings": table.warnings}
    return page(items, found) | about_all | {"teams": teams_in(table.rows)}


def _impact_response(direction: Direction, query: dict[str, Any]) -> Response:
    """Walks the graph, and answers in JSON or CSV as `format` or else the Accept header asks."""
    accepted = request.accept_mimetypes.best_match(["application/json", "text/csv"])
    wants_csv = query.pop("format", "csv" if accepted == "text/csv" else "json") == "csv"
    with reading() as db:
        impact = impact_view(db, config(), direction, **query)
    if not wants_csv:
        # Dumping thousands of datasets through the schema would take longer than the walk.
        return jsonify(impact)
    return _csv_response(impact_csv(impact), impact.truncated)


def _csv_response(csv: str, truncated: bool) -> Response:
    response = Response(csv, mimetype="text/csv")
    name = "impact-truncated.csv" if truncated else "impact.csv"
    response.headers["Content-Disposition"] = f'attachment; filename="{name}"'
    response.headers["Downriver-Truncated"] = str(truncated).lower()
    return response

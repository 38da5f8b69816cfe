"""The routes that return parts of the lineage graph that are small enough to draw."""

from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields

from downriver.finding_kinds import Kind
from downriver.findings.model import Health
from downriver.lineage.traverse.neighbours import NodeType
from downriver.node_status.model import ImpactState
from downriver.views.graph import incident_paths, neighbourhood, neighbours_page, start_node
from downriver_server.context import config, reading
from downriver_server.resources.catalog.impact import DIRECTIONS, LinkSchema, direction_field
from downriver_server.schemas import (
    NameSchema,
    Time,
    bounded_integer,
    choice,
    choices,
    count,
    flag,
    last_seen_field,
    many,
    one,
    optional_text,
    page_window,
    status_field,
    text,
    texts,
)

blueprint = Blueprint("graph", __name__, description="Parts of the graph to draw.")


class _StartQuery(Schema):
    """The node to start from, and the time of the graph."""

    dataset_id = optional_text("The dataset to start from. Give this, job_id or consumer_id.")
    job_id = optional_text()
    consumer_id = optional_text()
    column = fields.List(
        fields.String(), load_default=list, metadata={"description": "The columns to trace."}
    )
    at = Time(
        load_default=None, metadata={"description": "Use the edges as they were at this time."}
    )


class GraphQuery(_StartQuery):
    """How much of the graph to return around the start node."""

    upstream = bounded_integer(1, 20, "Steps to go upstream.", least=0)
    downstream = bounded_integer(1, 20, "Steps to go downstream.", least=0)
    fanout = bounded_integer(
        10, 200, "The most neighbours to add for one node, the unhealthy first."
    )
    limit = bounded_integer(
        60, 500, "The most nodes to return, not counting the jobs between them."
    )


class NeighboursQuery(_StartQuery):
    """Which of a node's neighbours to return."""

    direction = direction_field()
    q = optional_text("Part of a name. Letter case is ignored.")
    shown = fields.List(
        fields.String(),
        load_default=list,
        metadata={"description": "The ids of nodes already drawn. Edges to them are included."},
    )
    limit = bounded_integer(20, 1000, "The most neighbours to return.")
    cursor = optional_text()


class PathsQuery(Schema):
    """The size limit of an incident's graph."""

    limit = bounded_integer(20, 500, "No more paths are added once the graph has this many nodes.")


class NeighbourCountSchema(Schema):
    """How many neighbours a node has on one side, and how many of them are left out."""

    total = count()
    hidden = count("The neighbours that are neither in this response nor in `shown`.")


class GraphNodeSchema(NameSchema):
    """A dataset, job or consumer in the graph."""

    type = choice(NodeType)
    subtype = text("A job's or consumer's own type, such as TASK or dashboard.", nullable=True)
    integration = text("The integration that reported a job.", nullable=True)
    depth = count("Steps from the start, negative upstream.")
    columns = texts(
        "The traced columns. Null if the whole dataset is reached, or they are unknown.",
        nullable=True,
    )
    owners = texts()
    status = status_field("In a resolved incident's graph, what that incident made it.")
    # The kinds of the findings behind `status`. They are `kinds`, except in a resolved incident.
    status_kinds = choices(Kind)
    health = choice(Health, "The present health, even if `at` is given.")
    kinds = choices(Kind)
    state = choice(
        ImpactState, "The worst effect that any incident has on the node.", nullable=True
    )
    incident_ids = texts("The unresolved incidents that affect the node.")
    upstream = one(NeighbourCountSchema)
    downstream = one(NeighbourCountSchema)


class GraphEdgeSchema(Schema):
    """An edge between two nodes, with the job that makes it."""

    source = text(
        "The upstream node. Null if the job's input is unknown or not shown.", nullable=True
    )
    job_id = text(
        "The job between source and target. Null on an edge to a consumer.", nullable=True
    )
    target = text(
        "The downstream node. Null if the job's output is unknown or not shown.", nullable=True
    )
    origins = texts()
    column_links = many(LinkSchema)
    last_seen_at = last_seen_field()
    held_up = flag(
        "True if no data flows here, but the target's job waits for the job that failed."
    )


class GraphSchema(Schema):
    """A part of the lineage graph."""

    nodes = many(GraphNodeSchema)
    edges = many(GraphEdgeSchema)


class NeighboursSchema(GraphSchema):
    """A node with one page of its neighbours."""

    total = count("The number of neighbours that match.")
    next = text(nullable=True)


@blueprint.get("/graph")
@blueprint.arguments(GraphQuery, location="query")
@blueprint.response(HTTPStatus.OK, GraphSchema)
def get_graph(query: dict[str, Any]) -> dict[str, Any]:
    """Get the graph around a node, which comes first, with counts of what is left out."""
    depths = {DIRECTIONS[name]: query[name] for name in ("upstream", "downstream")}
    options = {key: query[key] for key in ("fanout", "limit", "at")}
    with reading() as db:
        return neighbourhood(
            db, config(), start_node(db, **_start_arguments(query)), depths, **options
        )


@blueprint.get("/graph/neighbours")
@blueprint.arguments(NeighboursQuery, location="query")
@blueprint.response(HTTPStatus.OK, NeighboursSchema)
def get_neighbours(query: dict[str, Any]) -> dict[str, Any]:
    """Get a node and one page of its neighbours on one side, the unhealthy first."""
    direction = DIRECTIONS[query["direction"]]
    options = {"search": query["q"], "shown": query["shown"], "at": query["at"]}
    with reading() as db:
        start = start_node(db, **_start_arguments(query))
        return neighbours_page(db, config(), start, direction, page_window(query), **options)


@blueprint.get("/incidents/<incident_id>/graph")
@blueprint.arguments(PathsQuery, location="query")
@blueprint.response(HTTPStatus.OK, GraphSchema)
def get_incident_graph(query: dict[str, Any], incident_id: str) -> dict[str, Any]:
    """Get the paths from an incident's root cause to its symptoms, SLAs and consumers."""
    with reading() as db:
        return incident_paths(db, config(), incident_id, query["limit"])


def _start_arguments(query: dict[str, Any]) -> dict[str, Any]:
    return {key: query[key] for key in ("dataset_id", "job_id", "consumer_id", "column")}

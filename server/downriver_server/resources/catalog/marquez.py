"""The routes of Marquez's read API.

All are under /marquez/api/v1. Those of `blueprint` are under /api/v1 too, and are in the OpenAPI
document. Marquez's own specification describes the answers.
"""

from http import HTTPStatus
from typing import Any

import flask
from flask_smorest import Blueprint

from downriver.ingest.log.by_time import EventFilter
from downriver.lineage.catalog.search import Order, Search
from downriver.marquez.api import jobs, listings, runs
from downriver.marquez.api.answers import Json
from downriver.marquez.api.column_lineage import column_lineage
from downriver.marquez.api.lineage import lineage
from downriver.marquez.api.paths import below_namespaces
from downriver.marquez.api.run_lineage import upstream_runs
from downriver_server.access.policy import MARQUEZ
from downriver_server.context import reading
from downriver_server.marquez_schemas import (
    ColumnLineageQuery,
    EventsQuery,
    FacetsQuery,
    JobsQuery,
    LineageQuery,
    RunLineageQuery,
    SearchQuery,
    SliceQuery,
    slice_of,
)
from downriver_server.problems import CONTENT_TYPE, problem
from downriver_server.resources.ingest.lineage import post_event

blueprint = Blueprint("marquez", __name__, description="Marquez's read API.")
# The routes whose paths Downriver's own API has for something else.
_own_prefix_only = flask.Blueprint("marquez_only", __name__)

_ANSWER = {
    HTTPStatus.OK.value: {
        "description": "As Marquez's specification has it.",
        "content": {"application/json": {"schema": {"type": "object"}}},
    }
}
_REFUSAL = {HTTPStatus.METHOD_NOT_ALLOWED.value: {"description": "Send an event instead."}}


def register_marquez(app: flask.Flask) -> None:
    """Serves all of Marquez's routes under their own prefix."""
    app.register_blueprint(blueprint, url_prefix=MARQUEZ, name="marquez_prefixed")
    app.register_blueprint(_own_prefix_only, url_prefix=MARQUEZ)


@blueprint.after_request
@_own_prefix_only.after_request
def _with_marquez_error_members(response: flask.Response) -> flask.Response:
    """Adds to a problem document the two members that Marquez's clients read."""
    if response.content_type == CONTENT_TYPE:
        given = response.get_json()
        added = {"code": given["status"], "message": given["detail"]}
        response.set_data(flask.json.dumps(given | added))
    return response


@blueprint.get("/namespaces")
@blueprint.arguments(SliceQuery, location="query")
@blueprint.doc(responses=_ANSWER)
def list_namespaces(query: dict[str, Any]) -> Json:
    """List the namespaces of datasets and jobs."""
    with reading() as db:
        return listings.list_namespaces(db, slice_of(query))


@blueprint.get("/namespaces/<names:names>")
@blueprint.arguments(SliceQuery, location="query")
@blueprint.doc(responses=_ANSWER)
def get_below_namespaces(query: dict[str, Any], names: str) -> Json:
    """Get a namespace, or its datasets and jobs with their versions and runs.

    `names` is NAMESPACE, NAMESPACE/datasets[/NAME[/versions[/ID]]],
    NAMESPACE/jobs[/NAME[/versions[/ID]]] or NAMESPACE/jobs/NAME/runs.
    """
    with reading() as db:
        return below_namespaces(db, names, slice_of(query))


@blueprint.get("/jobs/runs/<run_id>")
@blueprint.doc(responses=_ANSWER)
def get_run(run_id: str) -> Json:
    """Get a run with the versions of its job and its datasets."""
    with reading() as db:
        return runs.get_run(db, run_id)


@blueprint.get("/jobs/runs/<run_id>/facets")
@blueprint.arguments(FacetsQuery, location="query")
@blueprint.doc(responses=_ANSWER)
def get_run_facets(query: dict[str, Any], run_id: str) -> Json:
    """Get the run facets or the job facets that a run's events had."""
    with reading() as db:
        return runs.get_run_facets(db, run_id, of_job=query["type"] == "JOB")


@blueprint.get("/lineage")
@blueprint.arguments(LineageQuery, location="query")
@blueprint.doc(responses=_ANSWER)
def get_lineage(query: dict[str, Any]) -> Json:
    """Get the graph of jobs and datasets around a node."""
    with reading() as db:
        return lineage(db, query["node_id"], query["depth"])


@blueprint.get("/column-lineage")
@blueprint.arguments(ColumnLineageQuery, location="query")
@blueprint.doc(responses=_ANSWER)
def get_column_lineage(query: dict[str, Any]) -> Json:
    """Get the graph of the fields that feed those of a node."""
    with reading() as db:
        return column_lineage(
            db, query["node_id"], query["depth"], with_downstream=query["with_downstream"]
        )


@blueprint.get("/runlineage/upstream")
@blueprint.arguments(RunLineageQuery, location="query")
@blueprint.doc(responses=_ANSWER)
def get_upstream_runs(query: dict[str, Any]) -> Json:
    """List a run, the runs that made what it read, and so on."""
    with reading() as db:
        return upstream_runs(db, query["run_id"], query["depth"])


@blueprint.get("/tags")
@blueprint.arguments(SliceQuery, location="query")
@blueprint.doc(responses=_ANSWER)
def list_tags(query: dict[str, Any]) -> Json:
    """List the tags of datasets, columns and jobs."""
    with reading() as db:
        return listings.list_tags(db, slice_of(query))


@blueprint.get("/events/lineage")
@blueprint.arguments(EventsQuery, location="query")
@blueprint.doc(responses=_ANSWER)
def list_events(query: dict[str, Any]) -> Json:
    """List run events by their eventTime."""
    return _events(query, None)


@blueprint.route("/namespaces/<names:names>", methods=["POST", "PUT", "DELETE"])
@blueprint.doc(responses=_REFUSAL)
def change_below_namespaces(names: str) -> flask.Response:
    """Refuse to change a namespace, dataset or job, and say what to do instead."""
    return _refusal(allowed="GET")


@blueprint.post("/jobs/runs/<run_id>/<transition>")
@blueprint.doc(responses=_REFUSAL)
def change_run(run_id: str, transition: str) -> flask.Response:
    """Refuse to start, complete, fail or abort a run, and say what to do instead."""
    return _refusal()


@blueprint.put("/tags/<names:tag>")
@blueprint.doc(responses=_REFUSAL)
def change_tag(tag: str) -> flask.Response:
    """Refuse to create a tag, and say what to do instead."""
    return _refusal()


_own_prefix_only.add_url_rule("/lineage", view_func=post_event, methods=["POST"])


@_own_prefix_only.get("/jobs")
@blueprint.arguments(JobsQuery, location="query")
def list_jobs(query: dict[str, Any]) -> Json:
    with reading() as db:
        return jobs.list_jobs(db, None, slice_of(query), query["last_run_states"])


@_own_prefix_only.get("/search")
@blueprint.arguments(SearchQuery, location="query")
def search(query: dict[str, Any]) -> Json:
    order = {"NAME": Order.NAME, "UPDATED_AT": Order.NEWEST_FIRST, None: Order.DATASETS_FIRST}
    wanted = Search(
        query["q"],
        query["filter"],
        query["namespace"],
        query["after"],
        query["before"],
        order[query["sort"]],
    )
    with reading() as db:
        return listings.search_results(db, wanted, query["limit"])


@_own_prefix_only.get("/sources")
@blueprint.arguments(SliceQuery, location="query")
def list_sources(query: dict[str, Any]) -> Json:
    with reading() as db:
        return listings.list_sources(db, slice_of(query))


@_own_prefix_only.get("/sources/<names:source>")
def get_source(source: str) -> Json:
    with reading() as db:
        return listings.get_source(db, source)


@_own_prefix_only.put("/sources/<names:source>")
def change_source(source: str) -> flask.Response:
    return _refusal(allowed="GET")


# Marquez's specification has neither of these, but its Python client calls them.
@_own_prefix_only.get("/events")
@_own_prefix_only.get("/events/<names:namespace>")
@blueprint.arguments(EventsQuery, location="query")
def list_events_of_namespace(query: dict[str, Any], namespace: str | None = None) -> Json:
    return _events(query, namespace)


def _events(query: dict[str, Any], job_namespace: str | None) -> Json:
    wanted = EventFilter(query["after"], query["before"], job_namespace)
    newest_first = query["sort_direction"] == "DESC"
    with reading() as db:
        return listings.list_events(db, wanted, slice_of(query), newest_first=newest_first)


def _refusal(allowed: str = "") -> flask.Response:
    response = problem(
        HTTPStatus.METHOD_NOT_ALLOWED,
        "Downriver has only the routes of Marquez's API that read. To record a dataset, job or "
        "run, or its tags, send an OpenLineage event to POST /api/v1/lineage. To remove a dataset "
        "or job, run `downriver retire`.",
    )
    response.headers["Allow"] = allowed
    return response

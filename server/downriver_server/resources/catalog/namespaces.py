"""The routes that list the namespaces of datasets and of jobs."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields

from downriver.directory.groups import namespace_sizes
from downriver.lineage.traverse.neighbours import NodeType
from downriver.store.paging import page_of_names
from downriver_server.context import reading
from downriver_server.schemas import PageQuery, page, page_schema, page_window, text

blueprint = Blueprint("namespaces", __name__, description="Where datasets and jobs live.")


class NamespaceSchema(Schema):
    """A namespace, and how many datasets or jobs it holds."""

    name = text()
    count = fields.Integer(required=True)


_Page = page_schema(NamespaceSchema)


@blueprint.get("/dataset-namespaces")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, _Page)
def get_dataset_namespaces(query: dict[str, Any]) -> dict[str, Any]:
    """List the namespaces of live datasets."""
    with reading() as db:
        return _page_of_namespaces(namespace_sizes(db, NodeType.DATASET), query)


@blueprint.get("/job-namespaces")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, _Page)
def get_job_namespaces(query: dict[str, Any]) -> dict[str, Any]:
    """List the namespaces of jobs."""
    with reading() as db:
        return _page_of_namespaces(namespace_sizes(db, NodeType.JOB), query)


def _page_of_namespaces(counts: Mapping[str, int], query: dict[str, Any]) -> dict[str, Any]:
    names = page_of_names(counts, page_window(query))
    return page([{"name": name, "count": counts[name]} for name in names.items], names)

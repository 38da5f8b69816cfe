"""The route that lists the environments."""

from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema

from downriver.views.overview import environments
from downriver_server.context import config, reading
from downriver_server.schemas import PageQuery, count, flag, page_of_list, page_schema, text

blueprint = Blueprint("environments", __name__, description="Production, dev, CI and so on.")


class EnvironmentSchema(Schema):
    """An environment, and how much is in it."""

    name = text()
    alerts = flag("Whether its incidents alert anyone.")
    datasets = count()
    jobs = count()


@blueprint.get("/environments")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(EnvironmentSchema))
def get_environments(query: dict[str, Any]) -> dict[str, Any]:
    """List production, and then the other environments by name."""
    with reading() as db:
        return page_of_list(environments(db, config()), query)

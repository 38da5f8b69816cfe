"""The route that says how the reading of each BI tool went."""

from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema

from downriver.bi.state import ToolState, load_states
from downriver_server.context import config, reading
from downriver_server.schemas import PageQuery, Time, count, page_of_list, page_schema, text, texts

blueprint = Blueprint("BI tools", __name__, description="Where dashboards are read from.")


class BiToolSchema(Schema):
    """A BI tool, as it was last read."""

    name = text()
    type = text()
    dashboards = count()
    read_at = Time(required=True, allow_none=True)
    error = text("Why the last try failed. Its dashboards stay as they were.", nullable=True)
    problems = texts("The first of what is missing from its dashboards, or may be wrong.")
    problem_count = count()


@blueprint.get("/bi-tools")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(BiToolSchema))
def get_bi_tools(query: dict[str, Any]) -> dict[str, Any]:
    """List all configured BI tools."""
    with reading() as db:
        states = load_states(db)
    items = []
    for name, tool in config().bi_tools.items():
        state = states.get(name, ToolState(name))
        items.append({**state._asdict(), "type": tool.type, "dashboards": len(state.sent)})
    return page_of_list(items, query)

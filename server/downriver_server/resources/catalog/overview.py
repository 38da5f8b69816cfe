"""The routes for the overview page, the list of teams, and search."""

from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields, validate

from downriver.directory.search import TYPES
from downriver.finding_kinds import Kind
from downriver.findings.model import Health, Severity
from downriver.node_status.model import NodeStatus
from downriver.views.overview import overview, teams
from downriver.views.search import search_results
from downriver_server.context import config, reading
from downriver_server.resources.alerting.findings import FindingSchema
from downriver_server.resources.catalog.datasets import DatasetSchema
from downriver_server.schemas import (
    NameSchema,
    PageQuery,
    TeamFilter,
    Time,
    bounded_integer,
    choice,
    count,
    counts_by,
    environment_filter,
    flag,
    many,
    one,
    page,
    page_schema,
    page_window,
    status_field,
    text,
    texts,
)

blueprint = Blueprint("overview", __name__, description="The overview, teams and search.")

_PERIODS = {"day": timedelta(days=1), "hour": timedelta(hours=1)}


class OverviewQuery(Schema):
    """The team and the period that the overview covers."""

    team = TeamFilter()
    environment = environment_filter()
    days = bounded_integer(14, 90, "How far back the timeline goes.")
    interval = fields.String(load_default="day", validate=validate.OneOf(_PERIODS))
    limit = bounded_integer(10, 100, "The most items in `worst_datasets` and in `slas.findings`.")


class SearchQuery(Schema):
    """The words and the types of thing to search for."""

    q = fields.String(
        required=True,
        validate=validate.Length(max=1000),
        metadata={"description": "Words that must all be in the name. Letter case is ignored."},
    )
    type = fields.List(fields.String(validate=validate.OneOf(TYPES)), load_default=list)
    limit = bounded_integer(
        20, 1000, "How many of the best matches to return. There is no next page."
    )


_HealthCounts = counts_by("HealthCounts", Health)
_StatusCounts = counts_by("StatusCounts", NodeStatus)
_SeverityCounts = counts_by("SeverityCounts", Severity)


class SlaOverviewSchema(Schema):
    """The SLAs that are at risk or breached."""

    at_risk = count("Datasets with a deadline at risk.")
    breached = count("Datasets that break an SLA.")
    findings = many(FindingSchema)


class KindCountSchema(Schema):
    """The number of findings of one kind."""

    kind = choice(Kind)
    count = count()


class TimelinePeriodSchema(Schema):
    """The findings that began in one hour or day, counted by kind."""

    start = Time(required=True)
    end = Time(required=True)
    kinds = many(KindCountSchema)


class OverviewSchema(Schema):
    """The state of the whole platform, or of one team's part of it."""

    incidents = one(_SeverityCounts)
    # As the list of incidents has them with `with_reached=true`.
    incidents_with_reached = one(_SeverityCounts)
    slas = one(SlaOverviewSchema)
    datasets = one(_HealthCounts)
    dataset_statuses = one(_StatusCounts)
    jobs = one(_HealthCounts)
    job_statuses = one(_StatusCounts)
    worst_datasets = many(DatasetSchema)
    timeline = many(TimelinePeriodSchema)


class TeamSchema(Schema):
    """A team or other owner, and how much it owns."""

    name = text()
    configured = flag("True for a team in downriver.yml, and false for any other owner.")
    datasets = count()
    jobs = count()
    consumers = count()
    incidents = count("The unresolved incidents that the team must act on.")


class SearchResultSchema(NameSchema):
    """A dataset, column, job or consumer whose name matches a search."""

    type = choice(TYPES, "For a column, the other fields describe its dataset.")
    column = text(nullable=True)
    environment = text()
    owners = texts()
    status = status_field()
    health = choice(Health)


@blueprint.get("/overview")
@blueprint.arguments(OverviewQuery, location="query")
@blueprint.response(HTTPStatus.OK, OverviewSchema)
def get_overview(query: dict[str, Any]) -> dict[str, Any]:
    """Get counts of unresolved incidents, SLAs at risk or breached, health, and new findings."""
    period = _PERIODS[query.pop("interval")]
    with reading() as db:
        return overview(db, config(), datetime.now(UTC), period=period, **query)


@blueprint.get("/teams")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(TeamSchema))
def get_teams(query: dict[str, Any]) -> dict[str, Any]:
    """List teams and other owners by name."""
    with reading() as db:
        found = teams(db, config(), page_window(query))
    return page(found.items, found)


class SearchResultPageSchema(Schema):
    """The best matches of a search."""

    items = many(SearchResultSchema)
    next = text("Always null.", nullable=True)
    truncated = flag("True if more things match than are listed.")


@blueprint.get("/search")
@blueprint.arguments(SearchQuery, location="query")
@blueprint.response(HTTPStatus.OK, SearchResultPageSchema)
def get_search(query: dict[str, Any]) -> dict[str, Any]:
    """Find datasets, columns, jobs and consumers by name, the best match first."""
    types = [each for each in TYPES if each in (query["type"] or TYPES)]
    with reading() as db:
        results, truncated = search_results(db, config(), query["q"], types, query["limit"])
    return page(results) | {"truncated": truncated}

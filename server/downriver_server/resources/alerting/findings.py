"""The route that lists findings."""

from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields, validate
from sqlalchemy import Connection

from downriver.anomalies.kinds import KINDS
from downriver.directory.groups import owned_by
from downriver.errors import DownriverError
from downriver.finding_kinds import Kind
from downriver.findings.listing import FindingFilter, list_findings
from downriver.findings.model import Level
from downriver.findings.resolution import Resolution
from downriver.incidents.listing import finding_ids
from downriver.incidents.payload import finding_payloads
from downriver.incidents.records import get_incident
from downriver.lineage.datasets import get_dataset
from downriver.lineage.jobs import get_job
from downriver.lineage.traverse.name_resolver import NameResolver
from downriver_server.context import reading
from downriver_server.schemas import (
    NameSchema,
    PageQuery,
    TeamFilter,
    Time,
    any_of,
    choice,
    environment_filter,
    metric_field,
    one,
    optional_text,
    page,
    page_schema,
    page_window,
    segment_field,
    text,
)

blueprint = Blueprint("findings", __name__, description="Open and resolved findings.")


class FindingsQuery(PageQuery):
    """The filters of the list of findings."""

    since = Time(
        load_default=None,
        metadata={"description": "Only findings that began at or after this time."},
    )
    until = Time(
        load_default=None, metadata={"description": "Only findings that began before this time."}
    )
    kind = any_of(Kind)
    state = fields.String(load_default=None, validate=validate.OneOf(["open", "resolved"]))
    team = TeamFilter()
    environment = environment_filter()
    dataset_id = optional_text()
    job_id = optional_text()
    incident_id = optional_text()


class LocatedSchema(Schema):
    """Where a finding or cause lies, and when it began."""

    dataset = one(NameSchema, nullable=True)
    column = text(nullable=True)
    job = one(NameSchema, nullable=True)
    since = Time(required=True)


class TrendSchema(Schema):
    """A metric in the last periods, oldest first: in a segment, and in the rest of its table."""

    segment = fields.List(fields.Float(), required=True)
    rest = fields.List(fields.Float(), required=True)


class InSegmentSchema(Schema):
    """The rows that a finding or cause is about."""

    segment = segment_field("Null where it is about the whole table.", nullable=True)
    segment_sql = text("A query for the segment's rows.", nullable=True)
    trend = one(TrendSchema, nullable=True)


class FindingSchema(LocatedSchema, InSegmentSchema):
    """One problem that was found in a dataset or job."""

    id = text()
    kind = choice(Kind)
    level = choice(Level)
    metric = metric_field(
        KINDS, "The metric that a detector flagged. Null for any other finding.", nullable=True
    )
    observed = fields.Float(required=True, allow_none=True)
    expected = fields.Float(required=True, allow_none=True)
    message = text()
    resolved_at = Time(required=True, allow_none=True)
    resolution = choice(Resolution, "Why it resolved.", nullable=True)
    incident_id = text(nullable=True)


@blueprint.get("/findings")
@blueprint.arguments(FindingsQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(FindingSchema))
def get_findings(query: dict[str, Any]) -> dict[str, Any]:
    """List findings by when they began, newest first."""
    if query["dataset_id"] and query["job_id"]:
        raise DownriverError("A finding is about a dataset or a job. Give one of the two ids.")
    with reading() as db:
        subjects = subject_ids(db, query)
        incident = query["incident_id"] and get_incident(db, query["incident_id"])
        wanted = FindingFilter(
            since=query["since"],
            until=query["until"],
            kinds=query["kind"],
            is_open=query["state"] == "open" if query["state"] else None,
            subject_ids=NameResolver(db).with_aliases(subjects),
            environment=query["environment"],
            subjects=owned_by(query["team"]),
            ids=finding_ids(incident.id) if incident else None,
        )
        found = list_findings(db, page_window(query), wanted)
        return page(finding_payloads(db, found.items), found)


def subject_ids(db: Connection, query: dict[str, Any]) -> list[str]:
    """Returns the stored ids of the dataset and the job that a query names, if it names any."""
    finders: dict[str, Any] = {"dataset_id": get_dataset, "job_id": get_job}
    return [find(db, query[key]).id for key, find in finders.items() if query[key]]

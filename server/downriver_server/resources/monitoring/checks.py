"""The routes for the results of checks and contracts, and for the data gate."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields
from sqlalchemy import Connection

from downriver.checks.stored import StoredSuite, list_suites
from downriver.checks.suites import SuiteOrigin
from downriver.contracts.check import Outcome
from downriver.contracts.reconcile.compare import Mismatch
from downriver.directory.groups import owned_by
from downriver.findings.model import Severity
from downriver.lineage.datasets import get_dataset
from downriver.store.paging import Page
from downriver.views.checks import PRODUCER, checks_of_dataset, suite_summaries
from downriver.views.gate import data_gate
from downriver_server.context import config, reading
from downriver_server.incident_schemas import IncidentSchema
from downriver_server.schemas import (
    NameSchema,
    PageQuery,
    TeamFilter,
    Time,
    any_of,
    choice,
    count,
    counts_by,
    flag,
    many,
    one,
    optional_text,
    page,
    page_of_list,
    page_schema,
    page_window,
    text,
    texts,
)

blueprint = Blueprint("checks", __name__, description="Checks, contracts and the data gate.")


class DatasetChecksQuery(PageQuery):
    """Which of a dataset's checks to list."""

    with_reported = fields.Boolean(
        load_default=False,
        metadata={"description": "Also the tests that jobs report, with the worst results first."},
    )


class CheckSchema(Schema):
    """The newest result of one check."""

    name = text()
    origin = choice([*SuiteOrigin, PRODUCER])
    declared_in = text(
        "The file, or the name in downriver.yml, that declares it, or the job that reported it."
    )
    column = text(nullable=True)
    kind = text()
    result = choice(Outcome)
    observed = fields.Float(required=True, allow_none=True)
    message = text()
    checked_at = Time(
        required=True,
        allow_none=True,
        metadata={
            "description": "Null for a deadline that is evaluated from writes, without a scan."
        },
    )


class SuitesQuery(PageQuery):
    """The filters that the lists of contracts and SLAs share."""

    dataset_id = optional_text()
    team = TeamFilter()


class ContractsQuery(SuitesQuery):
    """The filters of the list of contracts."""

    origin = any_of(SuiteOrigin)


class DifferingValueSchema(Schema):
    """One column's value in the origin and in the copy."""

    column = text()
    origin = text(nullable=True)
    copy = text(nullable=True)
    withheld = flag("True if a source's settings forbid storing the values.")


class DifferingRowSchema(Schema):
    """A row that differs between a table and its origin."""

    mismatch = choice(Mismatch)
    key = fields.List(fields.String(allow_none=True), required=True)
    values = many(DifferingValueSchema)


class DifferencesSchema(Schema):
    """The differences that a reconciliation found."""

    origin_source = text()
    origin_table = text()
    origin_rows = count()
    copy_rows = count()
    key_columns = texts()
    counts = one(counts_by("MismatchCounts", Mismatch))
    is_lower_bound = flag(
        "True if too many rows differed to compare them all, so the counts may be too low."
    )
    rows = many(DifferingRowSchema)


class ContractSchema(Schema):
    """The newest results of a contract or reconciliation on one table."""

    id = text()
    origin = choice(SuiteOrigin)
    declared_in = text("The file, or the name in downriver.yml, that declares it.")
    source = text(nullable=True)
    table = text("Null if the checks are not about one table.", nullable=True)
    dataset = one(NameSchema, nullable=True)
    result = choice(Outcome, "The worst result among its checks.")
    counts = one(counts_by("ResultCounts", Outcome))
    message = text("The worst check's message, or why the source could not be read.", nullable=True)
    checked_at = Time(required=True, allow_none=True)
    differences = one(DifferencesSchema, nullable=True)


class GateQuery(Schema):
    """The dataset to gate, and the severity that fails it."""

    since = Time(
        load_default=None,
        metadata={"description": "An earlier response's `at`. Checks run since then are current."},
    )
    name = fields.String(required=True)
    namespace = fields.String(load_default=None)
    severity = fields.Enum(
        Severity,
        by_value=True,
        load_default=Severity.LOW,
        metadata={"description": "The lowest severity of incident that fails the gate."},
    )


class GateSchema(Schema):
    """Whether a dataset passes the gate, and what stops it."""

    dataset = fields.Nested(NameSchema, required=True)
    passed = fields.Boolean(required=True)
    incidents = many(IncidentSchema)
    new_findings = texts(
        "The messages of findings that are in no incident yet. They fail the gate too."
    )
    at = Time(required=True)
    settled = flag("False while work that could change the answer is still pending.")


@blueprint.get("/datasets/<dataset_id>/checks")
@blueprint.arguments(DatasetChecksQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(CheckSchema))
def get_checks(query: dict[str, Any], dataset_id: str) -> dict[str, Any]:
    """List the newest result of each of a dataset's checks."""
    with reading() as db:
        now = datetime.now(UTC)
        checks = checks_of_dataset(db, dataset_id, now, with_reported=query["with_reported"])
    return page_of_list(checks, query)


@blueprint.get("/contracts")
@blueprint.arguments(ContractsQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(ContractSchema))
def get_contracts(query: dict[str, Any]) -> dict[str, Any]:
    """List contracts and reconciliations, once for each of their tables."""
    origins = query["origin"] or [SuiteOrigin.CONTRACT, SuiteOrigin.RECONCILIATION]
    with reading() as db:
        found = find_suites(db, query, origins)
        return page(suite_summaries(db, found.items, datetime.now(UTC)), found)


@blueprint.get("/gate")
@blueprint.arguments(GateQuery, location="query")
@blueprint.response(HTTPStatus.OK, GateSchema)
def get_gate(query: dict[str, Any]) -> dict[str, Any]:
    """Check a dataset, and everything upstream of it, for unresolved incidents."""
    with reading() as db:
        return data_gate(
            db, config(), query["name"], query["namespace"], query["severity"], query["since"]
        )


def find_suites(
    db: Connection, query: dict[str, Any], origins: list[SuiteOrigin]
) -> Page[StoredSuite]:
    """Returns the page of suites with these origins that a SuitesQuery asks for."""
    main_id = query["dataset_id"] and get_dataset(db, query["dataset_id"]).id
    owned = owned_by(query["team"])
    return list_suites(
        db, page_window(query), origins, label=query.get("name"), main_id=main_id, among_ids=owned
    )

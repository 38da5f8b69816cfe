"""The routes for datasets and the history of their columns."""

from dataclasses import replace
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields

from downriver.directory.listing import find_datasets
from downriver.finding_kinds import Kind
from downriver.findings.model import Health
from downriver.lineage.schema_diff import ChangeKind
from downriver.views.datasets import dataset_page, dataset_summaries, schema_versions
from downriver_server.context import config, reading
from downriver_server.schemas import (
    NameQuery,
    NameSchema,
    PageQuery,
    TagSchema,
    Time,
    UsageSchema,
    choice,
    choices,
    count,
    list_filter,
    many,
    one,
    page,
    page_of_list,
    page_schema,
    page_window,
    status_field,
    text,
    texts,
)

blueprint = Blueprint("datasets", __name__, description="Tables, files and topics.")


class DatasetsQuery(NameQuery):
    """The filters of the list of datasets."""

    stale = fields.Boolean(
        load_default=False,
        metadata={"description": "Only those that are late by a detector, an SLA or a check."},
    )


class DatasetSchema(NameSchema):
    """A dataset with its owners and health."""

    environment = text()
    owners = texts()
    status = status_field()
    health = choice(Health)
    health_score = count("From 0 to 100. Null until the dataset is evaluated.", nullable=True)
    kinds = choices(Kind)
    last_written_at = Time(required=True, allow_none=True)


class ColumnSchema(Schema):
    """A column's name and type."""

    name = text("A nested field has a dotted path, such as address.city.")
    type = text(nullable=True)


class DatasetDetailSchema(DatasetSchema):
    """A dataset with its aliases, columns, tags and facets."""

    owners_reason = text(nullable=True)
    aliases = many(NameSchema)
    columns = many(ColumnSchema)
    dropped_at = Time(required=True, allow_none=True)
    retired_at = Time(required=True, allow_none=True)
    usage = one(UsageSchema, nullable=True)
    description = text(nullable=True)
    tags = many(TagSchema)
    facets = fields.Dict(
        required=True, metadata={"description": "The newest version of each facet, as it was sent."}
    )


class ColumnChangeSchema(Schema):
    """A change to one column between two versions of a schema."""

    kind = choice(ChangeKind)
    column = text()
    before = one(ColumnSchema, nullable=True)
    after = one(ColumnSchema, nullable=True)
    breaking = fields.Boolean(required=True)
    message = text()


class ColumnsVersionSchema(Schema):
    """One version of a dataset's schema, with its changes from the version before."""

    observer = text()
    since = Time(required=True)
    columns = many(ColumnSchema)
    changes = many(ColumnChangeSchema)


@blueprint.get("/datasets")
@blueprint.arguments(DatasetsQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(DatasetSchema))
def get_datasets(query: dict[str, Any]) -> dict[str, Any]:
    """List live datasets. A dataset is also found by its aliases."""
    with reading() as db:
        wanted = replace(list_filter(query), only_stale=query["stale"])
        found = find_datasets(db, page_window(query), wanted)
        return page(dataset_summaries(db, config(), found.items, datetime.now(UTC)), found)


@blueprint.get("/datasets/<dataset_id>")
@blueprint.response(HTTPStatus.OK, DatasetDetailSchema)
def get_dataset(dataset_id: str) -> dict[str, Any]:
    """Get one dataset, by its id or by any id that it has had."""
    with reading() as db:
        return dataset_page(db, config(), dataset_id, datetime.now(UTC))


@blueprint.get("/datasets/<dataset_id>/schemas")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(ColumnsVersionSchema))
def get_schema_versions(query: dict[str, Any], dataset_id: str) -> dict[str, Any]:
    """List the versions of a dataset's schema, newest first."""
    with reading() as db:
        return page_of_list(schema_versions(db, dataset_id), query)

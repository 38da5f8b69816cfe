"""The route that lists the gaps in the lineage graph, for `downriver doctor`."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields, validate

from downriver.views.doctor import lineage_gaps
from downriver_server.context import config, reading
from downriver_server.schemas import NameSchema, Time, many, text

blueprint = Blueprint("doctor", __name__, description="Where the graph is wrong or incomplete.")


class DoctorQuery(Schema):
    """The most items to list of each kind of gap."""

    limit = fields.Integer(load_default=100, validate=validate.Range(1, 1000))


class SplitDatabaseSchema(Schema):
    """Two namespaces that look like the same database."""

    main = text()
    other = text()
    shared_names = fields.Integer(required=True)


class UnlabelledSchemaSchema(Schema):
    """Schemas that count as production, and look like a developer's or a pull request's."""

    environment = text("The environment that they probably belong to.")
    pattern = text("A glob of their tables.")
    reason = text()


class SilentProducerSchema(Schema):
    """A producer that has stopped sending events."""

    name = text()
    namespace = text()
    newest_event_at = Time(required=True)


class UnreadSqlSchema(Schema):
    """A job, and one statement of its SQL that was not fully understood."""

    namespace = text()
    name = text("The job's name.")
    problem = text()


class UnreadSourceSchema(Schema):
    """What keeps the lineage of a source from being read in full."""

    source = text()
    part = text("`views` or `history`.")
    problem = text()


class SetAsideEventSchema(Schema):
    """A stored event that could not be added to the graph."""

    id = text()
    received_at = Time(required=True)
    reason = text()


def _section_schema(item: type[Schema]) -> type[Schema]:
    """Builds the schema of one kind of gap: its first items, and their total."""
    members = {"items": many(item), "total": fields.Integer(required=True)}
    return type(f"{item.__name__.removesuffix('Schema')}SectionSchema", (Schema,), members)


_Datasets = _section_schema(NameSchema)


class DoctorSchema(Schema):
    """The gaps in the lineage graph, by kind."""

    rebuild_due = fields.Boolean(
        required=True,
        metadata={"description": "An earlier version derived the graph. Run `downriver rebuild`."},
    )
    unlabelled_schemas = fields.Nested(_section_schema(UnlabelledSchemaSchema), required=True)
    environments_to_add = text(
        "The `environments` section that would label those schemas, as YAML.", nullable=True
    )
    split_databases = fields.Nested(_section_schema(SplitDatabaseSchema), required=True)
    aliases_to_add = text(
        "The `aliases` section that would join the split databases, as YAML.", nullable=True
    )
    unowned_datasets = fields.Nested(_Datasets, required=True)
    unwritten_datasets = fields.Nested(_Datasets, required=True)
    silent_producers = fields.Nested(_section_schema(SilentProducerSchema), required=True)
    unread_sql = fields.Nested(_section_schema(UnreadSqlSchema), required=True)
    unread_sources = fields.Nested(_section_schema(UnreadSourceSchema), required=True)
    set_aside_events = fields.Nested(_section_schema(SetAsideEventSchema), required=True)


@blueprint.get("/doctor")
@blueprint.arguments(DoctorQuery, location="query")
@blueprint.response(HTTPStatus.OK, DoctorSchema)
def get_lineage_gaps(query: dict[str, Any]) -> dict[str, Any]:
    """List the gaps in the lineage graph."""
    with reading() as db:
        return lineage_gaps(db, config(), datetime.now(UTC), query["limit"])

"""The route that takes dbt's artifacts."""

from http import HTTPStatus

from flask_smorest import Blueprint
from marshmallow import Schema, fields

from downriver.ingest.importers.dbt.upload import events_of_upload, read_upload
from downriver.ingest.intake.limits import LARGEST_DBT_UPLOAD
from downriver_server.access.namespaces import allowed_namespaces
from downriver_server.body import read_body
from downriver_server.context import context, writing
from downriver_server.schemas import text

blueprint = Blueprint("dbt", __name__, description="Takes dbt's artifacts.")


class DbtUploadSchema(Schema):
    """The contents of dbt's artifacts, and the namespaces to put them in."""

    namespace = text("The datasets' namespace.")
    job_namespace = fields.String(load_default="dbt")
    target = fields.String(
        allow_none=True, metadata={"description": "The target, if run_results does not name it."}
    )
    targets = fields.List(
        fields.String(), metadata={"description": "The names of all the project's targets."}
    )
    manifest = fields.Dict()
    run_results = fields.Dict()
    catalog = fields.Dict()
    sources = fields.Dict()


class DbtUploadResultSchema(Schema):
    """The outcome of an upload."""

    events = fields.Integer(
        required=True, metadata={"description": "The number of events that were made of them."}
    )


@blueprint.post("/dbt/artifacts")
@blueprint.doc(requestBody={"content": {"application/json": {"schema": DbtUploadSchema}}})
@blueprint.response(HTTPStatus.CREATED, DbtUploadResultSchema)
def upload_artifacts() -> dict[str, int]:
    """Store the contents of manifest.json, run_results.json, catalog.json and sources.json."""
    upload = read_upload(read_body(LARGEST_DBT_UPLOAD))
    allowed_namespaces().require(upload.job_namespace)
    with writing() as db:
        events = events_of_upload(db, upload)
    context().log.append(allowed_namespaces().restricted(events))
    return {"events": len(events)}

"""The routes that retire datasets, jobs and consumers, and bring them back."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields, validate
from sqlalchemy import Connection

from downriver.access.team_limits import require_subjects
from downriver.lineage.consumers import get_consumer
from downriver.lineage.datasets import get_dataset
from downriver.lineage.jobs import get_job
from downriver.lineage.retirement import by_hand, candidates
from downriver.lineage.retirement.candidates import Candidate
from downriver.lineage.traverse.neighbours import NodeType
from downriver_server.actor import current_rights, record_action
from downriver_server.context import config, reading, writing
from downriver_server.schemas import (
    NameSchema,
    PageQuery,
    Time,
    any_of,
    choice,
    optional_text,
    page_of_list,
    page_schema,
    text,
)

blueprint = Blueprint("retirements", __name__, description="Things that have come to an end.")


class CandidatesQuery(PageQuery):
    """Which datasets, jobs and consumers to list."""

    match = fields.String(required=True, metadata={"description": "A name or a glob."})
    type = any_of(NodeType)
    namespace = optional_text()
    environment = optional_text()
    retired = fields.Boolean(
        load_default=False, metadata={"description": "List what is retired, and not the rest."}
    )


class RetirementCandidateSchema(NameSchema):
    """A dataset, job or consumer that can be retired, or that is retired."""

    type = choice(NodeType)
    environment = text()
    retired_at = Time(required=True, allow_none=True)


class RetirementsSchema(Schema):
    """The ids of datasets, jobs and consumers."""

    ids = fields.List(fields.String(), required=True, validate=validate.Length(1, 1000))
    actor = optional_text("The name to record. Once a token exists, its name is used instead.")


@blueprint.get("/retirement-candidates")
@blueprint.arguments(CandidatesQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(RetirementCandidateSchema))
def get_candidates(query: dict[str, Any]) -> dict[str, Any]:
    """List the datasets, jobs and consumers that fit a glob, to see what retiring it would take."""
    types = [each for each in NodeType if each in (query["type"] or NodeType)]
    filters = {key: query[key] for key in ("namespace", "environment", "retired")}
    with reading() as db:
        return page_of_list(candidates.matching(db, query["match"], types, **filters), query)


@blueprint.post("/retirements")
@blueprint.arguments(RetirementsSchema)
@blueprint.response(HTTPStatus.NO_CONTENT)
def post_retirements(body: dict[str, Any]) -> None:
    """Retire datasets, jobs and consumers. Their history stays, and a later event revives them."""
    with writing() as db:
        require_subjects(db, config(), current_rights(), body["ids"])
        _audit(db, "retire", by_hand.retire(db, body["ids"], datetime.now(UTC)), body["actor"])


@blueprint.post("/retirements/undo")
@blueprint.arguments(RetirementsSchema)
@blueprint.response(HTTPStatus.NO_CONTENT)
def undo_retirements(body: dict[str, Any]) -> None:
    """Bring back datasets, jobs and consumers that are retired."""
    with writing() as db:
        _audit(db, "bring_back", by_hand.bring_back(db, body["ids"]), body["actor"])
        # Owners are inherited along edges, which are closed while something is retired. So the
        # check comes last, and a refusal rolls the change back.
        require_subjects(db, config(), current_rights(), body["ids"])


@blueprint.delete("/datasets/<dataset_id>")
@blueprint.response(HTTPStatus.NO_CONTENT)
def retire_dataset(dataset_id: str) -> None:
    """Retire a dataset, and the jobs that write or test nothing else."""
    _retire_one(get_dataset, dataset_id)


@blueprint.delete("/jobs/<job_id>")
@blueprint.response(HTTPStatus.NO_CONTENT)
def retire_job(job_id: str) -> None:
    """Retire a job. Its edges close, and nobody waits for its runs."""
    _retire_one(get_job, job_id)


@blueprint.delete("/consumers/<consumer_id>")
@blueprint.response(HTTPStatus.NO_CONTENT)
def retire_consumer(consumer_id: str) -> None:
    """Retire a consumer, which takes it out of every blast radius."""
    _retire_one(get_consumer, consumer_id)


def _retire_one(get: Callable[[Connection, str], Any], given_id: str) -> None:
    with writing() as db:
        ids = [get(db, given_id).id]
        require_subjects(db, config(), current_rights(), ids)
        _audit(db, "retire", by_hand.retire(db, ids, datetime.now(UTC)))


def _audit(
    db: Connection, verb: str, subjects: Iterable[Candidate], actor: str | None = None
) -> None:
    for each in subjects:
        detail = f"{each.name} in {each.namespace}"
        record_action(db, f"{each.type}.{verb}", each.id, detail, given_name=actor)

"""Writes an extract set-wise: the number of statements does not grow with the batch."""

from collections.abc import Sequence

from sqlalchemy import Connection

from downriver.ingest.extract import Extract
from downriver.ingest.senders import note_senders
from downriver.ingest.shaping import shape_of
from downriver.ingest.statements import Statements
from downriver.lineage import derived, history, liveness
from downriver.lineage.assertions import store_assertions
from downriver.lineage.documents import missing_documents, store_documents
from downriver.lineage.names import DatasetName
from downriver.lineage.registry import register
from downriver.lineage.runs import Run
from downriver.lineage.tables import shapes


def save(db: Connection, extract: Extract, replaced: Sequence[Run]) -> tuple[set[str], set[str]]:
    """Returns the datasets and the jobs that are to be judged again."""
    statements = extract.statements
    pointed_at = _save_shapes(db, extract) | statements.pointed_at | extract.observations.old_names
    unsettled = register(db, statements.listed, "in_events") | register(db, pointed_at, None)
    unsettled |= _save_statements(db, statements)
    store_documents(db, extract.observations.schemas)
    unsettled |= history.replace_reports(db, [run.id for run in replaced], extract.reports)
    unsettled |= history.replace_runs(db, replaced, extract.runs)
    unsettled |= history.add_declarations(db, extract.declarations)
    liveness.settle(db, unsettled)

    jobs = {run.job_id for run in (*replaced, *extract.runs)}
    datasets = unsettled | {report.dataset_id for report in extract.reports}
    return datasets, jobs | history.jobs_of_relatives(db, extract.runs)


def _save_shapes(db: Connection, extract: Extract) -> set[DatasetName]:
    """Only a shape that is new is worked out, so a repeating job's SQL is parsed once."""
    new = {
        key: shape_of(*extract.shapes[key]) for key in missing_documents(db, extract.shapes, shapes)
    }
    store_documents(
        db, {key: body for each in new.values() for key, body in each.column_maps.items()}
    )
    store_documents(db, {key: each.shape for key, each in new.items()}, shapes)
    return {name for each in new.values() for name in each.names}


def _save_statements(db: Connection, statements: Statements) -> set[str]:
    derived.update_jobs(db, statements.jobs.store(db), statements.job_names)
    derived.update_consumers(db, statements.consumers.store(db))
    store_assertions(db, statements.assertions)
    note_senders(db, statements.producers)
    return derived.update_datasets(db, statements.datasets.store(db))

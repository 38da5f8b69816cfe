"""Writes an extract set-wise: the number of statements does not grow with the batch."""

from collections.abc import Sequence

from sqlalchemy import Connection

from downriver.ingest.extract import Extract
from downriver.ingest.new_shapes import NewShapes
from downriver.ingest.senders import note_senders
from downriver.ingest.statements import Statements
from downriver.lineage import derived, history, liveness
from downriver.lineage.assertions import store_assertions
from downriver.lineage.documents import store_documents
from downriver.lineage.registry import register
from downriver.lineage.runs import Run


def save(
    db: Connection, extract: Extract, new_shapes: NewShapes, replaced: Sequence[Run]
) -> tuple[set[str], set[str]]:
    """Returns the datasets and the jobs that are to be judged again."""
    new_shapes.begin(db, extract.shapes)
    statements = extract.statements
    pointed_at = statements.pointed_at | extract.observations.old_names
    unsettled = register(db, statements.listed, "in_events") | register(db, pointed_at, None)
    unsettled |= _save_statements(db, statements)
    store_documents(db, extract.observations.schemas)
    unsettled |= history.replace_reports(db, [run.id for run in replaced], extract.reports)
    # As late as can be, so that the SQL is read meanwhile.
    unsettled |= register(db, new_shapes.store(db) - statements.listed, None)
    unsettled |= history.replace_runs(db, replaced, extract.runs)
    unsettled |= history.add_declarations(db, extract.declarations)
    liveness.settle(db, unsettled)

    jobs = {run.job_id for run in (*replaced, *extract.runs)}
    datasets = unsettled | {report.dataset_id for report in extract.reports}
    return datasets, jobs | history.jobs_of_relatives(db, extract.runs)


def _save_statements(db: Connection, statements: Statements) -> set[str]:
    derived.update_jobs(db, statements.jobs.store(db), statements.job_names)
    derived.update_consumers(db, statements.consumers.store(db))
    store_assertions(db, statements.assertions)
    note_senders(db, statements.producers)
    return derived.update_datasets(db, statements.datasets.store(db))

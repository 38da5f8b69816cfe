"""Writes an extracted batch to the graph. `save` lists the writes in order.

Each write handles all of its rows at once, so the number of SQL statements does not grow with the
batch.
"""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection

from downriver.ingest.extract.batch import Extract
from downriver.ingest.extract.run_lineage import LineageResult
from downriver.ingest.extract.updates import Updates
from downriver.ingest.log.senders import record_senders
from downriver.ingest.projector.new_lineages import store_new_lineages
from downriver.lineage.changed import ChangedSubjects
from downriver.lineage.documents import store_documents
from downriver.lineage.environments.labels import relabel
from downriver.lineage.retirement.effects import follow_events
from downriver.lineage.runs.assertions import store_assertions
from downriver.lineage.runs.model import Run, RunState
from downriver.lineage.runs.one_offs import one_off_jobs_affected_by
from downriver.lineage.write import derived, liveness, runs
from downriver.lineage.write.edge_patterns import refresh_patterns
from downriver.lineage.write.edge_replay import Replay
from downriver.lineage.write.registry import register
from downriver.lineage.write.replaced import refresh_replaced_edges


def save(
    db: Connection,
    extract: Extract,
    new_lineages: Mapping[str, LineageResult],
    stored_runs: Sequence[Run],
    replays: Mapping[str, Replay],
) -> ChangedSubjects:
    """Writes a batch to the graph, replacing `stored_runs` with the extract's runs.

    Each write returns the datasets that it may have created, dropped, aliased or given edges.
    """
    # Names come first, because symlinks and reports refer to them.
    changed = _register_names(db, extract)
    described = _save_updates(db, extract.updates)
    changed |= described.datasets
    reports = _save_reports(db, extract, stored_runs)
    # The datasets that only the edges of the new lineages name are registered too.
    changed |= register(db, store_new_lineages(db, new_lineages) - extract.updates.listed, None)
    # So far it holds the names that are new or have other aliases.
    reviewed = changed | reports.unwritten
    # These two derive the edges from the stored lineages.
    changed |= runs.replace_runs(db, stored_runs, extract.runs, replays)
    changed |= runs.add_declarations(db, extract.declarations)
    jobs = {run.job_id for run in (*stored_runs, *extract.runs)}
    declaring = {declaration.job_id for declaration in extract.declarations}
    with_new_patterns = refresh_patterns(db, reports.liveness)
    replaced_ends, replaced_jobs = refresh_replaced_edges(
        db, jobs | declaring | with_new_patterns, reports.written, reviewed
    )
    changed |= reports.liveness | replaced_ends
    # Whether a dataset exists depends on all of the above.
    liveness.recompute(db, changed)

    datasets = changed | {report.dataset_id for report in extract.reports}
    failed_relatives = runs.jobs_of_relatives(db, extract.runs)
    jobs |= replaced_jobs | failed_relatives
    jobs |= one_off_jobs_affected_by(db, extract.runs, extract.reports)
    # A job's environment follows from its name, its parent and its edges.
    relabelled = relabel(db, changed, described.jobs | ((jobs | declaring) if changed else set()))
    mentioned = {*datasets, *jobs, *declaring, *extract.updates.consumers.pending()}
    failing = failed_relatives | _failing(extract)
    return ChangedSubjects(datasets, jobs, failing) | relabelled | follow_events(db, mentioned)


def _failing(extract: Extract) -> set[str]:
    """Returns the jobs and datasets of which a batch reports a failure.

    The datasets of a failed run are among them, because its cause is often found there.
    """
    failed = [run for run in extract.runs if run.state == RunState.FAILED and not run.imported]
    run_ids = {run.id for run in failed}
    return {
        *(run.job_id for run in failed),
        *(each.dataset_id for each in extract.reports if each.run_id in run_ids),
        *(each.dataset_id for each in extract.updates.assertions if not each.success),
    }


def _register_names(db: Connection, extract: Extract) -> set[str]:
    referenced = extract.updates.referenced | extract.report_builder.old_names
    return register(db, extract.updates.listed, "in_events") | register(db, referenced, None)


def _save_updates(db: Connection, updates: Updates) -> ChangedSubjects:
    """Stores attributes, assertions and senders, and the rows derived from changed attributes."""
    jobs = updates.jobs.store(db)
    derived.update_jobs(db, jobs, updates.job_names)
    derived.update_consumers(db, updates.consumers.store(db))
    store_assertions(db, updates.assertions)
    record_senders(db, updates.producers)
    return ChangedSubjects(derived.update_datasets(db, updates.datasets.store(db)), set(jobs))


def _save_reports(
    db: Connection, extract: Extract, stored_runs: Sequence[Run]
) -> runs.ChangedReports:
    """Stores the dataset reports and the schemas that they refer to."""
    store_documents(db, extract.report_builder.schemas)
    return runs.replace_reports(db, [run.id for run in stored_runs], extract.reports)

"""Collects the plain values that the projector writes for a batch of events."""

from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import datetime

from downriver.ingest.extract import facets
from downriver.ingest.extract.attributes import assertions_of, collect_updates, parent_of
from downriver.ingest.extract.costs import costs_of
from downriver.ingest.extract.dataset_reports import ReportBuilder
from downriver.ingest.extract.event import Event, JobName, run_key
from downriver.ingest.extract.explicit_lineage import lineage_inputs_of_other_jobs
from downriver.ingest.extract.lineage_inputs import lineage_inputs_of
from downriver.ingest.extract.producers import producer_of
from downriver.ingest.extract.producers.generic import Producer
from downriver.ingest.extract.run import RunUnion
from downriver.ingest.extract.run_lineage import LineageRequest
from downriver.ingest.extract.shared_runs import separate_run_id
from downriver.ingest.extract.updates import Updates
from downriver.ingest.intake.envelope import InvalidEventError, parse_time
from downriver.lineage.edges import Declaration, EdgeOrigin, author_id
from downriver.lineage.generated_names import family_pattern, job_pattern, temporary_pattern
from downriver.lineage.runs.model import DatasetReport, DatasetRole, Run, RunState
from downriver.store.ids import stable_id


@dataclass
class Extract:
    """Everything that a batch of events adds to the graph."""

    updates: Updates = field(default_factory=Updates)
    report_builder: ReportBuilder = field(default_factory=ReportBuilder)
    runs: list[Run] = field(default_factory=list)
    reports: list[DatasetReport] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)
    # What is needed to compute each lineage that a run or declaration refers to, by its id.
    lineage_requests: dict[str, LineageRequest] = field(default_factory=dict)
    # Each run that names a parent, with the parent's run id and its job's id.
    _children: list[tuple[Run, str, str]] = field(default_factory=list)

    def add_runs(self, events_by_run: Mapping[str, Sequence[Event]]) -> None:
        """Adds runs, each given by its id and all of its events."""
        for key, events in events_by_run.items():
            self._add_run(key, events)

    def replace_runs(self, run_ids: Set[str], other: "Extract") -> None:
        """Takes out some runs and their reports, and adds those of another extract."""
        self.runs = [run for run in self.runs if run.id not in run_ids] + other.runs
        self.reports = [
            *(each for each in self.reports if each.run_id not in run_ids),
            *(each for each in other.reports if each.run_id in run_ids),
        ]
        self._children += other._children
        self.report_builder.schemas |= other.report_builder.schemas
        self.report_builder.old_names |= other.report_builder.old_names

    @property
    def parent_keys(self) -> set[str]:
        """The run ids by which the runs name their parents."""
        return {parent_key for _, parent_key, _ in self._children}

    def link_parents(self, stored_separated: Collection[str]) -> None:
        """Gives the runs their parents. Where jobs share a run id, the parent's job says which.

        `stored_separated` has the ids of the runs outside the batch that were separated from one.
        """
        separated = {*stored_separated, *(run.id for run in self.runs if run.shared_id)}
        for run, parent_key, job_id in self._children:
            own_id = separate_run_id(parent_key, job_id) if separated else None
            parent_id = own_id if own_id in separated else parent_key
            run.parent_id = parent_id if parent_id != run.id else None

    def add_events(self, events: Sequence[Event]) -> None:
        """Adds what each event says by itself. The result is the same in any order."""
        # Going from the newest, the facets that older events repeat need not be read again.
        for event in reversed(events):
            self.add_event(event)

    def add_event(self, event: Event) -> None:
        """Adds an event's updates and declarations, and its dataset reports if it has no run."""
        producer = producer_of(event)
        if producer.only_annotates:
            producer.collect_updates(event, self.updates)
            return
        collect_updates(event, producer, self.updates)
        if event.job and event.job.is_consumer:
            return
        for other, reported in lineage_inputs_of_other_jobs(event.job_facets).items():
            self.updates.listed.update(each.name for each in (*reported.inputs, *reported.outputs))
            sender = event.job.id if event.job else ""
            self._declare(other, sender, event.at, LineageRequest(reported, None, producer))
        if event.run_key is None:
            alone = RunUnion([event])
            self.reports += self.report_builder.reports(event.digest, alone, None, producer)
            reported = lineage_inputs_of(
                alone, producer, self.report_builder, producer.declares_as, is_whole=True
            )
            if event.job:
                sql = facets.Sql.read(event.job_facets)
                self._declare(event.job.id, "", event.at, LineageRequest(reported, sql, producer))
            elif any(o.lineage or o.lineage_deleted or o.old_name for o in reported.outputs):
                # An edge needs a job, so the dataset's own id stands in for one.
                self._declare(
                    reported.outputs[0].name.id,
                    "",
                    event.at,
                    LineageRequest(reported, None, producer),
                )

    def forget_events(self) -> None:
        """Drops what only extraction needs. What is left is small enough to send to a process."""
        self.lineage_requests = {}
        self.report_builder.forget_events()
        self.updates.forget_events()

    def _add_run(self, key: str, events: Sequence[Event]) -> None:
        """Adds a run from all its events. Those of a fallback producer only fill gaps."""
        fallbacks = [event for event in events if producer_of(event).is_fallback]
        own = [e for e in events if not producer_of(e).is_fallback] if fallbacks else events
        union = RunUnion(producer_of(events[0]).events_that_count(own or fallbacks))
        producer = producer_of(union.defining)
        run = self._run(key, union, producer)
        reports = list(self.report_builder.reports(key, union, RunState(run.state), producer))
        if own and fallbacks:
            self._fill_gaps(run, reports, RunUnion(fallbacks))
        if (parent := parent_of(union.run_facets)) and parent.job and parent.run:
            parent_job = JobName.of(parent.job.namespace, parent.job.name)
            self._children.append((run, run_key(parent_job, parent.run.run_id), parent_job.id))
        self.runs.append(run)
        self.reports += reports

    def _run(self, key: str, union: RunUnion, producer: Producer) -> Run:
        last, state = union.defining, producer.state(union)
        assert last.job is not None
        completed = state is RunState.COMPLETED
        reported = lineage_inputs_of(
            union, producer, self.report_builder, EdgeOrigin.EVENT, is_whole=completed
        )
        request = LineageRequest(reported, facets.Sql.read(union.job_facets), producer)
        costs = costs_of(union.run_facets)
        has_ended = union.end is not None or state is RunState.SKIPPED
        return Run(
            id=key,
            job_id=last.job.id,
            run_id=last.run_id if last.run_id != key else None,
            parent_id=None,
            state=state,
            first_at=union.events[0].at,
            last_at=union.events[-1].at,
            started_at=union.started_at,
            ended_at=last.at if has_ended else None,
            nominal_at=_nominal_time(union),
            error=_error(union),
            retries_left=producer.retries_left(union),
            variant=producer.variant(union),
            failed_checks=any(
                not each.success and not each.warn_only
                for ref in (*last.inputs, *last.outputs)
                for each in assertions_of(last, ref, producer)
            ),
            code_id=reported.code_id,
            # A fallback producer's edges come from its declarations.
            lineage_id=None if producer.is_fallback else self._request_lineage(request),
            event_ids=sorted(event.log_id for event in union.events),
            fallback_run_id=producer.fallback_run_id(last),
            shared_id=last.run_key if last.run_key != key else None,
            reprocessing=producer.reprocessing(union),
            family_id=_family_id(last.job, union, producer, reported.code_id),
            cpu_seconds=costs.get("cpu_seconds"),
            bytes_billed=costs.get("bytes_billed"),
            imported=union.is_imported,
        )

    def _fill_gaps(self, run: Run, reports: list[DatasetReport], fallback: RunUnion) -> None:
        """Takes a fallback's costs, and the error, row counts and reprocessing that a run lacks."""
        run.event_ids = sorted([*run.event_ids, *(event.log_id for event in fallback.events)])
        run.error = run.error or _error(fallback)
        reprocessing = producer_of(fallback.defining).reprocessing(fallback)
        run.reprocessing = run.reprocessing or reprocessing
        costs = costs_of(fallback.run_facets)
        run.cpu_seconds = costs.get("cpu_seconds", run.cpu_seconds)
        run.bytes_billed = costs.get("bytes_billed", run.bytes_billed)
        written = [report for report in reports if report.role is DatasetRole.OUTPUT]
        for report, output in zip(written, fallback.outputs.values(), strict=False):
            statistics = output.newest(facets.OutputStatistics)
            if report.rows is None and statistics:
                report.rows = statistics.row_count

    def _declare(self, job: str, sender: str, at: datetime, request: LineageRequest) -> None:
        """Adds a declaration of a job's lineage. `sender` is set if another job sent it."""
        author = author_id(request.reported.origin, sender)
        self.declarations.append(Declaration(job, author, at, self._request_lineage(request)))

    def _request_lineage(self, request: LineageRequest) -> str:
        """Records a lineage request, and returns the id that its lineage is stored under."""
        lineage_id = request.lineage_id
        self.lineage_requests[lineage_id] = request
        return lineage_id


def _family_id(
    job: JobName, union: RunUnion, producer: Producer, code_id: str | None
) -> str | None:
    """Returns what a run has in common with the same work under other generated job names."""
    if not job_pattern(job.name, producer.integration):
        return None
    # The code that writes a temporary table has its name in it, and so differs each time.
    temporary = {temporary_pattern(each.name.name) for each in union.outputs.values()}
    work = sorted(filter(None, temporary)) or [code_id or ""]
    if not any(work) and (parent := parent_of(union.run_facets)) and parent.job:
        work = [family_pattern(parent.job.name, is_work_known=False)]
    pattern = family_pattern(job.name, is_work_known=any(work))
    return stable_id("family", job.namespace, pattern, *work)


def _error(union: RunUnion) -> str | None:
    facet = facets.ErrorMessage.read(union.run_facets)
    return facet.message if facet else None


def _nominal_time(union: RunUnion) -> datetime | None:
    facet = facets.NominalTime.read(union.run_facets)
    try:
        return parse_time(facet.nominal_start_time) if facet and facet.nominal_start_time else None
    except InvalidEventError:
        return None

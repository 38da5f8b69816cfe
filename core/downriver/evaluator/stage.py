"""The evaluate stage: runs every rule on the subjects that are due, and stores what they find.

A subject is a dataset, a job or a source. It becomes due when a fact about it changes, or at a time
that a rule asked for.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import OperationalError

from downriver.anomalies.datasets import dataset_anomalies, scans_follow_writes
from downriver.anomalies.jobs import job_anomalies
from downriver.anomalies.source_errors import source_errors
from downriver.checks.findings import failed_checks, failed_source_checks
from downriver.checks.rescans import update_and_schedule_suites
from downriver.checks.slas.at_risk import deadlines_at_risk, wake_downstream_deadlines
from downriver.checks.slas.status import missed_deadlines
from downriver.config.model import Config
from downriver.evaluator.failed_assertions import failed_assertions
from downriver.evaluator.failed_runs import failed_runs
from downriver.evaluator.imported_history import mark_imported_findings
from downriver.evaluator.inputs_of_failures import bring_inputs_forward
from downriver.evaluator.kafka_lag import hold_back_history, kafka_lag, watch_kafka
from downriver.evaluator.own_downtime import own_downtime
from downriver.evaluator.promised_tables import keep_promised_tables
from downriver.evaluator.schema_changes import schema_changes
from downriver.findings import ledger
from downriver.findings.model import Health, Level
from downriver.findings.queries import open_findings
from downriver.findings.resolution import Resolution
from downriver.findings.rule import FollowUp, Rule, RuleContext, RuleResult
from downriver.ingest.history_imports import import_state
from downriver.ingest.kafka.progress import load_progress
from downriver.ingest.log.event_log import oldest_pending_arrival
from downriver.ingest.log.lookups import is_replaying
from downriver.lineage.datasets import datasets_by_id, dropped_at, main_ids
from downriver.lineage.jobs import jobs_by_id
from downriver.lineage.retirement.stored import retired_among
from downriver.lineage.traverse.name_resolver import NameResolver
from downriver.store import work
from downriver.store.downtime import DOWNRIVER_ID
from downriver.store.ids import stable_id
from downriver.store.subjects import SubjectType
from downriver.warehouse_lineage.waiting import awaiting_lineage

logger = logging.getLogger(__name__)

# Follow-ups run before the rules, because the rules read the suites that they attach to datasets.
FOLLOW_UPS: Mapping[SubjectType, Sequence[FollowUp]] = {
    SubjectType.DATASET: (scans_follow_writes, update_and_schedule_suites),
    SubjectType.JOB: (wake_downstream_deadlines,),
    SubjectType.SOURCE: (),
}

RULES: Mapping[SubjectType, Sequence[Rule]] = {
    SubjectType.DATASET: (
        schema_changes,
        failed_assertions,
        dataset_anomalies,
        failed_checks,
        missed_deadlines,
        deadlines_at_risk,
    ),
    SubjectType.JOB: (failed_runs, job_anomalies),
    SubjectType.SOURCE: (source_errors, failed_source_checks, own_downtime, kafka_lag),
}

_BATCH = 200
_LONGEST_WAIT_FOR_A_REPLAY = timedelta(minutes=1)
_RETRY_AFTER_A_CRASH = timedelta(minutes=5)
# A rule may ask for a time that has passed, while the projector is behind. This prevents a spin.
_SOONEST_REVISIT = timedelta(seconds=5)
_MOST_ADDED_FOR_A_LAG = timedelta(minutes=1)


def schedule_evaluation(db: Connection, config: Config, now: datetime) -> None:
    """Makes due what a new configuration may judge otherwise."""
    watch_kafka(db, config, now)
    schedule_open_findings(db, now)


def schedule_open_findings(db: Connection, now: datetime) -> None:
    """Makes the subject of every open finding due.

    Under a new configuration the finding may be gone, or have another owner.
    """
    keys = {each.subject_type.work_key(each.subject_id) for each in open_findings(db)}
    work.mark_due(db, work.Stage.EVALUATE, keys, now)


def evaluate_due(engine: Engine, config: Config, now: datetime | None = None) -> int:
    """Evaluates the subjects that are due, and returns how many they were."""
    if now is None and _waits_for_a_replay(engine, datetime.now(UTC)):
        return 0

    def handle(keys: Sequence[str], at: datetime) -> work.NextDue:
        with engine.begin() as db:
            waiting = {*keep_promised_tables(db, keys), *awaiting_lineage(db, keys, at)}
        with engine.begin() as db:
            next_due = _evaluate(db, config, [key for key in keys if key not in waiting], at)
        return {**next_due, **dict.fromkeys(waiting, at + _SOONEST_REVISIT)}

    return work.drain(engine, work.Stage.EVALUATE, handle, batch=_BATCH, now=now)


def _waits_for_a_replay(engine: Engine, now: datetime) -> bool:
    """Says whether to wait because old events are being sent in.

    Halfway through its history every table looks late. The wait is limited, since live findings
    wait too. An import needs no wait, because its findings can be told from the live ones.
    """
    with engine.connect() as db:
        overdue = work.waiting_counts(db, now - _LONGEST_WAIT_FOR_A_REPLAY, 1)
        return work.Stage.EVALUATE not in overdue and is_replaying(db, now, with_imports=False)


def _evaluate(db: Connection, config: Config, keys: Sequence[str], now: datetime) -> work.NextDue:
    """Updates the findings and health of some subjects, and returns when each is due again."""
    by_type = defaultdict(list)
    for key in keys:
        subject_type, _, subject_id = key.partition(":")
        by_type[SubjectType(subject_type)].append(subject_id)

    names = NameResolver(db)
    names.load(by_type.get(SubjectType.DATASET, ()))
    ledger.move_to_main_ids(db, names.main_ids)

    # Kafka is asked first, because an event moves from there into the backlog.
    kafka = load_progress(db, config.kafka)
    # Likewise, an import's events are in the backlog before it finishes.
    imports, pending_since = import_state(db), oldest_pending_arrival(db)
    horizon = min(now, kafka.horizon if kafka else now, pending_since or now)
    # The longer the lag has lasted, the less often it is worth looking whether it has ended.
    soonest = now + _SOONEST_REVISIT + min((now - horizon) / 20, _MOST_ADDED_FOR_A_LAG)
    next_due, with_findings = {}, set()
    for subject_type, ids in by_type.items():
        context = RuleContext(db, config, _names(db, config, subject_type, ids), now, horizon)
        steps = (*FOLLOW_UPS[subject_type], *RULES[subject_type]) if context.subjects else ()
        results = [_run_step(step, context) for step in steps]
        result = _combined([*results, _of_gone_subjects(context, subject_type, ids)])
        if kafka and not kafka.read_until and subject_type is not SubjectType.SOURCE:
            hold_back_history(context, result, kafka.since)
        if imports and subject_type is not SubjectType.SOURCE:
            mark_imported_findings(context, result, imports, pending_since)
        if result.undecided:
            result.findings[:0] = open_findings(db, result.undecided)
        result.findings = [f for f in result.findings if f.subject_id not in result.retired]
        with_findings |= ledger.reconcile(db, ids, result, now)
        if subject_type is SubjectType.JOB:
            bring_inputs_forward(db, {each.subject_id for each in result.findings}, now)
        ledger.set_health(db, _health(ids, result))
        for subject_id, at in result.revisit.items():
            next_due[subject_type.work_key(subject_id)] = max(at, soonest)
    work.mark_due(db, work.Stage.GROUP, with_findings, now)
    # A dataset without findings may still lie in an incident's blast radius.
    work.mark_due(db, work.Stage.ASSESS, by_type[SubjectType.DATASET], now)
    return next_due


def _run_step(step: Callable[[RuleContext], RuleResult | None], context: RuleContext) -> RuleResult:
    """Runs a rule or follow-up. A crash on one subject stops no other rule and resolves nothing."""
    if len(context.subjects) > 1:
        # `work.drain` halves a batch that raises, until the subject to blame is alone.
        return step(context) or RuleResult()
    try:
        with context.db.begin_nested():
            return step(context) or RuleResult()
    except OperationalError:
        raise
    except Exception:
        logger.exception("The rule %s failed on %s", step.__name__, *context.subjects.values())
        return RuleResult(
            unmeasured=set(context.subjects),
            undecided=set(context.subjects),
            revisit=dict.fromkeys(context.subjects, context.now + _RETRY_AFTER_A_CRASH),
        )


def _names(
    db: Connection, config: Config, subject_type: SubjectType, ids: Collection[str]
) -> dict[str, str]:
    """Returns the name of each subject that still exists, by its id."""
    if subject_type is SubjectType.DATASET:
        return {key: each.name for key, each in datasets_by_id(db, ids, live_only=True).items()}
    if subject_type is SubjectType.JOB:
        return {key: job.name for key, job in jobs_by_id(db, ids, live_only=True).items()}
    sources = {stable_id("source", name): name for name in config.sources}
    return {
        key: name for key, name in (sources | {DOWNRIVER_ID: "Downriver"}).items() if key in ids
    }


def _of_gone_subjects(
    context: RuleContext, subject_type: SubjectType, ids: Collection[str]
) -> RuleResult:
    """Says why the findings end of those subjects that no longer exist."""
    gone = set(ids) - context.subjects.keys()
    if subject_type is SubjectType.JOB:
        return RuleResult(retired=gone)
    if subject_type is SubjectType.SOURCE or not gone:
        return RuleResult()
    result = RuleResult(retired=set(retired_among(context.db, gone)))
    main = main_ids(context.db, gone)
    for finding in open_findings(context.db, gone):
        if main.get(finding.subject_id, finding.subject_id) != finding.subject_id:
            # The name has become an alias of a dataset that has the same finding.
            result.resolutions[finding.key] = Resolution.SUPERSEDED
        elif dropped_at(context.db, finding.subject_id):
            result.retired.add(finding.subject_id)
    return result


def _combined(results: Sequence[RuleResult]) -> RuleResult:
    combined = RuleResult()
    for result in results:
        combined.findings += result.findings
        combined.resolutions |= result.resolutions
        combined.retired |= result.retired
        combined.evaluated |= result.evaluated
        combined.learning |= result.learning
        combined.undecided |= result.undecided
        combined.unmeasured |= result.unmeasured
        for subject_id, at in result.revisit.items():
            combined.revisit_at(subject_id, at)
    return combined


def _health(ids: Collection[str], result: RuleResult) -> dict[str, Health]:
    """Returns each subject's health, from what all rules said of it."""
    failing = [each.subject_id for each in result.findings if each.level is Level.FAILING]
    # Each line overrides those above it.
    return (
        dict.fromkeys(ids, Health.UNKNOWN)
        | dict.fromkeys(result.learning, Health.LEARNING)
        | dict.fromkeys(result.evaluated, Health.OK)
        | dict.fromkeys(result.unmeasured, Health.UNKNOWN)
        | dict.fromkeys((each.subject_id for each in result.findings), Health.WARNING)
        | dict.fromkeys(failing, Health.FAILING)
    )

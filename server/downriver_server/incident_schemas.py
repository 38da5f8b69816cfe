"""The marshmallow schemas that document and serve incidents.

They mirror the structs of downriver/incidents/payload.py, and add what the page of one incident
shows. A field that is added to a struct reaches the API only once it is added here too.
"""

from marshmallow import Schema, fields

from downriver.alerts.outbox import DeliveryState
from downriver.anomalies.kinds import KINDS
from downriver.finding_kinds import CODE_CHANGE, Kind
from downriver.findings.model import Severity
from downriver.findings.resolution import Resolution
from downriver.incidents.records import State
from downriver.incidents.root_cause.explanation import UNMEASURED, SharedType
from downriver.node_status.model import ImpactState
from downriver_server.resources.alerting.findings import (
    FindingSchema,
    InSegmentSchema,
    LocatedSchema,
)
from downriver_server.resources.alerting.silences import SilenceSchema
from downriver_server.resources.catalog.datasets import ColumnsVersionSchema
from downriver_server.resources.catalog.impact import ImpactDatasetSchema, ImpactSchema
from downriver_server.schemas import (
    Time,
    choice,
    count,
    many,
    metric_field,
    one,
    text,
    texts,
)


class BriefCauseSchema(LocatedSchema):
    """The kind and location of a root cause."""

    kind = choice([*Kind, CODE_CHANGE, UNMEASURED])


class CauseSchema(BriefCauseSchema, InSegmentSchema):
    """A possible root cause of an incident."""

    message = text()
    diff = text("A unified diff of the job's code, if it changed.", nullable=True)


class SharedCauseSchema(Schema):
    """A warehouse on which unrelated jobs fail with one error, or a producer that is silent."""

    type = choice(SharedType)
    name = text("The warehouse's namespace, or that of the producer's jobs.")
    detail = text("The error, or the producer's name.")
    ended_at = Time(required=True, allow_none=True)


class RootCauseSchema(CauseSchema):
    """The likeliest cause of an incident, with its evidence and the next likeliest causes."""

    evidence = texts("One sentence for each fact that supports the cause.")
    runners_up = many(CauseSchema)
    shared = one(SharedCauseSchema, nullable=True)


class AffectedDatasetSchema(ImpactDatasetSchema):
    """A dataset in a blast radius, with the incident's effect on it."""

    state = choice(ImpactState)


class BlastRadiusSchema(ImpactSchema):
    """The datasets, jobs, consumers and SLAs that an incident affects."""

    datasets = many(AffectedDatasetSchema)
    slas = texts()


class TotalsSchema(Schema):
    """The full length of each of an incident's lists, which may be cut short."""

    findings = fields.Integer(required=True)
    datasets = fields.Integer(required=True)
    jobs = fields.Integer(required=True)
    consumers = fields.Integer(required=True)
    slas = fields.Integer(required=True)


class _IncidentSchema(Schema):
    """The fields that every form of an incident has."""

    id = text()
    url = text()
    state = choice(State)
    severity = choice(Severity)
    environment = text()
    title = text()
    opened_at = Time(required=True)
    acknowledged_at = Time(required=True, allow_none=True)
    resolved_at = Time(required=True, allow_none=True)
    resolution = choice(
        Resolution, "Why it was resolved. Only `mended` says that the fault is gone.", nullable=True
    )
    assignee = text(nullable=True)
    assignee_id = text("The id in /people. Null if `assignee` is only a name.", nullable=True)
    owners = texts()


class IncidentSummarySchema(_IncidentSchema):
    """An incident without its blast radius, and with only a count of its findings."""

    root_cause = one(BriefCauseSchema)
    findings = count()


class IncidentSchema(_IncidentSchema):
    """An incident with its root cause, findings and blast radius."""

    owners_reason = text()
    absorbed = texts("The ids of the incidents that had this cause and were merged into this one.")
    root_cause = fields.Nested(RootCauseSchema, required=True)
    findings = many(FindingSchema)
    impact = fields.Nested(BlastRadiusSchema, required=True)
    totals = fields.Nested(TotalsSchema, required=True)


class AlertSchema(Schema):
    """An alert to one channel, and how its delivery went."""

    type = text()
    channel = text()
    team = text(nullable=True)
    role = choice(["cause", "affected"])
    reason = text()
    created_at = Time(required=True)
    state = choice(DeliveryState)
    attempts = fields.Integer(required=True)
    delivered_at = Time(required=True, allow_none=True)
    error = text("Why the last attempt failed.", nullable=True)


class TimelineEntrySchema(Schema):
    """One thing that happened to an incident."""

    at = Time(required=True)
    type = text()
    actor = text("Who did it. Null if Downriver did.", nullable=True)
    text = text()


class ChartedMetricSchema(Schema):
    """The metric whose chart shows a finding."""

    finding_id = text()
    dataset_id = text("Null if the metric belongs to a job.", nullable=True)
    job_id = text(
        "The job that has the metric, or that reported it for the dataset.", nullable=True
    )
    metric = metric_field(KINDS)
    column = text(nullable=True)


class RunErrorSchema(Schema):
    """The error that a failed run reported."""

    run_id = text()
    job_id = text()
    at = Time(required=True)
    text = text(nullable=True)


class EvidenceSchema(Schema):
    """The metric, schema change, code change or error that supports a root cause."""

    finding_id = text("The id of the finding furthest upstream.")
    metric = one(ChartedMetricSchema, nullable=True)
    schema_change = one(ColumnsVersionSchema, nullable=True)
    code_diff = text(nullable=True)
    error = one(RunErrorSchema, nullable=True)


class AffectedTeamSchema(Schema):
    """How much of a blast radius one team owns."""

    team = text("Null in the entry that counts what has no owner.", nullable=True)
    datasets = count()
    jobs = count()
    consumers = count()
    slas = count()


class IncidentDetailSchema(IncidentSchema):
    """An incident with its evidence, affected teams, alerts and timeline."""

    evidence = one(EvidenceSchema)
    teams = many(AffectedTeamSchema)
    alerts = many(AlertSchema)
    timeline = many(TimelineEntrySchema)
    silences = many(SilenceSchema)
    open_anomalies = count("How many findings a mark as expected would cover.")
    marked_as_expected = many(TimelineEntrySchema)

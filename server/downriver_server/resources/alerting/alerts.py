"""The routes that list alerts and channels, explain routing, and send a sample alert."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from flask_smorest import Blueprint
from marshmallow import Schema, fields, validate

from downriver.access.team_limits import require_channel
from downriver.alerts import disabled_webhooks
from downriver.alerts.channels.transport import DeliveryError
from downriver.alerts.outbox import DeliveryState
from downriver.alerts.sample import send_sample
from downriver.finding_kinds import CAUSE_LABELS
from downriver.findings.model import Severity
from downriver.views.alert_routes import explain_routes
from downriver.views.alerts import alert_log, channel_states
from downriver_server.actor import current_rights, record_action
from downriver_server.context import config, reading, writing
from downriver_server.incident_schemas import AlertSchema
from downriver_server.schemas import (
    NameSchema,
    PageQuery,
    Time,
    choice,
    many,
    page,
    page_of_list,
    page_schema,
    page_window,
    text,
    texts,
)

blueprint = Blueprint("alerts", __name__, description="Alerts, channels and routing.")


class AlertsQuery(PageQuery):
    """The filters of the list of alerts."""

    channel = fields.String(load_default=None)
    state = fields.Enum(DeliveryState, by_value=True, load_default=None)


class AttemptSchema(Schema):
    """One attempt to deliver an alert."""

    started_at = Time(required=True)
    ended_at = Time(required=True, allow_none=True)
    error = text(nullable=True)


class LoggedAlertSchema(AlertSchema):
    """An alert with its delivery state and every attempt."""

    id = text()
    idempotency_key = text()
    incident_id = text()
    title = text()
    occasion = text()
    next_attempt_at = Time(required=True, allow_none=True)
    digest_size = fields.Integer(
        required=True,
        allow_none=True,
        metadata={
            "description": "How many alerts were in the digest that delivered it, if one did."
        },
    )
    log = many(AttemptSchema)


class ChannelSchema(Schema):
    """A configured channel, and whether it works."""

    name = text()
    type = text()
    state = choice(
        ["ok", "failing", "unused"], "The outcome of the channel's last delivery attempt."
    )
    disabled = fields.Boolean(
        required=True,
        metadata={"description": "Whether it is a webhook that answered 410, and is sent nothing."},
    )
    unsent = fields.Integer(required=True)
    last_attempt_at = Time(required=True, allow_none=True)
    error = text(nullable=True)


class SampleSchema(Schema):
    """The channel to send a sample alert to."""

    channel = text()


class SampleOutcomeSchema(SampleSchema):
    """Whether a sample alert was delivered."""

    delivered = fields.Boolean(required=True)
    error = text(nullable=True)


class RoutesQuery(Schema):
    """The dataset or job to simulate an incident on."""

    name = fields.String(
        required=True,
        metadata={"description": "The name of a dataset, or of a job if no dataset has it."},
    )
    namespace = fields.String(load_default=None)
    is_job = fields.Boolean(load_default=False)
    severity = fields.Enum(Severity, by_value=True, load_default=None)
    kind = fields.String(load_default=None, validate=validate.OneOf(CAUSE_LABELS))


class EscalationStepSchema(Schema):
    """The channels that are alerted if an incident stays unacknowledged for some time."""

    after = fields.TimeDelta(required=True, metadata={"description": "The delay, in seconds."})
    channels = texts()


class RouteSchema(Schema):
    """One channel that would be alerted, and why."""

    channel = text()
    team = text(nullable=True)
    role = choice(["cause", "affected"])
    reason = text()
    hidden_by = text(
        "The silence or maintenance window that would hold the alert back now.", nullable=True
    )
    remind_every = fields.TimeDelta(required=True, allow_none=True)
    escalation = many(EscalationStepSchema)


class RoutesSchema(Schema):
    """How the alerts of a simulated incident would be routed."""

    dataset = fields.Nested(NameSchema, required=True, allow_none=True)
    job = fields.Nested(NameSchema, required=True, allow_none=True)
    environment = text()
    kind = text()
    severity = choice(Severity)
    owners = texts()
    owners_reason = text()
    recipients = many(RouteSchema)
    untold = texts(
        "The owners of the cause, or of something downstream, that no channel would reach."
    )


@blueprint.get("/alerts")
@blueprint.arguments(AlertsQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(LoggedAlertSchema))
def get_alerts(query: dict[str, Any]) -> dict[str, Any]:
    """List alerts, newest first, each with every attempt to deliver it."""
    with reading() as db:
        found = alert_log(db, page_window(query), query["channel"], query["state"])
        return page(found.items, found)


@blueprint.get("/alerts/explain")
@blueprint.arguments(RoutesQuery, location="query")
@blueprint.response(HTTPStatus.OK, RoutesSchema)
def get_routes(query: dict[str, Any]) -> dict[str, Any]:
    """Explain who would be alerted, and why, if a dataset or job were a root cause now."""
    with reading() as db:
        return explain_routes(db, config(), datetime.now(UTC), **query)


@blueprint.post("/alerts/test")
@blueprint.arguments(SampleSchema)
@blueprint.response(HTTPStatus.OK, SampleOutcomeSchema)
def post_sample(body: dict[str, Any]) -> dict[str, Any]:
    """Send a sample alert to a channel, and report whether it was delivered.

    A disabled webhook that takes the sample is enabled again.
    """
    require_channel(config(), current_rights(), body["channel"])
    try:
        name = send_sample(config(), body["channel"], datetime.now(UTC))
    except DeliveryError as error:
        return {**body, "delivered": False, "error": str(error)}
    with writing() as db:
        if disabled_webhooks.enable(db, name):
            record_action(db, "channel.enable", name)
    return {**body, "delivered": True, "error": None}


@blueprint.get("/channels")
@blueprint.arguments(PageQuery, location="query")
@blueprint.response(HTTPStatus.OK, page_schema(ChannelSchema))
def get_channels(query: dict[str, Any]) -> dict[str, Any]:
    """List the channels, and whether each works."""
    with reading() as db:
        return page_of_list(channel_states(db, config()), query)

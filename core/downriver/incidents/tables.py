from sqlalchemy import ARRAY, BigInteger, Column, ForeignKey, Identity, Index, Integer, Table, Text

from downriver.findings.tables import findings
from downriver.store.columns import Json, Time, UserText, metadata

incidents = Table(
    "incidents",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("state", Text, nullable=False),
    Column("severity", Text, nullable=False),
    # The finding furthest upstream, and what lies behind it, if anything is known to.
    Column("cause_id", BigInteger, ForeignKey(findings.c.id), nullable=False),
    Column("deeper_cause", Json),
    Column("runners_up", Json, nullable=False, server_default="[]"),
    Column("owners", ARRAY(Text), nullable=False),
    Column("owners_reason", UserText, nullable=False),
    Column("opened_at", Time, nullable=False),
    Column("acknowledged_at", Time),
    Column("assignee", UserText),
    Column("resolved_at", Time),
    # How often it came back soon after it was resolved.
    Column("reopened", Integer, nullable=False, server_default="0"),
    # The incident that took its findings when their common cause showed.
    Column("absorbed_by", BigInteger, ForeignKey("incidents.id")),
    Index(None, "state", "id"),
    Index(None, "absorbed_by"),
)

incident_findings = Table(
    "incident_findings",
    metadata,
    Column("finding_id", BigInteger, ForeignKey(findings.c.id), primary_key=True),
    Column("incident_id", BigInteger, ForeignKey(incidents.c.id), nullable=False),
    Index(None, "incident_id"),
)

timeline = Table(
    "timeline",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("incident_id", BigInteger, ForeignKey(incidents.c.id), nullable=False),
    Column("at", Time, nullable=False),
    Column("type", Text, nullable=False),
    # Null where Downriver did it.
    Column("actor", UserText),
    Column("text", UserText, nullable=False),
    Index(None, "incident_id"),
)

# A failed column check, repeated upstream.
probes = Table(
    "probes",
    metadata,
    Column("finding_id", BigInteger, ForeignKey(findings.c.id), primary_key=True),
    Column("asked_at", Time, nullable=False),
    # Null until it has run.
    Column("result", Json),
)

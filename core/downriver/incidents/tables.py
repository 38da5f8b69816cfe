from sqlalchemy import ARRAY, BigInteger, Column, ForeignKey, Identity, Index, Table, Text

from downriver.findings.tables import findings
from downriver.store.columns import Time, UserText, metadata

incidents = Table(
    "incidents",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("state", Text, nullable=False),
    Column("severity", Text, nullable=False),
    Column("cause_id", BigInteger, ForeignKey(findings.c.id), nullable=False),
    Column("owners", ARRAY(Text), nullable=False),
    Column("owners_reason", UserText, nullable=False),
    Column("opened_at", Time, nullable=False),
    Column("resolved_at", Time),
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

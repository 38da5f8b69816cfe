from sqlalchemy import BigInteger, Column, ForeignKey, Identity, Index, Integer, Table, Text, text

from downriver.incidents.tables import incidents
from downriver.store.columns import Id, Json, Time, UserText, metadata

# The outbox. A row is written before anything is sent, and stays as the record of who was told.
alerts = Table(
    "alerts",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    # The same on every attempt, so that a receiver can drop a repeat.
    Column("idempotency_key", Id, nullable=False),
    Column("incident_id", BigInteger, ForeignKey(incidents.c.id), nullable=False),
    Column("type", Text, nullable=False),
    Column("channel", UserText, nullable=False),
    Column("team", UserText),
    Column("role", Text, nullable=False),
    Column("reason", UserText, nullable=False),
    # What was told: a change in either is worth an update.
    Column("cause_id", BigInteger, nullable=False),
    Column("severity", Text, nullable=False),
    Column("incident", Json, nullable=False),
    Column("created_at", Time, nullable=False),
    # Null once it is delivered or given up.
    Column("next_attempt_at", Time),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("delivered_at", Time),
    Column("error", UserText),
    Index(None, "incident_id"),
    Index(
        "alerts_unsent_idx", "channel", "id", postgresql_where=text("next_attempt_at IS NOT NULL")
    ),
)

"""The tables of the work queue, the process heartbeats and the counters."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text, false, text

from downriver.store.columns import Id, Time, UserText, metadata

work = Table(
    "work",
    metadata,
    Column("stage", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    # Null while a worker holds the row and nobody has marked it due again.
    Column("due_at", Time),
    Column("lease", Id),
    Column("leased_until", Time),
    Column("attempts", Integer, nullable=False, server_default="0"),
    # It is taken before the rows that have been due for longer.
    Column("urgent", Boolean, nullable=False, server_default=false()),
    # The due time that the row had when a worker took it as urgent, until that work is done.
    Column("leased_urgent_since", Time),
    Index(None, "stage", "due_at"),
    Index("work_urgent_idx", "stage", "due_at", postgresql_where=text("urgent")),
    Index(None, "stage", "leased_until"),
)

# "pulses" is the stored name.
process_heartbeats = Table(
    "pulses",
    metadata,
    Column("host", Text, primary_key=True),
    Column("pid", Integer, primary_key=True),
    Column("role", Text, primary_key=True),
    Column("at", Time, nullable=False),
)

# One row for each period in which a server was there to take events.
uptimes = Table(
    "uptimes",
    metadata,
    Column("started_at", Time, primary_key=True),
    Column("last_at", Time, nullable=False),
)

counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("label", UserText, primary_key=True),
    Column("total", BigInteger, nullable=False),
)

from sqlalchemy import BigInteger, Column, Index, Table, text

from downriver.store.columns import Id, Time, metadata

# The projected events that no run lists, which retention could otherwise find only by reading all.
loose_events = Table(
    "loose_events",
    metadata,
    Column("event_id", BigInteger, primary_key=True, autoincrement=False),
    # Its job, or the dataset of a dataset event. With `at`, null for an event that tells nothing.
    Column("subject_id", Id),
    Column("at", Time),
    # For one of a streaming run's like events, which the run's first and newest stand for.
    Column("run_id", Id),
    Index(None, "subject_id", "at", "event_id"),
    Index(None, "run_id", postgresql_where=text("run_id IS NOT NULL")),
)

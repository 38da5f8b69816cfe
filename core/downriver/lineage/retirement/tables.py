"""The tables of retirements. They outlast a rebuild, since their events may have expired."""

from sqlalchemy import Column, Index, Table, Text

from downriver.store.columns import Id, Time, metadata

# Each time that a dataset, job, test or consumer was retired. A later event overrules it.
retirements = Table(
    "retirements",
    metadata,
    Column("subject_id", Id, primary_key=True),
    Column("at", Time, primary_key=True),
    # The job namespace of the manifest or import that it left. Null if a person retired it.
    Column("job_namespace_id", Id),
)

# The newest manifest of each dbt build, and the newest import of each folder of SQL files.
inventories = Table(
    "inventories",
    metadata,
    Column("id", Id, primary_key=True),
    # Only inventories of one scope are compared. Null for SQL files.
    Column("scope_id", Id),
    Column("at", Time, nullable=False),
)

inventory_members = Table(
    "inventory_members",
    metadata,
    Column("inventory_id", Id, primary_key=True),
    Column("subject_id", Id, primary_key=True),
    # `job`, `other` for a table, test or consumer of its own, or `used` for a table it reads.
    Column("role", Text, nullable=False),
    Index(None, "subject_id"),
)

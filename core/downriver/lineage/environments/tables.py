"""The tables of dbt's builds.

They outlast a rebuild, because the ids of jobs rest on them and their events may have expired.
"""

from sqlalchemy import BigInteger, Column, Identity, Index, Table
from sqlalchemy.dialects import postgresql

from downriver.lineage.tables import environment_column, flag_column, outside_production_index
from downriver.store.columns import Id, UserText, metadata

dbt_targets = Table(
    "dbt_targets",
    metadata,
    Column("id", Id, primary_key=True),
    Column("project", UserText, nullable=False),
    Column("name", UserText, nullable=False),
)

# The warehouse schemas that dbt builds into, once for each job namespace.
dbt_schemas = Table(
    "dbt_schemas",
    metadata,
    Column("id", Id, primary_key=True),
    # The id of the row that counts, where producers spell the warehouse in several ways.
    Column("main_id", Id, nullable=False),
    Column("job_namespace", UserText, nullable=False),
    Column("namespace", UserText, nullable=False),
    # The database and the schema, in lower case. Empty in a row that stands for a target.
    Column("name", UserText, nullable=False),
    # The targets that are known to have built into it.
    Column("target_ids", postgresql.ARRAY(Id), nullable=False),
    environment_column(),
    # It repeats the models of production schemas that were seen earlier, or that `prod` builds.
    flag_column("is_copy"),
    # The lower, the earlier it was seen.
    Column("seniority", BigInteger, Identity()),
    Index(None, "name", postgresql_using="hash"),
    outside_production_index("dbt_schemas"),
)

# The job of each dbt node in each schema.
dbt_jobs = Table(
    "dbt_jobs",
    metadata,
    # The job id that is made of the node's name alone. One of the node's jobs may have it.
    Column("node_id", Id, primary_key=True),
    Column("schema_id", Id, primary_key=True),
    Column("job_id", Id, nullable=False),
    # The project that reported it last. Several may build a package's model in one schema.
    Column("project_id", Id, nullable=False),
    # The node was built in this schema, and has the same `node_id` in every other.
    flag_column("is_comparable"),
    flag_column("is_test"),
    Index(None, "schema_id"),
    Index(None, "job_id"),
)

dbt_invocations = Table(
    "dbt_invocations",
    metadata,
    Column("id", Id, primary_key=True),
    Column("project_id", Id, nullable=False),
    # The part of the log that has its events, to project them again if its environment changes.
    Column("first_event_id", BigInteger, nullable=False),
    Column("last_event_id", BigInteger, nullable=False),
    # The schemas that it built models in, and the row that stands for its target.
    Column("schema_ids", postgresql.ARRAY(Id), nullable=False),
    # Null in production. Otherwise the schema under which its jobs without one are filed.
    Column("outside_schema_id", Id),
    Index(None, "project_id", "last_event_id"),
)

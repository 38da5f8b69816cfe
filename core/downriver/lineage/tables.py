"""The graph's tables. Facts refer to a dataset by the id of the name that it was sent under."""

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Table,
    Text,
    false,
    func,
    text,
)

from downriver.store.columns import Id, Json, JsonText, Time, UserText, metadata

# The condition for an alias, written so that it fits only one partial index. If aliases were few
# when the table was last analysed, the planner might otherwise read all of another index.
IS_ALIAS = "NULLIF(id, main_id) IS NOT NULL"
IS_WILDCARD = "\"right\"(name, 1) = '*'"
# The condition for an edge that somebody reported. The job of any other only stands for the
# statements that a warehouse shows, and says nothing of owners, environments or schedules.
IS_REPORTED = "origin <> 'warehouse'"


def environment_column() -> Column[str]:
    return Column("environment", UserText, nullable=False, server_default="production")


def outside_production_index(table: str) -> Index:
    """Returns an index of the rows outside production, which on many platforms are none."""
    outside = text("environment <> 'production'")
    return Index(f"{table}_outside_production_idx", "id", postgresql_where=outside)


def flag_column(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default=false())


# One row for each name of a dataset.
datasets = Table(
    "datasets",
    metadata,
    Column("id", Id, primary_key=True),
    Column("namespace", UserText, nullable=False),
    Column("name", UserText, nullable=False),
    # Hashes of the two normal forms: names may be too long for an index.
    Column("namespace_id", Id, nullable=False),
    Column("name_id", Id, nullable=False),
    # The dataset's main id, which this name shares with all its aliases.
    Column("main_id", Id, nullable=False),
    # Why the name is known: an event lists it, or a source or contract has it.
    flag_column("in_events"),
    flag_column("declared"),
    # A dbt model that is only ever inlined in others.
    flag_column("ephemeral"),
    # Derived, and set only on a main id. Lists show live datasets; walks pass through the others.
    flag_column("live"),
    Column("dropped_at", Time),
    Column("retired_at", Time),
    # Derived, and the same for all names of a dataset.
    environment_column(),
    outside_production_index("datasets"),
    Index(None, "main_id"),
    Index(None, "name_id"),
    Index(None, "namespace_id"),
    Index("datasets_alias_id_idx", "id", postgresql_where=text(IS_ALIAS)),
    Index("datasets_wildcards_idx", "namespace_id", postgresql_where=text(IS_WILDCARD)),
    Index("datasets_not_live_idx", "main_id", postgresql_where=text("NOT live")),
    Index("datasets_aliases_idx", "namespace_id", postgresql_where=text("id <> main_id")),
    Index(
        "datasets_by_namespace_idx",
        "namespace_id",
        text("left(name, 200)"),
        "id",
        postgresql_where=text("live"),
    ),
    Index("datasets_listing_idx", text("left(name, 200)"), "id", postgresql_where=text("live")),
)

# Each row makes one name an alias of another. `datasets.main_id` is derived from these.
alias_links = Table(
    "alias_links",
    metadata,
    Column("dataset_id", Id, primary_key=True),
    Column("origin", Text, primary_key=True),
    Column("target_id", Id, nullable=False),
    Index(None, "target_id"),
)

# One row, with the graph rules of downriver.yml, so that all projectors apply the same ones.
graph_rules = Table(
    "graph_rules",
    metadata,
    Column("id", Boolean, primary_key=True),
    Column("rules", Json, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("namespace", UserText, nullable=False),
    Column("name", UserText, nullable=False),
    Column("namespace_id", Id, nullable=False),
    Column("parent_id", Id),
    # From the jobType facet: AIRFLOW and TASK, DBT and MODEL.
    Column("integration", UserText),
    Column("type", UserText),
    flag_column("streaming"),
    # These two are derived.
    Column("retired_at", Time),
    environment_column(),
    outside_production_index("jobs"),
    Index("jobs_by_namespace_idx", "namespace_id", text("left(name, 200)"), "id"),
    Index(None, "parent_id"),
    Index("jobs_listing_idx", text("left(name, 200)"), "id"),
)

# The hash of every name that a job was sent under, because dbt has several names for one node.
job_names = Table(
    "job_names",
    metadata,
    Column("name_id", Id, primary_key=True),
    Column("job_id", Id, primary_key=True),
)

job_dependencies = Table(
    "job_dependencies",
    metadata,
    Column("job_id", Id, primary_key=True),
    Column("upstream_id", Id, primary_key=True),
    # The upstream job reports it, and not the job that waits.
    Column("from_upstream", Boolean, primary_key=True, server_default=false()),
    Index(None, "upstream_id"),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("job_id", Id, nullable=False),
    # The run id as it was sent, where that differs from `id`.
    Column("run_id", UserText),
    Column("parent_id", Id),
    Column("state", Text, nullable=False),
    # The times of its first and last events. Runs are ordered by (first_at, id).
    Column("first_at", Time, nullable=False),
    Column("last_at", Time, nullable=False),
    Column("started_at", Time),
    Column("ended_at", Time),
    Column("nominal_at", Time),
    Column("error", UserText),
    # If the run fails, its scheduler will try again.
    flag_column("retries_left"),
    # Tells apart the runs that one job makes side by side, such as Airflow's mapped tasks.
    Column("variant", UserText),
    # The run reported a failed assertion, which says more than its own failure does.
    flag_column("failed_checks"),
    # A hash of its SQL with the literals masked, or of its code version.
    Column("code_id", Id),
    # The id of its row in `run_lineages`. "shape" is the stored name of a run lineage.
    Column("shape_id", Id, key="lineage_id"),
    # The events in the log that the run is derived from. Retention may empty the list.
    Column("event_ids", ARRAY(BigInteger), nullable=False),
    # The id under which a fallback producer, dbt's artifacts, reports this same run. "twin_id" is
    # the stored name.
    Column("twin_id", Id, key="fallback_run_id"),
    # The id that the run was sent under, where the run of another job has that id.
    Column("shared_id", Id),
    # The run says that it is a backfill or a full refresh.
    Column("reprocessing", Text),
    # Set if the job's name has an id or a time in it: a hash of the rest of it and of the work.
    Column("family_id", Id),
    # What its facets say that it cost.
    Column("cpu_seconds", Double),
    Column("bytes_billed", Double),
    # Its outcome is known only from another server's history, and not from its producer.
    flag_column("imported"),
    Index(None, "job_id", "first_at", "id"),
    Index("runs_failed_idx", "job_id", "first_at", postgresql_where=text("state = 'failed'")),
    Index(None, "fallback_run_id", postgresql_where=text("twin_id IS NOT NULL")),
    Index(None, "parent_id", postgresql_where=text("parent_id IS NOT NULL")),
    Index(None, "shared_id", postgresql_where=text("shared_id IS NOT NULL")),
    Index(None, "family_id", "state", "first_at", postgresql_where=text("family_id IS NOT NULL")),
    Index(
        "runs_full_refresh_idx",
        "job_id",
        "first_at",
        postgresql_where=text("reprocessing = 'full_refresh'"),
    ),
)

# What one run, or one event without a run, reported of one dataset.
dataset_reports = Table(
    "dataset_reports",
    metadata,
    Column("run_id", Id, primary_key=True),
    Column("dataset_id", Id, primary_key=True),
    # input, output, renamed (the old name of an output) or static.
    Column("role", Text, primary_key=True),
    # The run's end, or its last event.
    Column("at", Time, nullable=False),
    # New data arrived at `at`: a completed write, or the output of a streaming job that runs.
    flag_column("wrote"),
    # The lifecycleStateChange of a completed run.
    Column("change", Text),
    Column("rows", BigInteger),
    Column("bytes", BigInteger),
    # The dataQualityMetrics facet.
    Column("quality", Json),
    Column("schema_id", Id),
    Column("observer", Text),
    Column("observed_at", Time),
    Index(None, "dataset_id", "at"),
    Index("dataset_reports_writes_idx", "dataset_id", "at", postgresql_where=text("wrote")),
    Index(
        "dataset_reports_drops_idx", "dataset_id", "at", postgresql_where=text("change = 'DROP'")
    ),
)

# The newest result of each assertion that a producer reported.
assertions = Table(
    "assertions",
    metadata,
    Column("dataset_id", Id, primary_key=True),
    Column("id", Id, primary_key=True),
    Column("at", Time, nullable=False),
    Column("name", UserText, nullable=False),
    Column("assertion", UserText, nullable=False),
    Column("column", UserText),
    Column("success", Boolean, nullable=False),
    Column("warn_only", Boolean, nullable=False),
    Column("actual", UserText),
    Column("expected", UserText),
    Column("job_id", Id),
    Column("run_id", Id),
)

# The edges that a run or declaration reports, as a RunLineage. The runs of a repeating job share
# one row. "shapes" is the stored name.
run_lineages = Table(
    "shapes",
    metadata,
    Column("id", Id, primary_key=True),
    Column("body", JsonText, nullable=False),
    Index("shapes_unread_idx", "id", postgresql_where=text("body ->> 'sql_problem' IS NOT NULL")),
)

# Schemas and column maps, each stored once under its hash.
documents = Table(
    "documents",
    metadata,
    Column("id", Id, primary_key=True),
    Column("body", JsonText, nullable=False),
)

# One row for each time that an observer saw a dataset's columns change.
schema_versions = Table(
    "schema_versions",
    metadata,
    Column("dataset_id", Id, primary_key=True),
    Column("observer", Text, primary_key=True),
    Column("since", Time, primary_key=True),
    Column("schema_id", Id, nullable=False),
)

# One row for each interval in which an edge of a job was valid. `valid_to` is null while it is
# open.
edges = Table(
    "edges",
    metadata,
    Column("id", Id, primary_key=True),
    Column("job_id", Id, nullable=False),
    Column("input_id", Id),
    Column("output_id", Id),
    Column("origin", Text, nullable=False),
    Column("valid_from", Time, nullable=False),
    Column("valid_to", Time),
    # The edge comes from a manifest, a SQL file or another job's event, and not from the job's own.
    flag_column("declared"),
    # The first_at of the run that closed it.
    Column("closed_by", Time),
    # With no column map, any column may be affected.
    Column("column_maps", ARRAY(Id), nullable=False),
    # Set for an edge of a one-off job or a temporary table: a hash of its names without their ids.
    Column("pattern_id", Id),
    # Its own job's runs leave it open, and `write.replaced` has set `valid_to`.
    flag_column("replaced"),
    Index(None, "job_id"),
    Index(None, "input_id"),
    Index(None, "output_id"),
    Index("edges_open_output_idx", "output_id", postgresql_where=text("valid_to IS NULL")),
    Index(None, "pattern_id", "valid_from", postgresql_where=text("pattern_id IS NOT NULL")),
    Index(
        "edges_pattern_end_idx",
        "pattern_id",
        text("coalesce(valid_to, 'infinity')"),
        postgresql_where=text("pattern_id IS NOT NULL"),
    ),
)

# A job's open edges as of some run, so that a new run does not replay the job's whole history.
edge_checkpoints = Table(
    "edge_checkpoints",
    metadata,
    Column("job_id", Id, primary_key=True),
    Column("before", Time, nullable=False),
    Column("open_edges", JsonText, nullable=False),
    Column("digest", Id, nullable=False),
)

# A job's lineage as a job event, a manifest or a SQL file states it.
declarations = Table(
    "declarations",
    metadata,
    Column("job_id", Id, primary_key=True),
    # A declaration replaces the earlier ones of its author: a hash of its origin and sender.
    Column("author_id", Id, primary_key=True),
    Column("at", Time, primary_key=True),
    # The id of its row in `run_lineages`. "shape" is the stored name of a run lineage.
    Column("shape_id", Id, key="lineage_id", primary_key=True),
)

# The newest attributes of a dataset, job or consumer, each with its time, and the hashes of its
# facets. A repeated event rewrites only this row.
attributes = Table(
    "attributes",
    metadata,
    Column("subject_id", Id, primary_key=True),
    Column("stated", JsonText, nullable=False),
)

# The newest version of each facet of a dataset or job.
facets = Table(
    "facets",
    metadata,
    Column("subject_id", Id, primary_key=True),
    Column("name_id", Id, primary_key=True),
    Column("name", UserText, nullable=False),
    # The body is null once the facet is deleted.
    Column("body", JsonText),
)

# The owners that each origin gives a dataset, job or consumer. "owner_claims" is the stored name.
ownership_records = Table(
    "owner_claims",
    metadata,
    Column("subject_id", Id, primary_key=True),
    Column("origin", Text, primary_key=True),
    Column("owners", ARRAY(Text), nullable=False),
)

consumers = Table(
    "consumers",
    metadata,
    Column("id", Id, primary_key=True),
    Column("namespace", UserText, nullable=False),
    Column("name", UserText, nullable=False),
    Column("type", UserText, nullable=False),
    Column("url", UserText),
    Column("tier", UserText),
    Column("retired_at", Time),
    Index("consumers_listing_idx", text("left(name, 200)"), "id"),
)

consumer_inputs = Table(
    "consumer_inputs",
    metadata,
    Column("dataset_id", Id, primary_key=True),
    Column("consumer_id", Id, primary_key=True),
    Column("origin", Text, primary_key=True),
    # The only columns that it reads. Null where it may read any.
    Column("columns", ARRAY(Text)),
    Index(None, "consumer_id"),
)

# The condition for a run whose events retention has deleted. Such a run stays as history, and
# nothing in the graph is derived from it.
EVENTS_EXPIRED = func.cardinality(runs.c.event_ids) == 0

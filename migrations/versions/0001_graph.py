"""The event log, the lineage graph, findings and incidents."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSON, JSONB

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "work",
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("lease", sa.UUID(), nullable=True),
        sa.Column("leased_until", sa.DateTime(timezone=True), nullable=True),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("stage", "key"),
    )
    op.create_index("work_stage_due_at_idx", "work", ["stage", "due_at"])
    op.create_index("work_stage_leased_until_idx", "work", ["stage", "leased_until"])
    op.create_table(
        "datasets",
        sa.Column("id", sa.UUID(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("namespace_id", sa.UUID(), nullable=False),
        sa.Column("name_id", sa.UUID(), nullable=False),
        sa.Column("main_id", sa.UUID(), nullable=False),
        sa.Column("in_events", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("declared", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("ephemeral", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("live", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("dropped_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "datasets_listing_idx",
        "datasets",
        [sa.literal_column("left(name, 200)"), "id"],
        postgresql_where=sa.text("live"),
    )
    op.create_index("datasets_main_id_idx", "datasets", ["main_id"])
    op.create_index("datasets_name_id_idx", "datasets", ["name_id"])
    op.create_index("datasets_namespace_id_idx", "datasets", ["namespace_id"])
    op.create_table(
        "alias_links",
        sa.Column("dataset_id", sa.UUID(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("target_id", sa.UUID(), nullable=False),
        sa.PrimaryKeyConstraint("dataset_id", "origin"),
    )
    op.create_index("alias_links_target_id_idx", "alias_links", ["target_id"])
    op.create_table(
        "graph_rules",
        sa.Column("id", sa.Boolean(), nullable=False),
        sa.Column("rules", JSONB(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.UUID(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("namespace_id", sa.UUID(), nullable=False),
        sa.Column("parent_id", sa.UUID(), nullable=True),
        sa.Column("integration", sa.Text(), nullable=True),
        sa.Column("type", sa.Text(), nullable=True),
        sa.Column("streaming", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("jobs_listing_idx", "jobs", [sa.literal_column("left(name, 200)"), "id"])
    op.create_index("jobs_namespace_id_idx", "jobs", ["namespace_id"])
    op.create_index("jobs_parent_id_idx", "jobs", ["parent_id"])
    op.create_table(
        "job_names",
        sa.Column("name_id", sa.UUID(), nullable=False),
        sa.Column("job_id", sa.UUID(), nullable=False),
        sa.PrimaryKeyConstraint("name_id", "job_id"),
    )
    op.create_table(
        "job_dependencies",
        sa.Column("job_id", sa.UUID(), nullable=False),
        sa.Column("upstream_id", sa.UUID(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", "upstream_id"),
    )
    op.create_index("job_dependencies_upstream_id_idx", "job_dependencies", ["upstream_id"])
    op.create_table(
        "runs",
        sa.Column("id", sa.UUID(), nullable=False),
        sa.Column("job_id", sa.UUID(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=True),
        sa.Column("parent_id", sa.UUID(), nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("first_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("last_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("ended_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("nominal_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("retries_left", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("variant", sa.Text(), nullable=True),
        sa.Column("failed_checks", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("code_id", sa.UUID(), nullable=True),
        sa.Column("shape_id", sa.UUID(), nullable=True),
        sa.Column("event_ids", sa.ARRAY(sa.BigInteger()), nullable=False),
        sa.Column("twin_id", sa.UUID(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "runs_failed_idx",
        "runs",
        ["job_id", "first_at"],
        postgresql_where=sa.text("state = 'failed'"),
    )
    op.create_index("runs_job_id_first_at_id_idx", "runs", ["job_id", "first_at", "id"])
    op.create_index(
        "runs_parent_id_idx",
        "runs",
        ["parent_id"],
        postgresql_where=sa.text("parent_id IS NOT NULL"),
    )
    op.create_index(
        "runs_twin_id_idx", "runs", ["twin_id"], postgresql_where=sa.text("twin_id IS NOT NULL")
    )
    op.create_table(
        "dataset_reports",
        sa.Column("run_id", sa.UUID(), nullable=False),
        sa.Column("dataset_id", sa.UUID(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("wrote", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("change", sa.Text(), nullable=True),
        sa.Column("rows", sa.BigInteger(), nullable=True),
        sa.Column("bytes", sa.BigInteger(), nullable=True),
        sa.Column("quality", JSONB(), nullable=True),
        sa.Column("schema_id", sa.UUID(), nullable=True),
        sa.Column("observer", sa.Text(), nullable=True),
        sa.Column("observed_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("run_id", "dataset_id", "role"),
    )
    op.create_index("dataset_reports_dataset_id_at_idx", "dataset_reports", ["dataset_id", "at"])
    op.create_index(
        "dataset_reports_drops_idx",
        "dataset_reports",
        ["dataset_id", "at"],
        postgresql_where=sa.text("change = 'DROP'"),
    )
    op.create_index(
        "dataset_reports_writes_idx",
        "dataset_reports",
        ["dataset_id", "at"],
        postgresql_where=sa.text("wrote"),
    )
    op.create_table(
        "assertions",
        sa.Column("dataset_id", sa.UUID(), nullable=False),
        sa.Column("id", sa.UUID(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("assertion", sa.Text(), nullable=False),
        sa.Column("column", sa.Text(), nullable=True),
        sa.Column("success", sa.Boolean(), nullable=False),
        sa.Column("warn_only", sa.Boolean(), nullable=False),
        sa.Column("actual", sa.Text(), nullable=True),
        sa.Column("expected", sa.Text(), nullable=True),
        sa.Column("job_id", sa.UUID(), nullable=True),
        sa.Column("run_id", sa.UUID(), nullable=True),
        sa.PrimaryKeyConstraint("dataset_id", "id"),
    )
    op.create_table(
        "shapes",
        sa.Column("id", sa.UUID(), nullable=False),
        sa.Column("body", JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "documents",
        sa.Column("id", sa.UUID(), nullable=False),
        sa.Column("body", JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "schema_versions",
        sa.Column("dataset_id", sa.UUID(), nullable=False),
        sa.Column("observer", sa.Text(), nullable=False),
        sa.Column("since", sa.DateTime(timezone=True), nullable=False),
        sa.Column("schema_id", sa.UUID(), nullable=False),
        sa.PrimaryKeyConstraint("dataset_id", "observer", "since"),
    )
    op.create_table(
        "edges",
        sa.Column("id", sa.UUID(), nullable=False),
        sa.Column("job_id", sa.UUID(), nullable=False),
        sa.Column("input_id", sa.UUID(), nullable=True),
        sa.Column("output_id", sa.UUID(), nullable=True),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("valid_from", sa.DateTime(timezone=True), nullable=False),
        sa.Column("valid_to", sa.DateTime(timezone=True), nullable=True),
        sa.Column("declared", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("closed_by", sa.DateTime(timezone=True), nullable=True),
        sa.Column("column_maps", sa.ARRAY(sa.UUID()), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("edges_input_id_idx", "edges", ["input_id"])
    op.create_index("edges_job_id_idx", "edges", ["job_id"])
    op.create_index("edges_output_id_idx", "edges", ["output_id"])
    op.create_table(
        "edge_checkpoints",
        sa.Column("job_id", sa.UUID(), nullable=False),
        sa.Column("before", sa.DateTime(timezone=True), nullable=False),
        sa.Column("open_edges", JSON(), nullable=False),
        sa.Column("digest", sa.UUID(), nullable=False),
        sa.PrimaryKeyConstraint("job_id"),
    )
    op.create_table(
        "declarations",
        sa.Column("job_id", sa.UUID(), nullable=False),
        sa.Column("author_id", sa.UUID(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("shape_id", sa.UUID(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", "author_id", "at", "shape_id"),
    )
    op.create_table(
        "attributes",
        sa.Column("subject_id", sa.UUID(), nullable=False),
        sa.Column("stated", JSON(), nullable=False),
        sa.PrimaryKeyConstraint("subject_id"),
    )
    op.create_table(
        "facets",
        sa.Column("subject_id", sa.UUID(), nullable=False),
        sa.Column("name_id", sa.UUID(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("body", JSON(), nullable=True),
        sa.PrimaryKeyConstraint("subject_id", "name_id"),
    )
    # Compressing a facet of a few kilobytes takes longer than all else that is done with it.
    op.execute("ALTER TABLE facets SET (toast_tuple_target = 8160)")
    # These rows are rewritten by every run. With room in their page, that leaves the index alone.
    for table in ("attributes", "edge_checkpoints"):
        op.execute(f"ALTER TABLE {table} SET (fillfactor = 50, toast_tuple_target = 4000)")
    op.create_table(
        "owner_claims",
        sa.Column("subject_id", sa.UUID(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("owners", sa.ARRAY(sa.Text()), nullable=False),
        sa.PrimaryKeyConstraint("subject_id", "origin"),
    )
    op.create_table(
        "consumers",
        sa.Column("id", sa.UUID(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=True),
        sa.Column("tier", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "consumer_inputs",
        sa.Column("dataset_id", sa.UUID(), nullable=False),
        sa.Column("consumer_id", sa.UUID(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("dataset_id", "consumer_id", "origin"),
    )
    op.create_index("consumer_inputs_consumer_id_idx", "consumer_inputs", ["consumer_id"])
    op.create_table(
        "findings",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("subject_type", sa.Text(), nullable=False),
        sa.Column("subject_id", sa.UUID(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("column", sa.Text(), nullable=True),
        sa.Column("rule", sa.Text(), nullable=False),
        sa.Column("level", sa.Text(), nullable=False),
        sa.Column("severity", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("observed", sa.Double(), nullable=True),
        sa.Column("expected", sa.Double(), nullable=True),
        sa.Column("since", sa.DateTime(timezone=True), nullable=False),
        sa.Column("evidence_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("job_id", sa.UUID(), nullable=True),
        sa.Column("outputs", sa.ARRAY(sa.UUID()), nullable=False),
        sa.Column("channels", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("opened_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("resolved_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "findings_open_idx",
        "findings",
        ["subject_id"],
        postgresql_where=sa.text("resolved_at IS NULL"),
    )
    op.create_index("findings_subject_id_since_idx", "findings", ["subject_id", "since"])
    op.create_table(
        "subject_health",
        sa.Column("subject_id", sa.UUID(), nullable=False),
        sa.Column("health", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("subject_id"),
    )
    op.create_table(
        "events",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("digest", sa.UUID(), nullable=False),
        sa.Column(
            "received_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest", name="events_digest_key"),
    )
    op.create_table(
        "pending_events",
        sa.Column("event_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column(
            "received_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("event_id"),
    )
    op.create_table(
        "log_tally",
        sa.Column("id", sa.Boolean(), nullable=False),
        sa.Column("projected", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "set_aside_events",
        sa.Column("event_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("event_id"),
    )
    op.create_table(
        "producers",
        sa.Column("id", sa.UUID(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("newest_event_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "dbt_nodes",
        sa.Column("id", sa.UUID(), nullable=False),
        sa.Column("node", JSONB(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "incidents",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("severity", sa.Text(), nullable=False),
        sa.Column("cause_id", sa.BigInteger(), nullable=False),
        sa.Column("explanation", JSONB(), nullable=False),
        sa.Column("owners", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("owners_reason", sa.Text(), nullable=False),
        sa.Column("opened_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("acknowledged_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("assignee", sa.Text(), nullable=True),
        sa.Column("resolved_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("reopened", sa.Integer(), server_default="0", nullable=False),
        sa.Column("absorbed_by", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["absorbed_by"], ["incidents.id"], name="incidents_absorbed_by_fkey"
        ),
        sa.ForeignKeyConstraint(["cause_id"], ["findings.id"], name="incidents_cause_id_fkey"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("incidents_absorbed_by_idx", "incidents", ["absorbed_by"])
    op.create_index("incidents_state_id_idx", "incidents", ["state", "id"])
    op.create_table(
        "incident_findings",
        sa.Column("finding_id", sa.BigInteger(), nullable=False),
        sa.Column("incident_id", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["finding_id"], ["findings.id"], name="incident_findings_finding_id_fkey"
        ),
        sa.ForeignKeyConstraint(
            ["incident_id"], ["incidents.id"], name="incident_findings_incident_id_fkey"
        ),
        sa.PrimaryKeyConstraint("finding_id"),
    )
    op.create_index("incident_findings_incident_id_idx", "incident_findings", ["incident_id"])
    op.create_table(
        "timeline",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("incident_id", sa.BigInteger(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["incident_id"], ["incidents.id"], name="timeline_incident_id_fkey"
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("timeline_incident_id_idx", "timeline", ["incident_id"])
    op.create_table(
        "probes",
        sa.Column("finding_id", sa.BigInteger(), nullable=False),
        sa.Column("asked_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("result", JSONB(), nullable=True),
        sa.ForeignKeyConstraint(["finding_id"], ["findings.id"], name="probes_finding_id_fkey"),
        sa.PrimaryKeyConstraint("finding_id"),
    )
    op.create_table(
        "incident_reach",
        sa.Column("dataset_id", sa.UUID(), nullable=False),
        sa.Column("incident_id", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["incident_id"], ["incidents.id"], name="incident_reach_incident_id_fkey"
        ),
        sa.PrimaryKeyConstraint("dataset_id", "incident_id"),
    )
    op.create_index("incident_reach_incident_id_idx", "incident_reach", ["incident_id"])

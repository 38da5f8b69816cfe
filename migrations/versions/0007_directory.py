"""The directory, the triggers that note what it must look at again, and what lists read."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_UNREAD = "body ->> 'sql_problem' IS NOT NULL"
_JOB_IF_UNREAD = f"(SELECT job_id FROM shapes WHERE shapes.id = shape_id AND {_UNREAD})"

# For each table: the subjects that a row speaks of, and what of them may have changed.
_WATCHED = {
    "datasets": ("unnest(ARRAY[id, main_id])", "other"),
    "jobs": ("id", "owners"),
    "consumers": ("id", "other"),
    "consumer_inputs": ("consumer_id", "other"),
    "edges": ("output_id", "other"),
    "owner_claims": ("subject_id", "owners"),
    "runs": (_JOB_IF_UNREAD, "other"),
    "declarations": (_JOB_IF_UNREAD, "other"),
    "schema_versions": ("dataset_id", "other"),
    "subject_health": ("subject_id", "health"),
}

# The key is the transaction's own, so that no two writers ever wait for one row.
_NOTE = """
    CREATE FUNCTION note_changed_{table}() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        INSERT INTO directory_changes (subject_id, aspect)
        SELECT DISTINCT subject, '{aspect}' FROM (SELECT {subject} AS subject FROM changed) each_row
        WHERE subject IS NOT NULL;
        IF FOUND THEN
            INSERT INTO work (stage, key, due_at)
            VALUES ('directory', pg_current_xact_id()::text, now()) ON CONFLICT DO NOTHING;
        END IF;
        RETURN NULL;
    END $$"""


def upgrade() -> None:
    _create_tables()
    for table, (subject, aspect) in _WATCHED.items():
        op.execute(_NOTE.format(table=table, subject=subject, aspect=aspect))
        events = [("INSERT", "NEW"), ("UPDATE", "NEW"), ("DELETE", "OLD")]
        # An alias that moves leaves its old dataset changed too.
        for event, rows in [*events, ("UPDATE", "OLD")] if table == "datasets" else events:
            op.execute(
                f"CREATE TRIGGER note_{event}_{rows} AFTER {event} ON {table} "
                f"REFERENCING {rows} TABLE AS changed "
                f"FOR EACH STATEMENT EXECUTE FUNCTION note_changed_{table}()"
            )
    for table in ("datasets", "jobs", "consumers"):
        op.execute(f"INSERT INTO directory_changes (subject_id) SELECT id FROM {table}")
    _create_indexes()


def _create_indexes() -> None:
    by_name: list[str | sa.TextClause] = [sa.text("left(name, 200)"), "id"]
    op.drop_index("jobs_namespace_id_idx")
    for name, table, columns, where in (
        ("findings_since_id_idx", "findings", ["since", "id"], None),
        ("consumers_listing_idx", "consumers", by_name, None),
        ("jobs_by_namespace_idx", "jobs", ["namespace_id", *by_name], None),
        ("datasets_by_namespace_idx", "datasets", ["namespace_id", *by_name], sa.text("live")),
        ("datasets_aliases_idx", "datasets", ["namespace_id"], sa.text("id <> main_id")),
        ("shapes_unread_idx", "shapes", ["id"], sa.text(_UNREAD)),
    ):
        op.create_index(name, table, columns, postgresql_where=where)


def _create_tables() -> None:
    op.create_table(
        "estimates",
        sa.Column("dataset_id", sa.UUID(), primary_key=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("path", sa.ARRAY(sa.UUID()), nullable=False),
        sa.Column("blocker_id", sa.UUID(), nullable=True),
        sa.Column("trouble", sa.Text(), nullable=True),
    )
    op.create_table(
        "directory_changes",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        sa.Column("subject_id", sa.UUID(), nullable=False),
        sa.Column("aspect", sa.Text(), nullable=False, server_default="other"),
    )
    op.create_table(
        "directory_settings",
        sa.Column("id", sa.Boolean(), primary_key=True),
        sa.Column("teams_id", sa.UUID(), nullable=False),
    )
    op.create_table(
        "directory_names",
        sa.Column("id", sa.UUID(), primary_key=True),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded", sa.Text(), nullable=False),
        sa.Column("head", sa.Text(collation="C"), nullable=False),
        sa.Column("leaf", sa.Text(collation="C"), nullable=False),
        sa.Column("trigrams", sa.ARRAY(sa.Integer()), nullable=False),
        sa.Column("column_ids", sa.ARRAY(sa.UUID()), nullable=False),
    )
    for part in ("head", "leaf"):
        op.create_index(f"directory_names_type_{part}_idx", "directory_names", ["type", part])
    for terms in ("trigrams", "column_ids"):
        op.create_index(
            f"directory_names_{terms}_idx",
            "directory_names",
            [terms],
            postgresql_using="gin",
            postgresql_with={"gin_pending_list_limit": 256},
        )
    op.create_table(
        "directory_members",
        sa.Column("id", sa.UUID(), primary_key=True),
        sa.Column("group_id", sa.UUID(), primary_key=True),
        sa.Column("health", sa.Text(), nullable=False),
        sa.Column("sort_name", sa.Text(), nullable=False),
    )
    for first in (["group_id"], ["group_id", "health"]):
        columns = [*first, "sort_name", "id"]
        op.create_index(f"directory_members_{'_'.join(columns)}_idx", "directory_members", columns)
    op.create_table(
        "directory_counts",
        sa.Column("group_id", sa.UUID(), primary_key=True),
        sa.Column("health", sa.Text(), primary_key=True),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("grouping", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
    )

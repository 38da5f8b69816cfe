"""What keeps a large impact and the ranking of jobs quick."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "job_rankings",
        sa.Column("days", sa.Integer(), primary_key=True),
        sa.Column("figure", sa.Text(), primary_key=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("job_ids", sa.ARRAY(sa.UUID()), nullable=False),
    )
    op.create_table(
        "directory_cards",
        sa.Column("id", sa.UUID(), primary_key=True),
        sa.Column("card", sa.JSON(), nullable=False),
    )
    # The directory then takes its teams for changed, and reads every subject again.
    op.execute("DELETE FROM directory_settings")
    for name, key, where in (
        ("datasets_alias_id_idx", "id", "NULLIF(id, main_id) IS NOT NULL"),
        ("datasets_not_live_idx", "main_id", "NOT live"),
    ):
        op.execute(f"CREATE INDEX {name} ON datasets ({key}) WHERE {where}")

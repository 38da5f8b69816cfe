"""The costliest jobs, ranked ahead."""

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

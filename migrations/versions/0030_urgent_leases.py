"""Notes since when the urgent work that a worker holds has been due."""

import sqlalchemy as sa
from alembic import op

revision = "0030"
down_revision = "0029"


def upgrade() -> None:
    op.add_column("work", sa.Column("leased_urgent_since", sa.DateTime(timezone=True)))

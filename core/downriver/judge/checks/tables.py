from sqlalchemy import ARRAY, Column, Table

from downriver.store.columns import Id, Time, UserText, metadata

# When each dataset with a deadline is next expected to be written, as it was last judged.
estimates = Table(
    "estimates",
    metadata,
    Column("dataset_id", Id, primary_key=True),
    Column("at", Time, nullable=False),
    # The jobs that have yet to complete, and the one that is in trouble.
    Column("path", ARRAY(Id), nullable=False),
    Column("blocker_id", Id),
    Column("trouble", UserText),
)

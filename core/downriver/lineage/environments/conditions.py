"""The SQL conditions that keep other environments out of production's answers."""

from sqlalchemy import ColumnElement, Table, literal_column, select, true, union_all

from downriver.config.environments import PRODUCTION
from downriver.lineage.tables import datasets, jobs


def has_environment(table: Table, environment: str | None) -> ColumnElement[bool]:
    """Returns the condition that a dataset or job is in an environment, or in any for None."""
    if environment is None:
        return true()
    is_equal = table.c.environment == environment
    return is_equal if environment == PRODUCTION else is_equal & _is_outside(table)


def in_environment(subject_id: ColumnElement[str], environment: str) -> ColumnElement[bool]:
    """Returns the condition that the subject of an id is in an environment.

    Whatever is no dataset or job, such as a source, is in production.
    """
    outside = union_all(
        *(select(t.c.id, t.c.environment).where(_is_outside(t)) for t in (datasets, jobs))
    ).subquery()
    labelled = select(outside.c.id).where(outside.c.id == subject_id)
    if environment == PRODUCTION:
        return ~labelled.exists()
    return labelled.where(outside.c.environment == environment).exists()


def counts_for_sql(job_id: str, dataset_id: str) -> str:
    """Returns the SQL condition that a job's edge counts for the dataset at one end of it.

    It does if the job is in production or in that dataset's environment. So a dev build that reads
    a production table is not downstream of it, while the table is upstream of the dev build.
    """
    # The first half is worked out once, and spares every edge the look-up on many platforms.
    return f"""(NOT EXISTS (SELECT FROM jobs WHERE environment <> 'production') OR NOT EXISTS (
        SELECT FROM jobs outside WHERE outside.id = {job_id} AND outside.environment <> 'production'
            AND outside.environment <> (
                SELECT environment FROM datasets WHERE id = {dataset_id})))"""


def _is_outside(table: Table) -> ColumnElement[bool]:
    # The planner uses the partial index only if the condition has no parameter.
    return table.c.environment != literal_column("'production'")

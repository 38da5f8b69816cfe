"""Finds the schemas that count as production and look like a developer's or a pull request's."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection

from downriver.config.environments import PRODUCTION
from downriver.lineage.environments.dbt_schemas import schemas_where
from downriver.lineage.environments.tables import dbt_schemas
from downriver.lineage.graph_rules import stored_rules
from downriver.store.columns import among

# Each is a whole word in the name of a database or schema: pr_17, dbt_cloud_pr_3_17, analytics_dev.
_PULL_REQUEST = re.compile(r"(?<![a-z0-9])((pr|mr)[_-]?\d|ci(?![a-z]))", re.IGNORECASE)
_DEVELOPER = re.compile(r"(?<![a-z0-9])(dev|development|sandbox)(?![a-z])", re.IGNORECASE)
_NUMBER = re.compile(r"\d.*")


class UnlabelledSchema(NamedTuple):
    """Schemas that are probably not production's, and the glob that would label their tables."""

    environment: str
    pattern: str
    reason: str


def suggested_environment(table: str) -> str | None:
    """Returns `ci` or `dev` if a table's database or schema is named like one, or else None."""
    schema = "" if "/" in table else table.rpartition(".")[0]
    return "ci" if _PULL_REQUEST.search(schema) else "dev" if _DEVELOPER.search(schema) else None


def unlabelled_schemas(db: Connection, tables: Iterable[tuple[str, str]]) -> list[UnlabelledSchema]:
    """Returns the suggestions for some tables of production, and for dbt's copies of schemas.

    A table is given by its namespace and name.
    """
    configured = stored_rules(db).configured
    by_name = Counter(
        (environment, _pattern(environment, name.rpartition(".")[0]))
        for namespace, name in tables
        if (environment := suggested_environment(name))
        if not configured.of_dataset(namespace, name)
    )
    found = {key: f"{count:,} of production's datasets fit it" for key, count in by_name.items()}
    in_production = dbt_schemas.c.environment == PRODUCTION
    copies = schemas_where(db, in_production, dbt_schemas.c.is_copy).values()
    same_name = among(dbt_schemas.c.name, {schema.name for schema in copies})
    namesakes = schemas_where(db, in_production, same_name).values() if copies else ()
    originals = {schema.name for schema in namesakes if not schema.is_copy}
    for schema in copies:
        table = f"{schema.name}.*"
        # A pattern for a name that production has too, in another warehouse, would label both.
        is_distinct = schema.name not in originals
        if is_distinct and not configured.of_dataset(schema.namespace, table):
            environment = suggested_environment(table) or "dev"
            key = environment, _pattern(environment, schema.name)
            found[key] = "dbt builds the same models in another schema"
    return [UnlabelledSchema(*key, reason) for key, reason in sorted(found.items())]


def _pattern(environment: str, schema: str) -> str:
    """Returns the glob of a schema's tables. That of a pull request fits every other's too."""
    parts = schema.lower().split(".")
    if environment == "ci":
        parts = [_NUMBER.sub("[0-9]*", p) if _PULL_REQUEST.search(p) else p for p in parts]
    return ".".join([*parts, "*"])

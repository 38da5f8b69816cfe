"""Opens a source by its URL."""

from datetime import timedelta
from importlib import import_module

from downriver.sources.address import locate
from downriver.sources.warehouse import DEFAULT_TIMEOUT, SourceError, Warehouse

# Each dialect's class, in the module and the extra of that name. Drivers are slow to import.
_CLASSES = {
    "postgres": "Postgres",
    "duckdb": "DuckDB",
    "mysql": "MySQL",
    "snowflake": "Snowflake",
    "bigquery": "BigQuery",
    "databricks": "Databricks",
    "redshift": "Redshift",
}


def connect(url: str, timeout: timedelta = DEFAULT_TIMEOUT) -> Warehouse:
    dialect = locate(url).dialect
    try:
        opener = getattr(import_module(f"downriver.sources.{dialect}"), _CLASSES[dialect])
        warehouse: Warehouse = opener(url, timeout)
    except ImportError as error:
        raise SourceError(
            f"This source needs its driver. Install Downriver with its `{dialect}` extra."
        ) from error
    return warehouse

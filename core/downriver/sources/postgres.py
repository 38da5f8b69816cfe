"""PostgreSQL as a source."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any

import psycopg

from downriver.errors import DownriverError
from downriver.sources.warehouse import QueryError, SourceError, TableColumn, TableName, Warehouse
from downriver.store.database import connection_parameters
from downriver.wording import first_line

_RELATIONS = """
    pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n
    ON n.oid = c.relnamespace AND c.relkind IN ('r', 'p', 'v', 'm', 'f')"""


class Postgres(Warehouse):
    dialect = "postgres"
    default_schema = "public"

    def __init__(self, url: str, timeout: timedelta) -> None:
        try:
            self._connection = psycopg.connect(**connection_parameters(url))
        except (psycopg.Error, DownriverError) as error:
            raise SourceError(first_line(str(error))) from error
        self._connection.read_only = True
        self._settings = (
            f"SET LOCAL statement_timeout = {max(1, int(timeout.total_seconds() * 1000))}; "
            "SET LOCAL lock_timeout = '10s'; SET LOCAL TIME ZONE 'UTC'; "
            "SET LOCAL standard_conforming_strings = on"
        )
        info = self._connection.info
        self._database = info.dbname
        self.namespace = f"postgres://{info.host}:{info.port}"

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        try:
            with self._connection.transaction(force_rollback=True):
                self._connection.execute(self._settings)
                # A prepared statement cannot hide a second one, such as COMMIT, behind a semicolon.
                return self._connection.execute(sql, prepare=True).fetchall()
        except psycopg.Error as error:
            kind = SourceError if self._connection.closed else QueryError
            raise kind(first_line(str(error))) from error

    def tables(self) -> list[TableName]:
        rows = self.query(f"""
            SELECT n.nspname, c.relname FROM {_RELATIONS}
            WHERE n.nspname !~ '^pg_' AND n.nspname <> 'information_schema' AND NOT c.relispartition
            ORDER BY 1, 2""")
        return [TableName(*row) for row in rows]

    def columns(self, tables: Collection[TableName]) -> dict[TableName, list[TableColumn]]:
        if not tables:
            return {}
        wanted = ", ".join(f"({self.literals([table.schema, table.name])})" for table in tables)
        rows = self.query(f"""
            SELECT n.nspname, c.relname, a.attname,
                   pg_catalog.format_type(a.atttypid, a.atttypmod), NOT a.attnotnull
            FROM {_RELATIONS}
            JOIN pg_catalog.pg_attribute a
                ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
            WHERE (n.nspname, c.relname) IN (VALUES {wanted})
            ORDER BY a.attnum""")
        found: dict[TableName, list[TableColumn]] = {}
        for schema, name, *column in rows:
            found.setdefault(TableName(schema, name), []).append(TableColumn(*column))
        return found

    def dataset_name(self, table: TableName) -> str:
        return f"{self._database}.{table.schema}.{table.name}"

    def close(self) -> None:
        self._connection.close()

"""PostgreSQL as a source."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

import psycopg

from downriver.errors import DownriverError
from downriver.sources.address import locate
from downriver.sources.syntax import Syntax, ValueType
from downriver.sources.warehouse import (
    LOCK_TIMEOUT_SECONDS,
    ColumnStatistics,
    QueryError,
    QueryTimeoutError,
    SourceError,
    TableColumn,
    TableName,
    TableStatistics,
    Warehouse,
)
from downriver.store.urls import connection_parameters
from downriver.wording import first_line

_RELATIONS = """
    pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n
    ON n.oid = c.relnamespace AND c.relkind IN ('r', 'p', 'v', 'm', 'f')"""

_TIMEOUTS = (psycopg.errors.QueryCanceled, psycopg.errors.LockNotAvailable)

# A partitioned table's figures are those of its partitions. Functions that measure a file would
# wait for a lock, so the size comes from relpages. A table that was emptied or swapped for
# another has a new file, and one whose counters were reset has only its last ANALYZE to go by.
_TABLE_STATISTICS = """
    SELECT n.nspname, c.relname,
           sum(CASE WHEN s.n_tup_ins + s.n_live_tup > 0
                         AND (s.n_tup_ins >= part.reltuples
                              OR coalesce(s.last_analyze, s.last_autoanalyze) IS NOT NULL)
                    THEN s.n_live_tup ELSE greatest(part.reltuples, 0) END),
           sum(part.relpages::bigint) * current_setting('block_size')::bigint,
           concat(sum(s.n_tup_ins + s.n_tup_upd + s.n_tup_del), ':', sum(part.relfilenode::bigint))
    FROM pg_catalog.pg_class part
    JOIN pg_catalog.pg_stat_all_tables s ON s.relid = part.oid AND part.relkind <> 'p'
    JOIN ({relations}) ON c.oid =
        CASE WHEN part.relispartition THEN pg_catalog.pg_partition_root(part.oid) ELSE part.oid END
    WHERE (n.nspname, c.relname) IN (VALUES {wanted})
    GROUP BY 1, 2"""


class PostgresSyntax(Syntax):
    subquery_fence = " OFFSET 0"

    def epoch(self, column: str, kind: ValueType) -> str:
        # EXTRACT gives a numeric, which is several times slower.
        return f"date_part('epoch', {column})"

    def text(self, column: str, kind: ValueType) -> str:
        return f'CAST({column} AS text) COLLATE "C"'

    def count_where(self, condition: str) -> str:
        return f"COUNT(*) FILTER (WHERE {condition})"

    def quantiles(self, value: str, shares: Sequence[float], rank: str) -> list[str]:
        # An aggregate that is repeated is computed once.
        together = f"PERCENTILE_DISC(ARRAY{list(shares)}) WITHIN GROUP (ORDER BY {value})"
        return [f"({together})[{place}]" for place in range(1, len(shares) + 1)]

    def sample(self, table: str, share: float) -> str:
        return f"{super().sample(table, share)} REPEATABLE (0)"


class Postgres(Warehouse):
    dialect = "postgres"
    syntax = PostgresSyntax()

    def __init__(self, url: str, timeout: timedelta) -> None:
        try:
            self._connection = psycopg.connect(**connection_parameters(url))
        except (psycopg.Error, DownriverError) as error:
            raise SourceError(first_line(str(error))) from error
        self._connection.read_only = True
        self._settings = (
            f"SET LOCAL statement_timeout = {max(1, int(timeout.total_seconds() * 1000))}; "
            f"SET LOCAL lock_timeout = '{LOCK_TIMEOUT_SECONDS}s'; SET LOCAL TIME ZONE 'UTC'; "
            "SET LOCAL standard_conforming_strings = on; "
            # Compiling hundreds of aggregates takes longer than it saves.
            "SET LOCAL jit = off"
        )
        super().__init__(replace(locate(url), database=self._connection.info.dbname))

    def _run(self, sql: str) -> list[tuple[Any, ...]]:
        try:
            with self._connection.transaction(force_rollback=True):
                self._connection.execute(self._settings)
                # A prepared statement cannot hide a second one, such as COMMIT, behind a semicolon.
                return self._connection.execute(sql, prepare=True).fetchall()
        except _TIMEOUTS as error:
            raise QueryTimeoutError(first_line(str(error))) from error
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
        sql = f"""
            SELECT n.nspname, c.relname, a.attname,
                   pg_catalog.format_type(a.atttypid, a.atttypmod), NOT a.attnotnull,
                   CASE t.typtype WHEN 'e' THEN 'enum'
                                  WHEN 'd' THEN pg_catalog.format_type(t.typbasetype, NULL) END
            FROM {_RELATIONS}
            JOIN pg_catalog.pg_attribute a
                ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
            JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
            WHERE (n.nspname, c.relname) IN (VALUES {self._pairs(tables)})
            ORDER BY a.attnum"""
        return self._read_columns(tables, sql)

    def statistics(self, tables: Collection[TableName]) -> dict[TableName, TableStatistics]:
        if not tables:
            return {}
        wanted = self._pairs(tables)
        found = self._read_statistics(
            tables, _TABLE_STATISTICS.format(relations=_RELATIONS, wanted=wanted)
        )
        for schema, name, column, null_share, distinct in self.query(f"""
            SELECT schemaname, tablename, attname, null_frac, n_distinct FROM pg_catalog.pg_stats
            WHERE (schemaname, tablename) IN (VALUES {wanted}) ORDER BY inherited"""):
            if table := found.get(TableName(schema, name)):
                # A negative n_distinct is a share of the rows.
                count = round(-distinct * (table.rows or 0)) if distinct < 0 else distinct
                table.columns[column] = ColumnStatistics(null_share, count)
        return found

    def close(self) -> None:
        self._connection.close()

    def _pairs(self, tables: Collection[TableName]) -> str:
        return ", ".join(f"({self.literals([table.schema, table.name])})" for table in tables)

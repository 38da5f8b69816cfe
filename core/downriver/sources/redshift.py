"""Amazon Redshift as a source."""

from collections.abc import Collection

from downriver.sources.hosted import Hosted
from downriver.sources.syntax import RankingSyntax, ValueType
from downriver.sources.warehouse import (
    QueryError,
    QueryTimeoutError,
    TableColumn,
    TableName,
    TableStatistics,
)


class RedshiftSyntax(RankingSyntax):
    def epoch(self, column: str, kind: ValueType) -> str:
        return f"CAST(EXTRACT(EPOCH FROM CAST({column} AS TIMESTAMP)) AS DOUBLE PRECISION)"

    def text(self, column: str, kind: ValueType) -> str:
        if kind is ValueType.BOOLEAN:
            return f"CASE WHEN {column} THEN 'true' WHEN NOT {column} THEN 'false' END"
        # A cast to VARCHAR would cut it at 256 bytes.
        return column

    def mean(self, value: str) -> str:
        # The mean of integers would be an integer.
        return f"AVG(CAST({value} AS DOUBLE PRECISION))"

    def sample(self, table: str, share: float) -> str:
        return f"{table} WHERE RANDOM() < {share:.8f}"


class Redshift(Hosted):
    dialect = "redshift"
    driver = "redshift+redshift_connector"
    syntax = RedshiftSyntax()

    def _session(self, timeout_seconds: int) -> list[str]:
        return [f"SET statement_timeout TO {1000 * timeout_seconds}", "SET timezone TO 'UTC'"]

    def tables(self) -> list[TableName]:
        rows = self.query("""
            SELECT table_schema, table_name FROM svv_tables
            WHERE table_schema <> 'information_schema' AND LEFT(table_schema, 3) <> 'pg_'
            ORDER BY 1, 2""")
        return [TableName(*row) for row in rows]

    def columns(self, tables: Collection[TableName]) -> dict[TableName, list[TableColumn]]:
        sql = f"""
            SELECT table_schema, table_name, column_name, data_type, is_nullable <> 'NO'
            FROM svv_columns WHERE {self._narrowed_to(tables, "table_schema", "table_name")}
            ORDER BY ordinal_position"""
        return self._read_columns(tables, sql)

    def statistics(self, tables: Collection[TableName]) -> dict[TableName, TableStatistics]:
        # tbl_rows counts deleted rows too, so it moves with every write.
        sql = """
            SELECT "schema", "table", estimated_visible_rows, size * 1048576, tbl_rows
            FROM svv_table_info"""
        try:
            return self._read_statistics(tables, sql)
        except QueryTimeoutError:
            raise
        except QueryError:
            # The view takes a grant that few roles have, and monitors work without it.
            return {}

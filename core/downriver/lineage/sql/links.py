"""Turns what a statement reads into the column map of each edge."""

from collections.abc import Sequence

from downriver.lineage.columns import INDIRECT, ColumnLink, ColumnMap
from downriver.lineage.origins import Origin
from downriver.lineage.sql.relation import Relation, TableRef
from downriver.lineage.sql.scope import ColumnsOf


def column_maps(
    relation: Relation, columns_of: ColumnsOf, output_columns: Sequence[str] = ()
) -> dict[TableRef, ColumnMap]:
    """One map for each table read. Columns are spelled as their schema has them, if it does."""
    links: dict[TableRef, list[ColumnLink]] = {table: [] for table in relation.tables}
    feeds = [(name, use) for name, uses in relation.columns for use in uses]
    for target, use in [*feeds, *((None, use) for use in relation.rows)]:
        link = ColumnLink(
            source=_spelled(use.column, columns_of(use.table) or ()),
            target=_spelled(target, output_columns),
            type=INDIRECT if target is None else use.type,
            subtype=use.subtype,
            origin=Origin.SQL,
        )
        links.setdefault(use.table, []).append(link)
    return {table: ColumnMap.of(each, table in relation.stars) for table, each in links.items()}


def _spelled(column: str | None, known: Sequence[str]) -> str | None:
    if column is None or column in known:
        return column
    return next((each for each in known if each.casefold() == column.casefold()), column)

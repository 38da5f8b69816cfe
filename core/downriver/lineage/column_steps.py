"""Which steps carry some columns on, and by which links."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection

from downriver.lineage.columns import ColumnLink, ColumnMap, Columns, as_columns
from downriver.lineage.documents import load_documents
from downriver.lineage.steps import Direction, Step


class ColumnSteps:
    def __init__(self, db: Connection, steps: Sequence[Step], direction: Direction) -> None:
        self._downstream = direction is Direction.DOWNSTREAM
        self._maps = load_documents(db, {m for step in steps for m in step.column_maps}, ColumnMap)
        # What one origin knows of an edge's columns holds for the same edge of another origin.
        self._known: dict[tuple[str, str, str | None], set[str]] = defaultdict(set)
        for step in steps:
            self._known[step[:3]].update(step.column_maps)

    def links(self, step: Step, columns: Columns) -> list[ColumnLink] | None:
        """None where any column may be affected. Empty where the step uses none of these."""
        maps = [self._maps[each] for each in sorted(self._known[step[:3]])]
        if columns is None or not maps:
            return None
        if self._downstream:
            return [link for each in maps for link in each.links_from(columns)]
        return [link for each in maps for link in each.links_to(columns)]


def far_columns(links: Sequence[ColumnLink] | None, direction: Direction) -> Columns:
    if links is None:
        return None
    downstream = direction is Direction.DOWNSTREAM
    return as_columns(link.target if downstream else link.source for link in links)

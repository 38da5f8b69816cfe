"""An impact as one table of datasets, jobs and consumers, which can be filtered."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection

from downriver.config.model import Config
from downriver.findings.queries import health_of
from downriver.incidents.assess import assess
from downriver.incidents.harm import Harm
from downriver.incidents.records import get_incident
from downriver.lineage.datasets import Dataset, datasets_by_id
from downriver.lineage.impact import Impact, Start, impact_of
from downriver.lineage.neighbours import NodeType
from downriver.lineage.owners import Owners
from downriver.lineage.steps import Direction
from downriver.views.graph.picture import Node
from downriver.views.harms import harms_done, worst_harm


class ImpactRow(NamedTuple):
    type: NodeType
    id: str
    namespace: str
    name: str
    owners: tuple[str, ...]
    health: str
    depth: int | None = None
    via: Dataset | None = None
    columns: list[str] | None = None
    state: Harm | None = None


class RowFilter(NamedTuple):
    types: Collection[NodeType] = ()
    health: Collection[str] = ()
    team: str | None = None
    search: str | None = None

    def keeps(self, row: ImpactRow) -> bool:
        return (
            (not self.types or row.type in self.types)
            and (not self.health or row.health in self.health)
            and (self.team is None or self.team in row.owners)
            and (self.search or "").casefold() in row.name.casefold()
        )


class ImpactTable(NamedTuple):
    rows: list[ImpactRow]
    truncated: bool


def table_from(
    db: Connection,
    config: Config,
    node: Node,
    direction: Direction,
    depth: int | None,
    at: datetime | None,
) -> ImpactTable:
    if node.type is NodeType.JOB:
        start = Start(job_ids=[node.id])
    else:
        start = Start(dataset_id=node.id, column=min(node.columns) if node.columns else None)
    impact = impact_of(db, start, direction, depth=depth, at=at)
    return ImpactTable(list(_rows(db, config, impact, {})), impact.truncated)


def table_of_incident(db: Connection, config: Config, incident_id: str) -> ImpactTable:
    assessment = assess(db, config, get_incident(db, incident_id))
    rows = _rows(db, config, assessment.impact, assessment.states)
    return ImpactTable(list(rows), assessment.impact.truncated)


def with_states(db: Connection, config: Config, rows: Sequence[ImpactRow]) -> list[ImpactRow]:
    """For the rows of one page, as the graph has them."""
    harms = harms_done(db, config, [row.id for row in rows])
    return [row._replace(state=worst_harm(harms, row.id)) for row in rows]


def _rows(
    db: Connection, config: Config, impact: Impact, states: Mapping[str, Harm]
) -> Iterator[ImpactRow]:
    """Consumers first, which are few and matter most. Then datasets and jobs, nearest first."""
    names = {dataset.id: dataset for dataset, _ in impact.datasets}
    finder = Owners(db, config)
    finder.take_from(impact)
    owners = finder.of_all(*impact.ids)
    health = health_of(db, owners)
    names |= datasets_by_id(db, {how.via for _, how in impact.datasets if how.via} - names.keys())

    def row(node_type: NodeType, key: str, namespace: str, name: str, *more: Any) -> ImpactRow:
        return ImpactRow(node_type, key, namespace, name, owners[key], health[key], *more)

    yield from (row(NodeType.CONSUMER, *each[:3]) for each in impact.consumers)
    for dataset, how in impact.datasets:
        columns = None if how.columns is None else sorted(how.columns)
        via = names.get(how.via or "")
        yield row(NodeType.DATASET, *dataset, how.depth, via, columns, states.get(dataset.id))
    yield from (row(NodeType.JOB, *each[:3]) for each in impact.jobs)

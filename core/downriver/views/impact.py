"""An impact from names, with owners and health, as JSON or CSV."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import Connection

from downriver.config.model import Config
from downriver.directory.cards import cards_of
from downriver.errors import DownriverError
from downriver.incidents.impact_document import impact_to_encode
from downriver.lineage.datasets import find_dataset
from downriver.lineage.impact import DEFAULT_LIMIT, Start, extent_of
from downriver.lineage.jobs import find_job
from downriver.lineage.steps import Direction

_CSV_COLUMNS = ("kind", "namespace", "name", "depth", "via", "columns", "owners", "health")
# Where a spreadsheet may see a formula start. By its locale, it also splits at ; or a tab.
_FORMULA_START = re.compile(
    r"""^(?=[\t\r\n])|(?:^|(?<=[;\t\r\n]))(?=(?:[^\S\t\r\n]|")*+[-=+@\uff0d\uff1d\uff0b\uff20])"""
)


def impact_view(
    db: Connection,
    config: Config,
    direction: Direction,
    *,
    namespace: str | None = None,
    name: str | None = None,
    job: str | None = None,
    column: str | None = None,
    depth: int | None = None,
    at: datetime | None = None,
    limit: int = DEFAULT_LIMIT,
) -> dict[str, Any]:
    if name is not None and job is None:
        found: Any = find_dataset(db, name, namespace)
        start = Start(dataset_id=found.id, column=column or None)
    elif job is not None and name is None and not column:
        found = find_job(db, job, namespace)
        start = Start(job_ids=[found.id])
    else:
        raise DownriverError("Give either name, perhaps with column, or job.")
    extent = extent_of(db, start, direction, depth=depth, at=at, limit=limit)
    document = impact_to_encode(extent, cards_of(db, config, extent.ids))
    return {"start": {"id": found.id, "namespace": found.namespace, "name": found.name}, **document}


def impact_csv(impact: dict[str, Any]) -> str:
    impact = msgspec.to_builtins(impact)
    names = {each["id"]: each["name"] for each in (impact["start"], *impact["datasets"])}
    return rows_as_csv(
        item | {"kind": kind, "via": names.get(item.get("via"))}
        for kind in ("dataset", "job", "consumer")
        for item in impact[f"{kind}s"]
    )


def rows_as_csv(rows: Iterable[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_CSV_COLUMNS)
    writer.writerows([_cell(row.get(column)) for column in _CSV_COLUMNS] for row in rows)
    return text.getvalue()


def _cell(value: Any) -> str:
    text = (
        "; ".join(value) if isinstance(value, list | tuple) else "" if value is None else str(value)
    )
    return _FORMULA_START.sub("'", text)

"""Writes an impact as CSV that a spreadsheet cannot mistake for formulas."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import asdict

from downriver.impact.payload import ImpactAnswer
from downriver.warehouse_lineage.usage_queries import Usage
from downriver.wording import rfc3339

_FIELDS = ("kind", "namespace", "name", "depth", "via", "columns", "owners", "health")
_USAGE_COLUMNS = ("reads", "readers", "usage_since", "usage_until")
# Matches each place where a spreadsheet may see the start of a formula. Depending on its locale, it
# also splits cells at a semicolon or a tab.
_FORMULA_START = re.compile(
    r"^(?=[\t\r\n])|(?:^|(?<=[;\t\r\n]))"
    r"""(?=(?>(?:[^\S\t\r\n]++|")*)[-=+@\uff0d\uff1d\uff0b\uff20])"""
)


def impact_csv(impact: ImpactAnswer) -> str:
    """Returns one row for each dataset, job and consumer of an impact."""
    names = {each.id: each.name for each in (impact.start, *impact.datasets)}
    return rows_as_csv(
        [
            *(
                asdict(d) | {"kind": "dataset", "via": names.get(d.via or "")}
                for d in impact.datasets
            ),
            *(asdict(job) | {"kind": "job"} for job in impact.jobs),
            *(asdict(consumer) | {"kind": "consumer"} for consumer in impact.consumers),
        ]
    )


def rows_as_csv(rows: Iterable[Mapping[str, Any]]) -> str:
    """Returns rows as CSV with a header. A value that a row lacks is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text)
    # Programs rely on `state` being the last column.
    writer.writerow([*_FIELDS, *_USAGE_COLUMNS, "state"])
    for row in rows:
        cells = [_cell(row.get(key)) for key in _FIELDS]
        writer.writerow([*cells, *_usage_cells(row.get("usage")), _cell(row.get("status"))])
    return text.getvalue()


def _usage_cells(usage: Usage | None) -> list[object]:
    if usage is None:
        return [""] * len(_USAGE_COLUMNS)
    return [usage.reads, usage.readers, rfc3339(usage.since), rfc3339(usage.until)]


def _cell(value: Any) -> str:
    """Returns a value as text, with a quote before anything that a spreadsheet would calculate."""
    text = (
        "; ".join(value) if isinstance(value, list | tuple) else "" if value is None else str(value)
    )
    return _FORMULA_START.sub("'", text)

"""Handles the events of Trino's OpenLineage event listener."""

import re

import msgspec

from downriver.ingest.extract import facets
from downriver.ingest.extract.event import Event
from downriver.ingest.extract.facets import Facet
from downriver.ingest.extract.producers.generic import Producer
from downriver.ingest.extract.run import RunUnion

_GAP = r"(?:\s++|--[^\n]*+|/\*.*?\*/)"
# A CREATE, or an INSERT without a list of columns.
_WRITES_EVERY_COLUMN = re.compile(
    rf"""(?>{_GAP}*) (?: create | insert (?>{_GAP}+) into (?>{_GAP}*) (?>(?:"[^"]*+"|[\w.]++)+)
        (?>(?:{_GAP}|\()*) (?:select|with|values|table) ) \b""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


class _Context(Facet, frozen=True, rename=None):
    """The kind of a query. CREATE TABLE AS counts as INSERT."""

    key = "trino_query_context"
    query_type: str | None = None


class _Statistics(Facet, frozen=True):
    """The statistics of a query that has ended."""

    key = "trino_query_statistics"
    written_rows: int | None = None
    written_bytes: int | None = None


class Trino(Producer):
    """Tells a table's schema from the columns that a query wrote, and reads the rows written."""

    stored_name = "Trino"
    url_parts = ("/trino-openlineage",)
    integration = "trino"

    def normalize(self, event: Event) -> Event | None:
        context, written = _Context.read(event.run_facets), _Statistics.read(event.run_facets)
        if context and context.query_type == "INSERT" and written and len(event.outputs) == 1:
            sizes = facets.OutputStatistics(
                row_count=written.written_rows, size=written.written_bytes
            )
            event.outputs[0].io_facets.setdefault(
                sizes.key, msgspec.Raw(msgspec.json.encode(sizes))
            )
        return event

    def has_whole_output_schemas(self, run: RunUnion) -> bool:
        sql = facets.Sql.read(run.job_facets)
        return bool(sql and _WRITES_EVERY_COLUMN.match(sql.query))

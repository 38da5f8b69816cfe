"""The code that runs reported, read back from the log."""

from collections.abc import Collection

from sqlalchemy import Connection

from downriver.ingest import facets, log
from downriver.ingest.event import parse_event
from downriver.ingest.union import RunUnion
from downriver.lineage.runs import runs_by_id

# An empty text would make a diff say that every line is new.
_EXPIRED = "(This run's events, which had its code, have expired.)"


def code_of_runs(db: Connection, run_ids: Collection[str]) -> dict[str, str]:
    """Each run's SQL, or else its code version, or else its source code."""
    runs = runs_by_id(db, run_ids)
    events = {e.id: e for e in log.events_by_id(db, [n for run in runs for n in run.event_ids])}
    return {
        run.id: _code(RunUnion(map(parse_event, logged)).job_facets) if logged else _EXPIRED
        for run in runs
        for logged in [[events[n] for n in run.event_ids if n in events]]
    }


def _code(job_facets: facets.Facets) -> str:
    if (sql := facets.Sql.read(job_facets)) and sql.query.strip():
        return sql.query
    if (location := facets.SourceCodeLocation.read(job_facets)) and location.version:
        return f"version {location.version}"
    source = facets.SourceCode.read(job_facets)
    return (source and source.source_code) or ""

"""The value types of edges: their origins and keys, and the lineage that a run reports."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

import msgspec

from downriver.store.ids import stable_id

# How long an edge or a trigger may go unreported, while work goes on without it, before it lapses.
EDGE_EXPIRY = timedelta(days=45)


class EdgeOrigin(StrEnum):
    """Where an edge came from. The values are stored."""

    EVENT = "event"
    SQL = "sql"
    MANIFEST = "manifest"
    DECLARATION = "declaration"
    # Downriver read it from a warehouse's views or query history.
    WAREHOUSE = "warehouse"


# Stored data: the order of the fields is in `run_lineages`, in checkpoints and in the ids of edges,
# and their names are those of columns of `edges`.
class EdgeKey(NamedTuple):
    """Identifies one of a job's edges. A dataset that is only read or written has None opposite."""

    input_id: str | None
    output_id: str | None
    origin: EdgeOrigin


# Stored data: the names of the fields are the JSON keys of `run_lineages.body`.
class RunLineage(msgspec.Struct, frozen=True):
    """The lineage of one run or declaration: its edges, each with its column map if known."""

    edges: tuple[tuple[EdgeKey, str | None], ...] = ()
    # The origins that this lineage covers. It can close only edges of these origins.
    origins: tuple[EdgeOrigin, ...] = ()
    # Why the SQL could not be read, if it could not.
    sql_problem: str | None = None
    code_id: str | None = None


class Declaration(msgspec.Struct, frozen=True):
    """A row of `declarations`: a job's lineage as a job event, manifest or SQL file gives it."""

    job_id: str
    author_id: str
    at: datetime
    # `name` is the stored name of the column, which `store.bulk` writes to.
    lineage_id: str = msgspec.field(name="shape_id")


def author_id(origin: EdgeOrigin, sender: str = "") -> str:
    """Returns the id of a declaration's author, whose earlier declarations it replaces."""
    return stable_id(origin, sender)


# The author of a job's own events without a run. The job's runs may close their edges, so the two
# share a timeline.
JOB_EVENTS = author_id(EdgeOrigin.EVENT)

"""Where a fact of the graph came from."""

from enum import StrEnum


class Origin(StrEnum):
    EVENT = "event"
    SQL = "sql"
    MANIFEST = "manifest"
    DECLARATION = "declaration"

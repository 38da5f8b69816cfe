"""What a token may do."""

from collections.abc import Iterable
from enum import StrEnum


class Scope(StrEnum):
    INGEST = "ingest"
    READ = "read"
    WRITE = "write"
    ADMIN = "admin"


_INCLUDES = {Scope.WRITE: {Scope.READ}, Scope.ADMIN: set(Scope)}


def granted_by(scopes: Iterable[str]) -> tuple[Scope, ...]:
    """Those scopes and the ones that they include, weakest first."""
    given = set(map(Scope, scopes))
    granted = given.union(*(_INCLUDES.get(each, ()) for each in given))
    return tuple(each for each in Scope if each in granted)

"""Opens a source by its URL."""

from datetime import timedelta

from downriver.sources.postgres import Postgres
from downriver.sources.warehouse import DEFAULT_TIMEOUT, SourceError, Warehouse


def connect(url: str, timeout: timedelta = DEFAULT_TIMEOUT) -> Warehouse:
    scheme = url.partition("://")[0].partition("+")[0].lower()
    if scheme in ("postgres", "postgresql"):
        return Postgres(url, timeout)
    raise SourceError("A source's URL must start with postgresql://")

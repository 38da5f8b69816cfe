"""Old entries of the audit log. Tokens are never deleted: without any, the server is open."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import Engine

from downriver.access.tables import audit_log
from downriver.store.expiry import Batch, expired_rows


def expired_entries(engine: Engine, before: datetime) -> Iterator[Batch]:
    return expired_rows(engine, "audit entries", audit_log, audit_log.c.at < before)

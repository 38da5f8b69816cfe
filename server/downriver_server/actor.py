"""Who a request acts as."""

from datetime import UTC, datetime

from sqlalchemy import Connection

from downriver.access import audit
from downriver_server.access.guard import current_token


def acting(claimed: str | None = None) -> audit.Actor:
    """A claimed name counts only while no token exists."""
    token = current_token()
    return audit.Actor(token.name, token.id) if token else audit.Actor(claimed)


def actor(claimed: str | None) -> str | None:
    return acting(claimed).name


def record(
    db: Connection,
    action: str,
    target: object,
    detail: str | None = None,
    *,
    claimed: str | None = None,
) -> None:
    """Writes to the audit log, in the transaction of the action."""
    audit.record(db, acting(claimed), datetime.now(UTC), action, target, detail)

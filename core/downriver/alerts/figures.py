"""How deliveries fare, for Downriver's own monitoring."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from downriver.alerts.tables import alerts
from downriver.store import counters


class ChannelFigures(NamedTuple):
    delivered: int
    failed: int
    unsent: int
    oldest_unsent_at: datetime | None


def count_attempt(db: Connection, channel: str, *, failed: bool) -> None:
    counters.add(db, "attempts_failed" if failed else "attempts_delivered", channel)


def by_channel(db: Connection, configured: Collection[str]) -> dict[str, ChannelFigures]:
    delivered, failed = (counters.totals(db, f"attempts_{how}") for how in ("delivered", "failed"))
    rows = db.execute(
        select(alerts.c.channel, func.count(), func.min(alerts.c.created_at))
        .where(alerts.c.next_attempt_at.is_not(None))
        .group_by(alerts.c.channel)
    )
    unsent = {channel: (count, oldest) for channel, count, oldest in rows}
    return {
        name: ChannelFigures(
            delivered.get(name, 0), failed.get(name, 0), *unsent.get(name, (0, None))
        )
        for name in sorted({*configured, *delivered, *failed, *unsent})
    }

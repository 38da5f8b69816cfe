"""Totals that only grow, shared by all processes. For rare things: each is one row to lock."""

from sqlalchemy import Connection, select

from downriver.store import bulk
from downriver.store.tables import counters


def add(db: Connection, name: str, label: str, amount: int = 1) -> None:
    grow = "ON CONFLICT (name, label) DO UPDATE SET total = counters.total + excluded.total"
    bulk.insert(db, counters, [{"name": name, "label": label, "total": amount}], grow)


def totals(db: Connection, name: str) -> dict[str, int]:
    return {row.label: row.total for row in db.execute(select(counters).filter_by(name=name))}

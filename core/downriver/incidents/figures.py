"""How many incidents are unresolved, for Downriver's own monitoring."""

from sqlalchemy import Connection, func, select

from downriver.findings.model import Severity
from downriver.incidents.records import State
from downriver.incidents.tables import incidents
from downriver.store.columns import among

_UNRESOLVED = (State.OPEN, State.ACKNOWLEDGED)


def unresolved_counts(db: Connection) -> dict[tuple[str, str], int]:
    """By state and severity, zeros included."""
    by = (incidents.c.state, incidents.c.severity)
    rows = db.execute(select(*by, func.count()).where(among(by[0], _UNRESOLVED)).group_by(*by))
    found = {(state, severity): count for state, severity, count in rows}
    return {
        (state, each): found.get((state, each), 0) for state in _UNRESOLVED for each in Severity
    }

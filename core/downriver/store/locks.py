"""Advisory locks for the work that one process at a time may do."""

from enum import IntEnum

from sqlalchemy import Connection, func, select

_DOWNRIVER = 0x444F574E  # keeps our locks apart from those of other programs in the database
# The first keys of the locks on blocks of pending events. The second is the number of a block.
CLAIMED_BLOCKS = _DOWNRIVER + 1
RECORDED_BLOCKS = _DOWNRIVER + 2


# The numbers must stay, because processes of two releases may share a database during an upgrade.
class Lock(IntEnum):
    """The advisory locks, each named after what it protects."""

    MIGRATE = 1
    GRAPH = 2
    INCIDENTS = 3
    SCHEDULE = 4
    RETENTION = 5
    DIRECTORY = 7
    CONFIGURATION = 8
    # Whoever needs both takes GRAPH first.
    DBT_BUILDS = 9


def hold(db: Connection, lock: Lock) -> None:
    """Waits for the lock and keeps it until the transaction ends."""
    db.execute(select(func.pg_advisory_xact_lock(_DOWNRIVER, lock.value)))


def try_hold(db: Connection, lock: Lock) -> bool:
    """Takes the lock until the transaction ends if it is free, and returns whether it was."""
    return bool(db.scalar(select(func.pg_try_advisory_xact_lock(_DOWNRIVER, lock.value))))

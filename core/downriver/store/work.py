"""The work queue: one row for each key that a stage has to process.

A row has a due time, and marking a key twice leaves one row. A worker takes a lease on due rows and
renews it while it works, so the rows of a dead worker become due again when the lease runs out. A
message from the broker carries no work, and only wakes a worker to look here.
"""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Connection, Engine, case, func, select, text
from sqlalchemy.exc import OperationalError

from downriver.process import STOPPING
from downriver.store import bulk
from downriver.store.columns import among
from downriver.store.tables import work
from downriver.wording import first_line

log = logging.getLogger(__name__)

DRAIN_SECONDS = 20

# A worker sets this to a function that says whether the configuration has changed since its stage
# began. Work that a newer configuration made due must not be done under the older one.
CONFIG_HAS_CHANGED: ContextVar[Callable[[Connection], bool]] = ContextVar(
    "config_has_changed", default=lambda _: False
)
# A lease is short, so that a dead worker's work is soon taken over. A live worker renews it.
LEASE = timedelta(seconds=20)
LONGEST_BACKOFF = timedelta(minutes=10)

# The second branch finds the work of a worker that died.
_IS_WAITING = "(due_at <= :now AND lease IS NULL OR leased_until <= :now)"


class Stage(StrEnum):
    """The stages of background work. The values are stored."""

    READ_LINEAGE = "read_lineage"
    COLLECT = "collect"
    CHECK = "check"
    # The value is stored, and is a Prometheus label.
    EVALUATE = "judge"
    GROUP = "group"
    ASSESS = "assess"
    PROBE = "probe"
    NOTIFY = "notify"
    DELIVER = "deliver"
    UPDATE_SLACK = "update_slack"
    DASHBOARDS = "dashboards"
    CALLBACK = "callback"
    DIRECTORY = "directory"
    RANK = "rank"
    RETAIN = "retain"
    HEARTBEAT = "heartbeat"
    PREVIEW = "preview"


@dataclass(frozen=True)
class Lease:
    """The keys that a worker holds. `lease` is the token that marks their rows as this worker's."""

    stage: Stage
    keys: Sequence[str]
    lease: str
    attempts: int
    is_urgent: bool = False


NextDue = Mapping[str, datetime]
# Does the work of some keys at a time, and says which of them are due again, and when.
Handler = Callable[[Sequence[str], datetime], NextDue]


def mark_due(
    db: Connection,
    stage: Stage,
    keys: Iterable[str],
    at: datetime | None = None,
    urgent: Collection[str] = (),
) -> None:
    """Makes each key due at `at` (default: now), unless it is due sooner already."""
    mark_each_due(db, stage, dict.fromkeys(keys, at or datetime.now(UTC)), urgent)


def mark_each_due(db: Connection, stage: Stage, due: NextDue, urgent: Collection[str] = ()) -> None:
    """Makes each key due at its own time, unless it is due sooner already.

    Once they are due, the keys in `urgent` are taken before those that have waited longer.
    """
    # Every writer locks rows in key order, which rules out deadlocks.
    rows = [
        {"stage": stage, "key": key, "due_at": due[key], "urgent": key in urgent}
        for key in sorted(due)
    ]
    sooner = """
        ON CONFLICT (stage, key) DO UPDATE
        SET due_at = least(work.due_at, excluded.due_at), urgent = work.urgent OR excluded.urgent
        WHERE work.due_at IS NULL OR excluded.due_at < work.due_at
            OR excluded.urgent > work.urgent"""
    bulk.insert(db, work, rows, sooner)


def scheduled_keys(db: Connection, stage: Stage) -> set[str]:
    """Returns all keys of a stage that are in the queue, whether due yet or not."""
    return set(db.scalars(work.select().with_only_columns(work.c.key).filter_by(stage=stage)))


def unfinished_urgent(
    db: Connection, stage: Stage, keys: Collection[str]
) -> list[tuple[str, datetime]]:
    """Returns each key with the due time of its urgent work, whether that waits or is under way.

    A key comes twice if it was marked as urgent again while a worker holds it.
    """
    waiting = case((work.c.urgent, work.c.due_at))
    query = select(work.c.key, waiting, work.c.leased_urgent_since).filter_by(stage=stage)
    rows = db.execute(query.where(among(work.c.key, keys))) if keys else ()
    return [(key, due_at) for key, *times in rows for due_at in times if due_at]


def cancel(db: Connection, stage: Stage, keys: Collection[str]) -> None:
    """Removes keys from the queue."""
    db.execute(work.delete().where(work.c.stage == stage, among(work.c.key, keys)))


def take_lease(db: Connection, stage: Stage, now: datetime, limit: int, lease: timedelta) -> Lease:
    """Leases up to `limit` keys: first those whose lease has run out, then those that are due.

    While any of the due keys is urgent, no other is taken, so that their batch ends soon.
    """
    token = str(uuid.uuid4())
    rows = db.execute(
        # These are three reads, each in the order of an index. One read with OR would sort all due
        # rows each time.
        text("""
            WITH abandoned AS (
                SELECT key FROM work WHERE stage = :stage AND leased_until <= :now
                ORDER BY leased_until LIMIT :limit FOR UPDATE SKIP LOCKED),
            urgent AS (
                SELECT key FROM work
                WHERE stage = :stage AND urgent AND due_at <= :now AND lease IS NULL
                ORDER BY due_at LIMIT :limit FOR UPDATE SKIP LOCKED),
            due AS (
                SELECT key FROM work WHERE stage = :stage AND due_at <= :now AND lease IS NULL
                    AND NOT EXISTS (TABLE urgent)
                ORDER BY due_at LIMIT :limit FOR UPDATE SKIP LOCKED)
            UPDATE work
            SET lease = :token, leased_until = :until, due_at = NULL, urgent = false,
                leased_urgent_since = least(leased_urgent_since, CASE WHEN urgent THEN due_at END),
                attempts = attempts + 1
            WHERE stage = :stage AND key = ANY(ARRAY(
                TABLE abandoned UNION ALL TABLE urgent UNION ALL TABLE due LIMIT :limit))
            RETURNING work.key, attempts, EXISTS (TABLE urgent) AS is_urgent"""),
        {"stage": stage.value, "now": now, "limit": limit, "token": token, "until": now + lease},
    ).all()
    attempts = max((row.attempts for row in rows), default=0)
    is_urgent = any(row.is_urgent for row in rows)
    return Lease(stage, sorted(row.key for row in rows), token, attempts, is_urgent)


def release(db: Connection, held: Lease, next_due: NextDue, *, failed: bool = False) -> None:
    """Ends a lease, and schedules `next_due`. A key that was marked due meanwhile stays due."""
    ours = {"stage": held.stage.value, "keys": list(held.keys), "token": held.lease}
    keys = _lock(db, held)
    mark_each_due(db, held.stage, {key: next_due[key] for key in keys if key in next_due})
    db.execute(
        text("""
            WITH done AS (
                DELETE FROM work
                WHERE stage = :stage AND key = ANY(:keys) AND lease = :token AND due_at IS NULL)
            UPDATE work
            SET lease = NULL, leased_until = NULL, leased_urgent_since = NULL,
                attempts = CASE WHEN :failed THEN attempts ELSE 0 END
            WHERE stage = :stage AND key = ANY(:keys) AND lease = :token AND due_at IS NOT NULL"""),
        {**ours, "failed": failed},
    )


def drain(
    engine: Engine,
    stage: Stage,
    handle: Handler,
    *,
    batch: int = 1,
    lease: timedelta = timedelta(minutes=10),
    now: datetime | None = None,
) -> int:
    """Works through a stage's due keys for a while, and returns how many it took.

    Each lease is renewed for at most the time `lease`. `now` fixes the time, for replays and tests.
    """
    taken = 0
    deadline = time.monotonic() + DRAIN_SECONDS
    while time.monotonic() < deadline and not STOPPING.is_set():
        at = now or datetime.now(UTC)
        try:
            with engine.begin() as db:
                held = take_lease(db, stage, at, batch, LEASE)
                # Asking before the lease was taken would leave a moment for such work to arrive.
                if held.keys and CONFIG_HAS_CHANGED.get()(db):
                    db.rollback()
                    break
            if not held.keys:
                break
            with _renewing(engine, held, at, lease):
                next_due, failed = _attempt(held, held.keys, handle, at)
            with engine.begin() as db:
                release(db, held, next_due, failed=failed)
        except OperationalError as error:
            if not _is_an_outage(error):
                raise
            # The lease runs out, and the work is taken again.
            log.error("The %s stage lost the database: %s", stage, first_line(str(error.orig)))
            return 0
        taken += len(held.keys)
        # Returning makes the worker wake the next stage at once. One more batch is worth waiting
        # for if it is the last, since the next stage then sees all that has changed.
        if held.is_urgent and _count_waiting(engine, stage, at, batch) == batch:
            break
    return taken


def _count_waiting(engine: Engine, stage: Stage, now: datetime, at_most: int) -> int:
    with engine.connect() as db:
        return waiting_counts(db, now, at_most).get(stage, 0)


@contextmanager
def _renewing(engine: Engine, held: Lease, start: datetime, longest: timedelta) -> Iterator[None]:
    """Renews a lease from a background thread, until the block ends or `longest` has passed."""
    finished = threading.Event()
    began = time.monotonic()

    def renew() -> None:
        while not finished.wait(LEASE.total_seconds() / 4):
            elapsed = timedelta(seconds=time.monotonic() - began)
            if elapsed > longest:
                return
            # If the database is away, the lease runs out and the work is merely done twice.
            with suppress(OperationalError), engine.begin() as db:
                ours = among(work.c.key, _lock(db, held))
                update = work.update().where(work.c.stage == held.stage, ours)
                db.execute(update.values(leased_until=start + elapsed + LEASE))

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def _lock(db: Connection, held: Lease) -> Sequence[str]:
    """Locks the rows that the lease still holds, in key order, and returns their keys."""
    query = select(work.c.key).filter_by(stage=held.stage, lease=held.lease)
    query = query.where(among(work.c.key, held.keys)).order_by(work.c.key.collate("C"))
    return db.scalars(query.with_for_update()).all()


def _attempt(
    held: Lease, keys: Sequence[str], handle: Handler, now: datetime
) -> tuple[NextDue, bool]:
    """Runs the handler, and returns the next due times and whether any key failed.

    A batch that fails is halved and tried again, so that one bad key postpones only itself.
    """
    try:
        return handle(keys, now), False
    except Exception as error:
        if _is_an_outage(error):
            raise
        if len(keys) == 1:
            log.exception("The %s stage failed on %s and will try again", held.stage, keys[0])
            backoff = min(timedelta(seconds=2 ** min(held.attempts, 10)), LONGEST_BACKOFF)
            return {keys[0]: now + backoff}, True
    middle = len(keys) // 2
    first, first_failed = _attempt(held, keys[:middle], handle, now)
    second, second_failed = _attempt(held, keys[middle:], handle, now)
    return {**first, **second}, first_failed or second_failed


def _is_an_outage(error: Exception) -> bool:
    """Returns whether a connection broke or could not be made, which is no key's fault."""
    return isinstance(error, OperationalError) and (
        error.connection_invalidated or not getattr(error.orig, "sqlstate", None)
    )


def waiting_counts(db: Connection, now: datetime, at_most: int) -> dict[Stage, int]:
    """Counts the keys of each stage that wait for a worker, up to `at_most`."""
    rows = db.execute(
        text(f"""
            SELECT name, (SELECT count(*) FROM (
                SELECT FROM work WHERE stage = name AND {_IS_WAITING} LIMIT :at_most) waiting)
            FROM unnest(CAST(:stages AS text[])) name"""),
        {"now": now, "at_most": at_most, "stages": [stage.value for stage in Stage]},
    )
    return {Stage(name): count for name, count in rows if count}


def pending(db: Connection, now: datetime, keys: Collection[str] | None = None) -> int:
    """Counts the keys that are due or in progress, in all or among the given ones."""
    # Work may have been marked due between reading the clock and taking the snapshot.
    is_pending = (work.c.due_at <= now + timedelta(seconds=1)) | work.c.leased_until.is_not(None)
    query = select(func.count()).where(among(work.c.stage, map(str, Stage)), is_pending)
    return db.scalar(query if keys is None else query.where(among(work.c.key, keys))) or 0


class Load(NamedTuple):
    """How many of one stage's keys are due, running and failing."""

    due: int = 0
    running: int = 0
    # The keys whose last attempt raised an error, and that wait to be tried again.
    failing: int = 0
    # The longest that any of the due work has waited for a worker.
    waited: timedelta = timedelta(0)


def load_by_stage(db: Connection, now: datetime) -> dict[Stage, Load]:
    """Returns each stage's load. It reads only the queue, which does not grow with history."""
    rows = db.execute(
        text("""
            SELECT stage, count(*) FILTER (WHERE waits_since <= :now),
                count(*) FILTER (WHERE leased_until > :now),
                count(*) FILTER (WHERE lease IS NULL AND attempts > 0),
                :now - least(min(waits_since), :now)
            FROM (SELECT *, coalesce(leased_until, due_at) AS waits_since FROM work) each
            GROUP BY stage"""),
        {"now": now},
    )
    found = {stage: Load(*load) for stage, *load in rows}
    return {stage: found.get(stage, Load()) for stage in Stage}

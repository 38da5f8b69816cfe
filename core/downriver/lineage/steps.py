"""Reads the edges next to some datasets or jobs, between main ids, as they stood at a time."""

from collections.abc import Collection
from datetime import datetime
from enum import Enum
from typing import NamedTuple

from sqlalchemy import Connection, text

from downriver.lineage.liveness import live_at


class Direction(Enum):
    """An edge's near and far end."""

    DOWNSTREAM = ("input_id", "output_id")
    UPSTREAM = ("output_id", "input_id")


class Step(NamedTuple):
    near: str
    job_id: str
    far: str | None
    far_is_live: bool | None
    origin: str
    column_maps: list[str]


class JobEdge(NamedTuple):
    job_id: str
    input_id: str | None
    output_id: str | None
    origin: str
    valid_from: datetime
    column_maps: list[str]


class EdgePeriod(NamedTuple):
    job_id: str
    input_id: str | None
    output_id: str | None
    valid_from: datetime
    valid_to: datetime | None

    def held_at(self, at: datetime) -> bool:
        return self.valid_from <= at and (self.valid_to is None or at < self.valid_to)


def steps_from(
    db: Connection,
    main_ids: Collection[str],
    direction: Direction,
    at: datetime | None = None,
    *,
    by_column: bool = False,
) -> list[Step]:
    near, far = direction.value
    # A model's SQL inlines its ephemeral inputs. Where its columns were read from that SQL, the
    # edges through the ephemeral model would only blur them.
    not_inlined = f"""
        AND NOT ({"near" if direction is Direction.DOWNSTREAM else "far"}.ephemeral IS TRUE
            AND EXISTS (SELECT FROM edges x WHERE x.job_id = e.job_id
                        AND x.column_maps <> '{{}}' AND {_holds("x", at)}))"""
    rows = db.execute(
        text(f"""
            SELECT near.main_id, e.job_id, far.main_id,
                CASE WHEN far.id = far.main_id THEN far.live
                     ELSE (SELECT live FROM datasets WHERE id = far.main_id) END,
                e.origin, {"e.column_maps" if by_column else "ARRAY[]::uuid[]"}
            FROM datasets near
            JOIN edges e ON e.{near} = near.id AND {_holds("e", at)}
            LEFT JOIN datasets far ON far.id = e.{far}
            WHERE near.main_id = ANY(CAST(:ids AS uuid[])) {not_inlined if by_column else ""}"""),
        {"ids": list(main_ids), "at": at},
    )
    steps = [Step(*row) for row in rows]
    if at is None:
        return steps
    live = live_at(db, {step.far for step in steps if step.far}, at)
    return [step._replace(far_is_live=step.far in live) for step in steps]


def without_loose_ends(steps: Collection[Step]) -> list[Step]:
    """A step with no far end says nothing where another of the same job has one."""
    whole = {(step.near, step.job_id) for step in steps if step.far}
    return [step for step in steps if step.far or (step.near, step.job_id) not in whole]


def edges_of_jobs(
    db: Connection, job_ids: Collection[str], at: datetime | None = None
) -> list[JobEdge]:
    rows = db.execute(
        text(f"""
            SELECT e.job_id, input.main_id, output.main_id, e.origin, e.valid_from, e.column_maps
            FROM edges e
            LEFT JOIN datasets input ON input.id = e.input_id
            LEFT JOIN datasets output ON output.id = e.output_id
            WHERE e.job_id = ANY(CAST(:ids AS uuid[])) AND {_holds("e", at)}
            ORDER BY output.name, input.name, e.id"""),
        {"ids": list(job_ids), "at": at},
    )
    return [JobEdge(*row) for row in rows]


def periods_into(
    db: Connection,
    since: datetime,
    *,
    main_ids: Collection[str] = (),
    job_ids: Collection[str] = (),
) -> list[EdgePeriod]:
    """The edges that have held at some time since then: into these datasets, or of these jobs."""
    rows = db.execute(
        text("""
            SELECT e.job_id, input.main_id, output.main_id, e.valid_from, e.valid_to
            FROM (
                SELECT edges.* FROM datasets m JOIN edges ON output_id = m.id
                WHERE m.main_id = ANY(CAST(:datasets AS uuid[]))
                UNION ALL SELECT * FROM edges WHERE job_id = ANY(CAST(:jobs AS uuid[]))) e
            LEFT JOIN datasets input ON input.id = e.input_id
            LEFT JOIN datasets output ON output.id = e.output_id
            WHERE e.valid_to IS NULL OR e.valid_to > :since"""),
        {"datasets": list(main_ids), "jobs": list(job_ids), "since": since},
    )
    return [EdgePeriod(*row) for row in rows]


def _holds(edge: str, at: datetime | None) -> str:
    if at is None:
        return f"{edge}.valid_to IS NULL"
    return f"{edge}.valid_from <= :at AND ({edge}.valid_to IS NULL OR {edge}.valid_to > :at)"

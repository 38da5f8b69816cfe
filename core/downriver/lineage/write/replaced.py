"""Closes the edges that their own job's runs leave open, but that others have replaced.

Two things replace an edge:

- The same edge under newer names. A one-off job's is repeated by the next job of its kind, and one
  through a temporary table by the one through the next such table.
- Another writer. Its job has fallen silent, while its output goes on being written.

Both are computed afresh from the stored facts, so a late event or a new run opens the edge again.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

import networkx as nx
from sqlalchemy import Connection, text

from downriver.lineage.edges import EDGE_EXPIRY
from downriver.lineage.generated_names import RAN_ONLY_ONCE
from downriver.lineage.write.edge_patterns import temporary_tables
from downriver.store.lookup import Ids

# A job's cadence is judged from its last few days with runs, within this time before the last.
_DAYS_WITH_RUNS = 12
_LONGEST_CADENCE = timedelta(days=400)
# A job may be silent for this many times its longest pause.
_PAUSES_ALLOWED = 1.5

# An edge that its own job's runs leave open, and that nothing but this module has closed.
_IS_OURS = "NOT e.declared AND (e.valid_to IS NULL OR e.replaced)"
_LAST_RUN = "(SELECT last_at FROM runs WHERE job_id = e.job_id ORDER BY first_at DESC LIMIT 1)"
_LAST_WRITE = """(
    SELECT max((SELECT max(at) FROM dataset_reports WHERE dataset_id = m.id AND wrote))
    FROM datasets m WHERE m.main_id = (SELECT main_id FROM datasets WHERE id = {dataset_id}))"""

# The edges that a change to some jobs and writes may close or open. Nearly always there are none.
_CANDIDATES = f"""
    WITH written AS MATERIALIZED (
        SELECT d.id, names.* FROM datasets d, LATERAL (
            SELECT array_agg(m.id) AS name_ids, max((
                SELECT max(at) FROM dataset_reports WHERE dataset_id = m.id AND wrote
                )) - :expiry AS silent_before
            FROM datasets m WHERE m.main_id = d.main_id) names
        WHERE d.id = ANY(CAST((SELECT :written) AS uuid[]))),
    own AS MATERIALIZED (
        SELECT e.* FROM unnest(CAST(:jobs AS uuid[])) given (id), LATERAL (
            SELECT id, job_id, output_id, pattern_id, valid_from, replaced FROM edges e
            WHERE job_id = given.id AND {_IS_OURS} OFFSET 0) e)
    SELECT e.id FROM written w, LATERAL (
        SELECT id FROM edges e
        WHERE output_id = ANY(w.name_ids) AND valid_to IS NULL AND NOT declared
            AND valid_from <= w.silent_before AND {_LAST_RUN} <= w.silent_before OFFSET 0) e
    UNION
    SELECT id FROM own e
    WHERE replaced OR pattern_id IS NOT NULL
        OR output_id NOT IN (SELECT id FROM written)
            AND {_LAST_RUN} <= {_LAST_WRITE.format(dataset_id="e.output_id")} - :expiry
    UNION
    SELECT e.id FROM (
        SELECT pattern_id, min(valid_from) AS since FROM own GROUP BY 1) p, LATERAL (
        SELECT id FROM edges e
        WHERE pattern_id = p.pattern_id AND coalesce(valid_to, 'infinity') >= p.since
            AND {_IS_OURS} OFFSET 0) e
    UNION
    SELECT e.id FROM datasets d JOIN datasets m USING (main_id), LATERAL (
        SELECT id FROM edges e
        WHERE output_id = m.id AND {_IS_OURS}
            AND (replaced OR valid_from <= {_LAST_WRITE.format(dataset_id="d.id")} - :expiry)
        OFFSET 0) e
    WHERE d.id = ANY(CAST(:reviewed AS uuid[]))"""

_EDGES = f"""
    SELECT e.id, e.job_id, e.input_id, e.output_id,
        CASE WHEN e.valid_to IS NULL OR e.replaced THEN NULL ELSE e.valid_to END,
        e.pattern_id IS NOT NULL, {_LAST_WRITE.format(dataset_id="e.output_id")}
    FROM edges e
    WHERE NOT e.declared AND (e.id = ANY(CAST(:ids AS uuid[]))
        OR e.input_id = ANY(CAST(:ends AS uuid[])) OR e.output_id = ANY(CAST(:ends AS uuid[])))"""

# When each edge was first repeated under newer names by a run that completed. An edge is in use for
# as long as its temporary tables are, or else its one-off job. The repeat must have all the column
# links of an edge that was itself completed, and its temporary input must be fed in the same way.
_COMPLETED = """EXISTS (
    SELECT FROM runs
    WHERE job_id = {edge}.job_id AND first_at >= {edge}.valid_from AND state = 'completed')"""
_REPEATS = f"""
    SELECT e.id, (
        SELECT later.valid_from FROM edges later
        WHERE later.pattern_id = e.pattern_id AND later.valid_from > greatest(e.valid_from, used.at)
            AND (later.job_id, later.input_id, later.output_id)
                IS DISTINCT FROM (e.job_id, e.input_id, e.output_id)
            AND (later.column_maps @> e.column_maps OR NOT {_COMPLETED.format(edge="e")})
            AND {_COMPLETED.format(edge="later")}
            AND NOT EXISTS (
                SELECT FROM edges fed
                WHERE fed.output_id = given.input_id AND fed.input_id <> fed.output_id
                    AND NOT fed.declared AND NOT EXISTS (
                        SELECT FROM edges WHERE output_id = later.input_id
                            AND pattern_id = fed.pattern_id OFFSET 0))
        ORDER BY later.valid_from LIMIT 1) AS at
    FROM unnest(CAST(:ids AS uuid[]), CAST(:inputs AS uuid[]), CAST(:outputs AS uuid[]))
        given (id, input_id, output_id)
    JOIN edges e USING (id), LATERAL (
        SELECT CASE WHEN coalesce(given.input_id, given.output_id) IS NULL THEN (
            SELECT CASE WHEN {RAN_ONLY_ONCE.format(job_id="e.job_id")} THEN max(first_at)
                ELSE 'infinity' END
            FROM runs WHERE job_id = e.job_id) ELSE coalesce((
            SELECT max(r.first_at) FROM dataset_reports used JOIN runs r ON r.id = used.run_id
            WHERE dataset_id IN (given.input_id, given.output_id) AND r.job_id = e.job_id
                AND change IS DISTINCT FROM 'DROP'), {_LAST_RUN}) END AS at) used"""


class _Edge(NamedTuple):
    """An edge, with the facts that may replace it."""

    id: str
    job_id: str
    # Each is set only if the dataset at that end is a temporary table.
    temporary_input: str | None
    temporary_output: str | None
    # When its own job closed it, if that has.
    closed_at: datetime | None
    has_pattern: bool
    output_written_at: datetime | None

    @property
    def temporary_tables(self) -> set[str]:
        return {each for each in (self.temporary_input, self.temporary_output) if each}


def refresh_replaced_edges(
    db: Connection,
    job_ids: Collection[str] = (),
    written: Collection[str] = (),
    reviewed: Collection[str] = (),
) -> tuple[set[str], set[str]]:
    """Closes replaced edges, and opens those that no longer are. Returns their datasets and jobs.

    It looks at the edges of these jobs, at those that a new write of the `written` datasets may
    replace, and at all into the `reviewed` datasets, which have lost a write or changed aliases.
    """
    given = {"jobs": Ids(job_ids), "written": Ids(written), "reviewed": Ids(reviewed)}
    if not (job_ids or written or reviewed) or not (
        ids := db.scalars(text(_CANDIDATES), {**given, "expiry": EDGE_EXPIRY}).all()
    ):
        return set(), set()
    edges = _with_neighbours(db, ids)
    ends: dict[str, datetime | None] = {edge.id: None for edge in edges if not edge.closed_at}
    for key, at in (*_ends_by_silence(db, edges).items(), *_ends_by_repeat(db, edges).items()):
        ends[key] = min(at, ends[key] or at)
    changed = db.execute(
        text("""
            UPDATE edges e SET valid_to = given.at, replaced = given.at IS NOT NULL
            FROM unnest(CAST(:ids AS uuid[]), CAST(:times AS timestamptz[])) given (id, at)
            WHERE e.id = given.id AND e.valid_to IS DISTINCT FROM given.at
            RETURNING job_id, input_id, output_id"""),
        {"ids": list(ends), "times": list(ends.values())},
    ).all()
    return {end for row in changed for end in row[1:] if end}, {row.job_id for row in changed}


def _with_neighbours(db: Connection, ids: Collection[str]) -> list[_Edge]:
    """Loads edges, and all others that are joined to them through temporary tables."""
    found: dict[str, _Edge] = {}
    seen: set[str] = set()
    ends: set[str] = set()
    while ids or ends:
        rows = db.execute(text(_EDGES), {"ids": list(ids), "ends": list(ends)}).all()
        temporary = temporary_tables(db, {end for row in rows for end in row[2:4] if end})
        for key, job_id, *both_ends, closed_at, has_pattern, written_at in rows:
            input_id, output_id = (end if end in temporary else None for end in both_ends)
            found[key] = _Edge(key, job_id, input_id, output_id, closed_at, has_pattern, written_at)
        seen |= ends
        ids, ends = (), {each for edge in found.values() for each in edge.temporary_tables} - seen
    return list(found.values())


def _ends_by_repeat(db: Connection, edges: Sequence[_Edge]) -> dict[str, datetime]:
    """Returns when each edge was repeated under newer names, if it was.

    Edges that are joined through temporary tables close together. If a run fails after it has
    filled its temporary table, the path through the previous one must stay whole.
    """
    if not (wanted := [edge for edge in edges if edge.has_pattern and not edge.closed_at]):
        return {}
    parameters = {
        "ids": [edge.id for edge in wanted],
        "inputs": [edge.temporary_input for edge in wanted],
        "outputs": [edge.temporary_output for edge in wanted],
    }
    repeated_at = {row.id: row.at for row in db.execute(text(_REPEATS), parameters)}
    joined: nx.utils.UnionFind[str] = nx.utils.UnionFind()
    for edge in wanted:
        joined.union(edge.id, *edge.temporary_tables)
    ends: dict[str, datetime] = {}
    for group in joined.to_sets():
        ids = group & repeated_at.keys()
        if all(times := [repeated_at[each] for each in ids]):
            ends |= dict.fromkeys(ids, max(times))
    return ends


def _ends_by_silence(db: Connection, edges: Sequence[_Edge]) -> dict[str, datetime]:
    """Returns when each edge's job had been too long silent, if its output was written since."""
    written = [(e, e.output_written_at) for e in edges if e.output_written_at and not e.closed_at]
    limits = _silence_limits(db, {edge.job_id for edge, _ in written})
    return {
        edge.id: limits[edge.job_id]
        for edge, written_at in written
        if edge.job_id in limits and written_at >= limits[edge.job_id]
    }


def _silence_limits(db: Connection, job_ids: Collection[str]) -> Mapping[str, datetime]:
    """Returns until when each job may stay silent. A stream that runs has no such limit."""
    rows = db.execute(
        text("""
            SELECT jobs.id, greatest(newest.last_at, (
                SELECT max(at) FROM declarations WHERE job_id = jobs.id)), ARRAY(
                WITH RECURSIVE days (at) AS (
                    SELECT newest.first_at
                    UNION ALL
                    SELECT (SELECT max(first_at) FROM runs
                            WHERE job_id = jobs.id AND first_at < days.at - interval '12 hours')
                    FROM days WHERE days.at IS NOT NULL)
                SELECT at FROM days WHERE at > newest.first_at - :longest LIMIT :days)
            FROM jobs, LATERAL (
                SELECT * FROM runs WHERE job_id = jobs.id
                ORDER BY first_at DESC, id DESC LIMIT 1) newest
            WHERE jobs.id = ANY(CAST(:ids AS uuid[]))
                AND NOT (jobs.streaming AND newest.state = 'running')"""),
        {"ids": list(job_ids), "longest": _LONGEST_CADENCE, "days": _DAYS_WITH_RUNS},
    )
    return {
        job_id: last_at
        + max([EDGE_EXPIRY, *(_PAUSES_ALLOWED * (a - b) for a, b in pairwise(days))])
        for job_id, last_at, days in rows
    }

"""Decides which datasets are live.

A dataset is live if an event lists it, a source or contract declares it, or an edge has it, unless
it is dropped, retired or ephemeral.
"""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, text

from downriver.lineage.write.aliases import LinkOrigin
from downriver.store.lookup import Ids

# When the dataset under `main` was dropped, unless a report at that time or later brought it back.
_DROPPED_AT = f"""
    SELECT newest.at FROM (
        SELECT max(r.at) AS at FROM datasets m JOIN dataset_reports r ON r.dataset_id = m.id
        WHERE m.main_id = main.id AND r.change = 'DROP' AND r.at <= CAST(:at AS timestamptz)
            AND NOT EXISTS (
                SELECT FROM alias_links WHERE dataset_id = m.id AND origin = '{LinkOrigin.PART}')
        ) newest
    WHERE newest.at IS NOT NULL AND NOT EXISTS (
        SELECT FROM datasets m JOIN dataset_reports r ON r.dataset_id = m.id
        WHERE m.main_id = main.id AND r.at BETWEEN newest.at AND CAST(:at AS timestamptz)
            AND (r.wrote OR r.change <> 'DROP'))"""


def recompute(db: Connection, ids: Collection[str]) -> None:
    """Recomputes `live` and `dropped_at` for these names and their main ids."""
    if not ids:
        return
    db.execute(
        text(f"""
            WITH state AS MATERIALIZED (
                SELECT main.id, ({_DROPPED_AT}) AS dropped_at, coalesce((
                    SELECT NOT bool_or(m.ephemeral) AND bool_or(
                        m.in_events OR m.declared
                        OR (SELECT true FROM edges WHERE input_id = m.id LIMIT 1)
                        OR (SELECT true FROM edges WHERE output_id = m.id LIMIT 1))
                    FROM datasets m WHERE m.main_id = main.id), false) AS real
                FROM (SELECT DISTINCT unnest(ARRAY[id, main_id]) AS id FROM datasets
                      WHERE id = ANY(CAST(:ids AS uuid[]))) main)
            UPDATE datasets d
            SET live = s.real AND s.dropped_at IS NULL AND d.retired_at IS NULL,
                dropped_at = s.dropped_at
            FROM state s
            WHERE d.id = s.id AND (d.live, d.dropped_at) IS DISTINCT FROM (
                s.real AND s.dropped_at IS NULL AND d.retired_at IS NULL, s.dropped_at)"""),
        {"ids": Ids(ids), "at": "infinity"},
    )


def now_dropped(db: Connection, ids: Collection[str]) -> set[str]:
    """Returns the ids whose dataset is currently dropped, which a new write would undo."""
    query = text("""
        SELECT m.id FROM datasets m JOIN datasets main ON main.id = m.main_id
        WHERE m.id = ANY(CAST(:ids AS uuid[])) AND main.dropped_at IS NOT NULL""")
    return set(db.scalars(query, {"ids": Ids(ids)})) if ids else set()


def live_at(db: Connection, main_ids: Collection[str], at: datetime) -> set[str]:
    """Returns those of the datasets that are not ephemeral, and were not gone at a past time."""
    query = text(f"""
        SELECT main.id FROM datasets main
        WHERE main.id = ANY(CAST(:ids AS uuid[])) AND ({_DROPPED_AT}) IS NULL
            AND (main.retired_at IS NULL OR main.retired_at > CAST(:at AS timestamptz))
            AND NOT EXISTS (SELECT FROM datasets m WHERE m.main_id = main.id AND m.ephemeral)""")
    return set(db.scalars(query, {"ids": list(main_ids), "at": at}))

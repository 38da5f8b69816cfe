"""Where the graph is probably wrong or incomplete."""

from collections.abc import Collection, Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from sqlalchemy import Connection, text

from downriver.lineage.names import parse_namespace

_LOOPBACK = {"localhost", "127.0.0.1", "::1", "0.0.0.0", "host.docker.internal"}

_HAS_WRITER = """EXISTS (
    SELECT FROM datasets m JOIN edges ON output_id = m.id AND valid_to IS NULL
    WHERE m.main_id = d.id)"""


class SplitDatabase(NamedTuple):
    main: str
    other: str
    shared_names: int


class UnreadSql(NamedTuple):
    namespace: str
    name: str
    problem: str


def split_databases(db: Connection, counts: Mapping[str, int]) -> list[SplitDatabase]:
    """Namespaces where one writes a table that the other only reads, or that are one local port.

    Development and production also share names, but each writes its own. `counts` has the size
    of each namespace.
    """
    rows = db.execute(
        text(f"""
            WITH shared AS (
                SELECT name_id, namespace_id, {_HAS_WRITER} AS written FROM datasets d
                WHERE live AND name_id IN (
                    SELECT name_id FROM datasets WHERE live GROUP BY 1 HAVING count(*) > 1))
            SELECT a.namespace_id, b.namespace_id, count(*), bool_or(a.written <> b.written)
            FROM shared a
            JOIN shared b ON a.name_id = b.name_id AND a.namespace_id <> b.namespace_id
            GROUP BY 1, 2""")
    )
    overlap = {(first, second): (count, one_sided) for first, second, count, one_sided in rows}
    spaces = [parse_namespace(each) for each in sorted(counts, key=lambda each: -counts[each])]
    spaces = [space for space in spaces if "://" in space.shown and not space.holds_files]
    found = []
    taken: set[str] = set()
    for place, main in enumerate(spaces):
        for other in spaces[place + 1 :]:
            count, one_sided = overlap.get((main.id, other.id), (0, False))
            port = _local_port(main.shown)
            alike = one_sided or (port is not None and port == _local_port(other.shown))
            if main.scheme == other.scheme and alike and taken.isdisjoint([main.id, other.id]):
                found.append(SplitDatabase(main.shown, other.shown, count))
                taken.add(other.id)
    return found


def without_writer(db: Connection, main_ids: Collection[str]) -> set[str]:
    query = f"SELECT id FROM datasets d WHERE id = ANY(CAST(:ids AS uuid[])) AND NOT {_HAS_WRITER}"
    return set(db.scalars(text(query), {"ids": list(main_ids)}))


def unread_sql(db: Connection) -> list[UnreadSql]:
    """The jobs whose newest run or declaration has SQL that did not parse."""
    rows = db.execute(
        text("""
            WITH unread AS (
                SELECT id, body ->> 'sql_problem' AS problem FROM shapes
                WHERE body ->> 'sql_problem' IS NOT NULL)
            SELECT DISTINCT namespace, name, problem FROM jobs JOIN unread ON unread.id IN (
                (SELECT shape_id FROM runs WHERE job_id = jobs.id ORDER BY first_at DESC LIMIT 1),
                (SELECT shape_id FROM declarations WHERE job_id = jobs.id ORDER BY at DESC LIMIT 1))
            ORDER BY name, namespace""")
    )
    return [UnreadSql(*row) for row in rows]


def _local_port(namespace: str) -> int | None:
    try:
        address = urlsplit(namespace)
        return (address.port or 0) if address.hostname in _LOOPBACK else None
    except ValueError:
        return None

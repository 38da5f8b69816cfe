"""The directory stage: works the noted changes into the directory."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Engine, func, select, text

from downriver.config.model import Config
from downriver.directory import terms
from downriver.directory.entries import Entry, entries_of
from downriver.directory.groups import Group, Grouping
from downriver.directory.tables import changes, counts, members, names, settings
from downriver.lineage.datasets import main_ids
from downriver.lineage.jobs import with_descendants
from downriver.lineage.steps import edges_of_jobs
from downriver.store import bulk, locks, work
from downriver.store.columns import among
from downriver.store.ids import stable_id

_BATCH = 2000
_KEYS_AT_ONCE = 200


def schedule_refresh(db: Connection) -> None:
    """At the start, when downriver.yml may name other teams. Otherwise the triggers do this."""
    work.mark_due(db, work.Stage.DIRECTORY, ["settings"])


def refresh_due(engine: Engine, config: Config, _now: datetime | None = None) -> int:
    """A key only says that some transaction noted changes, and it is due at once."""

    def handle(keys: Sequence[str], at: datetime) -> work.NextDue:
        with engine.begin() as db:
            return {keys[0]: at} if refresh(db, config) else {}

    return work.drain(engine, work.Stage.DIRECTORY, handle, batch=_KEYS_AT_ONCE)


def refresh(db: Connection, config: Config) -> bool:
    """Takes the oldest changes. Returns whether more are waiting."""
    locks.hold(db, locks.Lock.DIRECTORY)
    _follow_teams(db, config)
    oldest = select(changes.c.id).order_by(changes.c.id).limit(_BATCH).scalar_subquery()
    taken = changes.delete().where(changes.c.id == func.any(func.array(oldest)))
    rows = db.execute(taken.returning(changes.c.subject_id, changes.c.spreads)).all()
    if not rows:
        return False
    _note_heirs(db, {subject for subject, spreads in rows if spreads})
    ids = {subject for subject, _ in rows}
    ids.update(main_ids(db, ids).values())
    entries = list(entries_of(db, config, ids))
    _store_names(db, ids, entries)
    _store_members(db, ids, entries)
    return db.scalar(select(changes.c.id).order_by(changes.c.id.desc()).limit(1)) is not None


def _follow_teams(db: Connection, config: Config) -> None:
    claims = [(name, team.owners, team.datasets) for name, team in config.teams.items()]
    teams_id = stable_id(repr(claims))
    if db.scalar(select(settings.c.teams_id)) != teams_id:
        bulk.upsert(db, settings, [{"id": True, "teams_id": teams_id}])
        listed = select(names.c.id).where(names.c.type != terms.COLUMN)
        db.execute(changes.insert().from_select(["subject_id"], listed))


def _note_heirs(db: Connection, ids: Collection[str]) -> None:
    """A job passes its owners to its children, and to what they all write."""
    # What a new job passes on has been noted with it.
    known = db.scalars(select(names.c.id).filter_by(type="job").where(among(names.c.id, ids))).all()
    if family := with_descendants(db, known):
        heirs = family | {edge.output_id for edge in edges_of_jobs(db, family) if edge.output_id}
        bulk.insert(db, changes, [{"subject_id": each} for each in heirs])


def _store_names(db: Connection, ids: Collection[str], entries: Sequence[Entry]) -> None:
    query = select(names.c.id, names.c.name, names.c.folded, names.c.column_ids)
    stored = {key: tuple(rest) for key, *rest in db.execute(query.where(among(names.c.id, ids)))}
    if gone := stored.keys() - {entry.id for entry in entries}:
        db.execute(names.delete().where(among(names.c.id, gone)))
    column_ids = {name: terms.column_id(name) for name in {c for e in entries for c in e.columns}}
    rows = []
    for entry in entries:
        folded = "\n".join(terms.fold(each) for each in (entry.name, *entry.aliases))
        own = sorted({column_ids[each] for each in entry.columns})
        if stored.get(entry.id) != (entry.name, folded, own):
            rows.append(_name_row(entry.id, entry.type, entry.name, folded, own))
    known = set(db.scalars(select(names.c.id).where(among(names.c.id, column_ids.values()))))
    rows += [
        _name_row(key, terms.COLUMN, name, terms.fold(name), [])
        for name, key in column_ids.items()
        if key not in known
    ]
    bulk.upsert(db, names, rows)
    if given_up := {key for *_, own in stored.values() for key in own} - set(column_ids.values()):
        unused = text("""
            DELETE FROM directory_names n WHERE id = ANY(CAST(:ids AS uuid[]))
                AND NOT EXISTS (SELECT FROM directory_names WHERE column_ids @> ARRAY[n.id])""")
        db.execute(unused, {"ids": list(given_up)})


def _name_row(
    key: str, entry_type: str, name: str, folded: str, column_ids: list[str]
) -> dict[str, Any]:
    own = terms.fold(name)
    return {
        "id": key,
        "type": entry_type,
        "name": name,
        "folded": folded,
        "head": own[: terms.INDEXED_LENGTH],
        "leaf": terms.leaf(own)[: terms.INDEXED_LENGTH],
        "trigrams": terms.trigrams(entry_type, [folded]),
        "column_ids": column_ids,
    }


def _store_members(db: Connection, ids: Collection[str], entries: Sequence[Entry]) -> None:
    group_ids = {group: group.id for group in {g for entry in entries for g in entry.groups}}
    wanted = {
        (entry.id, group_ids[group], entry.health.value, entry.name[: terms.INDEXED_LENGTH])
        for entry in entries
        for group in entry.groups
    }
    stored = {tuple(row) for row in db.execute(select(members).where(among(members.c.id, ids)))}
    changed = {row[0] for row in wanted ^ stored}
    if not changed:
        return
    db.execute(members.delete().where(among(members.c.id, changed)))
    rows = [dict(zip(members.c.keys(), row, strict=True)) for row in wanted if row[0] in changed]
    bulk.insert(db, members, rows)

    growth = Counter(row[1:3] for row in wanted)
    growth.subtract(row[1:3] for row in stored)
    groups = {key: group._asdict() for group, key in group_ids.items()}
    # A group that only shrinks has its row already, so nothing reads these values.
    unread = dict.fromkeys(Group._fields, Grouping.ALL)
    steps = [
        {"group_id": group, "health": health, "count": count, **groups.get(group, unread)}
        for (group, health), count in growth.items()
        if count
    ]
    added = "count = directory_counts.count + excluded.count"
    bulk.insert(db, counts, steps, f"ON CONFLICT (group_id, health) DO UPDATE SET {added}")
    db.execute(counts.delete().where(counts.c["count"] == 0))

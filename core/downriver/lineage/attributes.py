"""Stores the attributes and facets that events report for datasets, jobs and consumers.

Each value carries the time of its event, and the newest value of each attribute wins, in whatever
order the events arrive. A subject is any dataset, job or consumer.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, select
from stringzilla import contains

from downriver.lineage.edges import EDGE_EXPIRY
from downriver.lineage.tables import attributes, facets
from downriver.store import bulk, jsonb
from downriver.store.columns import among
from downriver.store.ids import stable_id
from downriver.store.lookup import ANY_ID, rows_of

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

# The value of a trigger that a `lineage` facet declares. One that a run reports has True, and
# lapses once its job has sent events without it for as long as an edge would.
DECLARED = "declared"

_FACET = "facet:"
_MICROSECOND = timedelta(microseconds=1)
_LAPSES_AFTER = EDGE_EXPIRY // _MICROSECOND
_BEFORE_ANY_EVENT = -1

# By attribute: its time in microseconds since the epoch, and its JSON value or a facet's hash.
TimedValues = dict[str, tuple[int, Any]]
Values = dict[str, Any]

_name_id = lru_cache(maxsize=1024)(stable_id)
_timed_values = msgspec.json.Decoder(TimedValues)


# Stored data: the values are JSON keys in `attributes.stated`.
class Key(StrEnum):
    """The attributes that are not facets."""

    OWNERS = "owners"
    TAGS = "tags"
    NAMESPACE = "namespace"
    NAME = "name"
    TYPE = "type"
    # These were set in another catalog, and count only where producers say nothing.
    IMPORTED_OWNERS = "imported_owners"
    IMPORTED_TAGS = "imported_tags"
    IMPORTED_DESCRIPTION = "imported_description"
    # Only datasets have these.
    GROUP = "group"
    EPHEMERAL = "ephemeral"
    SYMLINK = "symlink"
    CONSUMERS = "consumers"
    # Only jobs have these. TRIGGER is a prefix, followed by the id of a job that triggers this one,
    # and TRIGGERS by that of a job that this one triggers.
    PARENT = "parent"
    AFTER = "after"
    TRIGGER = "trigger:"
    TRIGGERS = "triggers:"
    # Only consumers have these.
    URL = "url"
    TIER = "tier"
    INPUTS = "inputs"
    # By the id of each input of which only some columns are read.
    COLUMNS_READ = "columns_read"


class _Merged(NamedTuple):
    """What is to be written for one subject, if it has the JSON `stored` in `attributes`."""

    stored: str | None
    stated: msgspec.Raw | None = None
    facet_rows: Sequence[dict[str, Any]] = ()
    # All its attributes, if one that is not a facet changes.
    changed: Values | None = None


class Attributes:
    """Collects a batch's attribute values, and then merges them into those stored."""

    def __init__(self) -> None:
        self._pending: dict[str, TimedValues] = {}
        self._facet_bodies: dict[str, msgspec.Raw] = {}
        self._digests: dict[bytes, str] = {}
        self._merged: dict[str, _Merged] = {}

    def set(self, subject_id: str, key: str, value: Any, at: datetime) -> None:
        """Sets an attribute as of `at`, unless the batch has a newer value."""
        _keep_newer(self._pending.setdefault(subject_id, {}), key, (_microseconds(at), value))

    def set_facets(self, subject_id: str, given: dict[str, msgspec.Raw], at: datetime) -> None:
        """Sets facets as of `at`, except those of which the batch has a newer version."""
        timed, stamp = self._pending.setdefault(subject_id, {}), _microseconds(at)
        for name, body in given.items():
            known = timed.get(key := _FACET + name)
            if known is None or stamp >= known[0]:
                if (digest := self._digests.get(text := bytes(body))) is None:
                    digest = self._digests[text] = blake2b(text, digest_size=12).hexdigest()
                    self._facet_bodies[digest] = body
                _keep_newer(timed, key, (stamp, digest))

    def pending(self) -> Mapping[str, TimedValues]:
        """Returns the values collected so far, by subject id."""
        return self._pending

    def merge_ahead(self, db: Connection) -> None:
        """Works out what `store` will write, once all values are set.

        A later call merges again only those subjects whose stored values have changed.
        """
        stored = _load_json(db, self._pending)
        for subject in self._pending:
            known = self._merged.get(subject)
            if known is None or known.stored != stored.get(subject):
                self._merged[subject] = self._merge(subject, stored.get(subject))

    def store(self, db: Connection) -> dict[str, Values]:
        """Merges the collected values into the database.

        Returns all attributes of each subject of which an attribute other than a facet changed.
        """
        self.merge_ahead(db)
        merged = self._merged.items()
        rows = [{"subject_id": key, "stated": each.stated} for key, each in merged if each.stated]
        bulk.upsert(db, attributes, rows)
        bulk.upsert(db, facets, [row for _, each in merged for row in each.facet_rows])
        return {key: each.changed for key, each in merged if each.changed is not None}

    def withdraw(self, db: Connection) -> bool:
        """Makes the stored values that came from the collected ones give way to any other.

        Returns whether there were any.
        """
        rows = []
        for subject, stored in _load(db, self._pending).items():
            given = self._pending[subject]
            withdrawn = {
                key: (_BEFORE_ANY_EVENT, value)
                for key, (stamp, value) in stored.items()
                if key in given and given[key][0] == stamp
            }
            if withdrawn:
                rows.append({"subject_id": subject, "stated": stored | withdrawn})
        bulk.upsert(db, attributes, rows)
        return bool(rows)

    def _merge(self, subject: str, stored: str | None) -> _Merged:
        given, before = self._pending[subject], _timed_values.decode(stored) if stored else {}
        after = dict(before)
        for key, entry in given.items():
            _keep_newer(after, key, entry)
        if after == before:
            return _Merged(stored)
        differing = [key for key in given if key not in before or before[key][1] != after[key][1]]
        facet_rows = [
            self._facet_row(subject, key, after[key][1])
            for key in differing
            if key.startswith(_FACET)
        ]
        has_changed = len(facet_rows) < len(differing) or _lapsed(after) != _lapsed(before)
        stated = msgspec.Raw(jsonb.encode(after))
        return _Merged(stored, stated, facet_rows, _values(after) if has_changed else None)

    def _facet_row(self, subject: str, key: str, digest: str) -> dict[str, Any]:
        name, body = key.removeprefix(_FACET), self._facet_bodies[digest]
        row = {"subject_id": subject, "name_id": _name_id(name), "name": name}
        return {**row, "body": None if is_deletion(body) else body}


def is_deletion(facet: msgspec.Raw) -> bool:
    """Returns whether a facet has `_deleted: true`, which withdraws its earlier versions."""
    # The log's JSON is compact, so the quick test misses nothing.
    if not contains(bytes(facet), b'"_deleted":true'):
        return False
    body = msgspec.json.decode(facet)
    return isinstance(body, dict) and body.get("_deleted") is True


def current_attributes(db: Connection, subject_ids: Collection[str]) -> tuple[Values, Values]:
    """Returns the newest attributes and facets of one subject, over all the ids that it has."""
    return attributes_of(db, {"": subject_ids})[""]


def attributes_of(
    db: Connection, subjects: Mapping[str, Collection[str]]
) -> dict[str, tuple[Values, Values]]:
    """Returns the newest attributes and facets of several subjects, each given with all its ids."""
    ids = {each for own in subjects.values() for each in own}
    stored = _load(db, ids)
    bodies: dict[str, Values] = {each: {} for each in ids}
    for row in db.execute(select(facets).where(among(facets.c.subject_id, ids))):
        bodies[row.subject_id][row.name] = row.body
    found = {}
    for subject, own in subjects.items():
        newest: TimedValues = {}
        for each in own:
            for key, entry in stored.get(each, {}).items():
                _keep_newer(newest, key, entry)
        current = {
            name: body
            for each in own
            for name, body in bodies[each].items()
            if body is not None and stored[each][_FACET + name] == newest[_FACET + name]
        }
        found[subject] = _with_imported(_values(newest), current)
    return found


def _with_imported(values: Values, bodies: Values) -> tuple[Values, Values]:
    """Adds the imported tags and description to attributes and facets, where those lack them."""
    if imported := values.get(Key.IMPORTED_TAGS):
        own = values.get(Key.TAGS, [])
        taken = {(tag["key"], tag["column"]) for tag in own}
        values[Key.TAGS] = own + [t for t in imported if (t["key"], t["column"]) not in taken]
    if description := values.get(Key.IMPORTED_DESCRIPTION):
        bodies.setdefault("documentation", {"description": description})
    return values, bodies


def stored_attributes(db: Connection, subject_ids: Collection[str]) -> dict[str, Values]:
    """Returns the attributes that are stored under each id, without those of its aliases."""
    return {subject: _values(timed) for subject, timed in _load(db, subject_ids).items()}


def with_facet(db: Connection, subject_ids: Collection[str], name: str) -> set[str]:
    """Returns the ids for which an event has given or deleted a facet."""
    return {subject for subject, timed in _load(db, subject_ids).items() if _FACET + name in timed}


def stated_at(db: Connection, subject_ids: Collection[str], key: Key) -> dict[str, datetime]:
    """Returns when an event last gave an attribute, for each subject that has it."""
    stored = _load(db, subject_ids).items()
    return {each: EPOCH + timed[key][0] * _MICROSECOND for each, timed in stored if key in timed}


@lru_cache(maxsize=16)
def _microseconds(at: datetime) -> int:
    return (at - EPOCH) // _MICROSECOND


def _keep_newer(timed: TimedValues, key: str, entry: tuple[int, Any]) -> None:
    """Stores an entry if it is newer. Ties are broken by content, never by order of arrival."""
    known = timed.get(key)
    if (
        known is None
        or entry[0] > known[0]
        or (
            entry[0] == known[0]
            and entry[1] != known[1]
            and jsonb.encode(entry[1]) > jsonb.encode(known[1])
        )
    ):
        timed[key] = entry


def _values(timed: TimedValues) -> Values:
    lapsed = _lapsed(timed)
    return {
        key: value
        for key, (_, value) in timed.items()
        if not key.startswith(_FACET) and key not in lapsed
    }


def _lapsed(timed: TimedValues) -> set[str]:
    """Returns the triggers that a job no longer reports. Each of its events sets its name."""
    if Key.NAME not in timed:
        return set()
    limit = timed[Key.NAME][0] - _LAPSES_AFTER
    return {
        key
        for key, (at, value) in timed.items()
        if at <= limit and value is True and key.startswith((Key.TRIGGER, Key.TRIGGERS))
    }


def _load(db: Connection, subject_ids: Collection[str]) -> dict[str, TimedValues]:
    return {key: _timed_values.decode(each) for key, each in _load_json(db, subject_ids).items()}


def _load_json(db: Connection, subject_ids: Collection[str]) -> dict[str, str]:
    query = f"SELECT subject_id, CAST(stated AS text) FROM attributes WHERE subject_id = {ANY_ID}"
    return dict(rows_of(db, query, subject_ids))

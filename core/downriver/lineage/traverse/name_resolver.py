"""Resolves the dataset ids that a walk meets: which are aliases, dropped or ephemeral."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, text

from downriver.lineage.tables import IS_ALIAS
from downriver.store.lookup import ANY_ID, MANY_IDS, rows_of

# Most names are live, and have no row here.
_NOT_LIVE = f"""
    SELECT id, main_id, ephemeral FROM datasets WHERE NOT live AND main_id = ANY(:ids || ARRAY(
        SELECT main_id FROM datasets WHERE {IS_ALIAS} AND id = {ANY_ID}))"""
_ALL_NOT_LIVE = (
    "SELECT id, main_id, ephemeral FROM datasets WHERE NOT live ORDER BY main_id LIMIT :most"
)


class NameResolver:
    """Caches aliases and liveness for one request, so that no dataset is read twice."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._loaded: set[str] = set()
        # A large walk tries once to load all names that are not live, in case they are few.
        self._has_tried_all = False
        self._has_all = False
        self.not_live: set[str] = set()
        self.ephemeral: set[str] = set()
        # The main id of each alias, and the reverse.
        self.main_ids: dict[str, str] = {}
        self._aliases: dict[str, list[str]] = {}

    def load(self, ids: Collection[str]) -> None:
        """Loads every name of the datasets that these ids belong to."""
        if self._has_all:
            return
        new = set(ids) - self._loaded
        self._loaded |= new
        for key, main, ephemeral in self._not_live(new):
            self._loaded |= {key, main}
            self.not_live.add(key)
            if ephemeral:
                self.ephemeral.add(key)
            if key != main:
                self.main_ids[key] = main
                self._aliases.setdefault(main, []).append(key)

    def _not_live(self, ids: Collection[str]) -> Sequence[Any]:
        """Returns the rows for some ids, or all that are not loaded if those are fewer."""
        if len(ids) >= MANY_IDS and not self._has_tried_all:
            self._has_tried_all = True
            rows = self._db.execute(text(_ALL_NOT_LIVE), {"most": len(ids)}).all()
            self._has_all = len(rows) < len(ids)
            if self._has_all:
                return [row for row in rows if row.id not in self.not_live]
        return rows_of(self._db, _NOT_LIVE, ids)

    def main_id(self, key: str) -> str:
        """Returns the main id for an id that has been loaded."""
        return self.main_ids.get(key, key)

    def with_aliases(self, main_ids: Collection[str]) -> list[str]:
        """Returns all ids under which facts about these datasets may be stored."""
        self.load(main_ids)
        aliased = self._aliases.keys() & main_ids if self._aliases else ()
        return [*main_ids, *(alias for main in aliased for alias in self._aliases[main])]

"""The names of the datasets that one question has met so far, each read once."""

from collections.abc import Collection

from sqlalchemy import Connection, text

from downriver.lineage.datasets import Dataset

_ROWS = "SELECT id, namespace, name, main_id, live, ephemeral FROM datasets WHERE main_id"
_OF_MAIN_IDS = text(f"{_ROWS} = ANY(CAST(:ids AS uuid[]))")
_OF_ALIASES = text(
    f"{_ROWS} IN (SELECT main_id FROM datasets WHERE id = ANY(CAST(:ids AS uuid[])))"
)


class NameCache:
    def __init__(self, db: Connection) -> None:
        self._db = db
        # By the id of any name.
        self.named: dict[str, Dataset] = {}
        self.main_id: dict[str, str] = {}
        self.live: set[str] = set()
        self.ephemeral: set[str] = set()
        # By main id, for the few that have any.
        self._aliases: dict[str, list[str]] = {}

    def load(self, ids: Collection[str]) -> None:
        """Reads every name of the datasets that these names belong to."""
        # Nearly every id is a main one, so one look at one index finds it and its aliases.
        for query in (_OF_MAIN_IDS, _OF_ALIASES):
            if not (ids := [each for each in ids if each not in self.main_id]):
                return
            for key, namespace, name, main, live, ephemeral in self._db.execute(
                query, {"ids": ids}
            ).all():
                self.named[key], self.main_id[key] = Dataset(key, namespace, name), main
                if live:
                    self.live.add(key)
                if ephemeral:
                    self.ephemeral.add(key)
                if key != main:
                    self._aliases.setdefault(main, []).append(key)

    def with_aliases(self, main_ids: Collection[str]) -> list[str]:
        """The ids under which facts about these datasets may be stored."""
        self.load(main_ids)
        aliased = self._aliases.keys() & main_ids
        return [*main_ids, *(alias for main in aliased for alias in self._aliases[main])]

"""The shapes of a batch that the store does not have yet."""

from collections.abc import Mapping
from concurrent.futures import Future

from msgspec import Raw
from sqlalchemy import Connection

from downriver.ingest.shaper import start_shaping
from downriver.ingest.shaping import Shaped, Unshaped, shape_of
from downriver.lineage.documents import missing_documents, store_documents
from downriver.lineage.names import DatasetName
from downriver.lineage.tables import shapes
from downriver.store import bulk


class NewShapes:
    """Only a shape that is new is worked out, so a repeating job's SQL is parsed once."""

    def __init__(self) -> None:
        self._met: set[str] = set()
        self._plain: dict[str, Unshaped] = {}
        self._with_sql: list[tuple[list[str], Future[list[Shaped]]]] = []

    def begin(self, db: Connection, wanted: Mapping[str, Unshaped]) -> None:
        """Sets the reading of SQL going, for those that an earlier call did not have."""
        missing = missing_documents(db, wanted.keys() - self._met, shapes)
        self._met.update(wanted)
        self._plain |= {key: wanted[key] for key in missing if not wanted[key].sql}
        if keys := [key for key in missing if wanted[key].sql]:
            self._with_sql.append((keys, start_shaping([wanted[key] for key in keys])))

    def store(self, db: Connection) -> set[DatasetName]:
        """Returns the names on their edges."""
        new = {key: shape_of(each) for key, each in self._plain.items()}
        for keys, shaped in self._with_sql:
            new.update(zip(keys, shaped.result(), strict=True))
        maps = {key: Raw(body) for each in new.values() for key, body in each.column_maps.items()}
        store_documents(db, maps)
        rows = [{"id": key, "body": Raw(each.shape)} for key, each in new.items()]
        bulk.insert_missing(db, shapes, rows)
        return {name for each in new.values() for name in each.names}

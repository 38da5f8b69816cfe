"""The metadata that every feature declares its tables on, and the column types they share."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    DateTime,
    Dialect,
    MetaData,
    Text,
    TypeDecorator,
    any_,
    cast,
    literal,
)
from sqlalchemy.dialects.postgresql import JSON, JSONB, UUID
from sqlalchemy.types import NullType

from downriver.store.jsonb import NUL_STAND_IN
from downriver.store.lookup import Ids, Times

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
    }
)


def storable(text: str) -> str:
    """Replaces U+0000 and lone surrogates, which PostgreSQL refuses, with visible characters."""
    return text.replace("\x00", NUL_STAND_IN).encode(errors="replace").decode()


class _StorableText(TypeDecorator[str]):
    """A text column that accepts any string, by passing it through `storable`."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        return storable(value) if isinstance(value, str) else value


Id = UUID(as_uuid=False)
Json = JSONB(none_as_null=True)
# JSON that is only written and read whole. PostgreSQL keeps its text, which costs far less.
JsonText = JSON(none_as_null=True)
Time = DateTime(timezone=True)
UserText = _StorableText()


def among(column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """Returns an `IN` condition with one array parameter, so that any number of values fits."""
    if isinstance(column.type, UUID):
        return column == any_(literal(Ids([each for each in values if each]), NullType()))
    if isinstance(column.type, DateTime):
        return column == any_(literal(Times([each for each in values if each]), NullType()))
    if isinstance(column.type, BigInteger):
        # Writing the array's literal takes a tenth of the time of adapting each number.
        written = f"{{{','.join(str(int(each)) for each in values if each is not None)}}}"
        return column == any_(cast(literal(written), ARRAY(BigInteger)))
    return column == any_(literal(list(values), ARRAY(column.type)))

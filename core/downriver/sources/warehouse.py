"""What every dialect offers: a catalog, and read-only queries with a timeout."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from types import TracebackType
from typing import Any, ClassVar, Self

from sqlglot import exp

from downriver.errors import DownriverError

DEFAULT_TIMEOUT = timedelta(minutes=5)


class SourceError(DownriverError):
    """The source cannot be reached, or refuses to let us in."""


class QueryError(DownriverError):
    """One statement failed. The connection is still good."""


@dataclass(frozen=True, order=True)
class TableName:
    schema: str
    name: str


@dataclass(frozen=True)
class TableColumn:
    name: str
    # As the warehouse spells it, with its parameters: numeric(10,2).
    type: str
    nullable: bool = True


class Warehouse(ABC):
    """An open connection. Each query runs in a read-only transaction of its own."""

    # sqlglot's name for the dialect.
    dialect: ClassVar[str]
    default_schema: str
    # The namespace that OpenLineage producers give this warehouse's datasets.
    namespace: str

    @abstractmethod
    def query(self, sql: str) -> list[tuple[Any, ...]]:
        """Runs one statement as written: no character in it is a placeholder."""

    @abstractmethod
    def tables(self) -> list[TableName]:
        """The tables and views outside the system's own schemas."""

    @abstractmethod
    def columns(self, tables: Collection[TableName]) -> dict[TableName, list[TableColumn]]:
        """The columns of those of the tables that exist, in one statement."""

    @abstractmethod
    def dataset_name(self, table: TableName) -> str:
        """The name that OpenLineage producers give the table."""

    @abstractmethod
    def close(self) -> None: ...

    def quote(self, identifier: str) -> str:
        return exp.to_identifier(identifier, quoted=True).sql(self.dialect)

    def quote_table(self, table: TableName) -> str:
        return f"{self.quote(table.schema)}.{self.quote(table.name)}"

    def literal(self, text: str) -> str:
        return exp.Literal.string(text).sql(self.dialect)

    def literals(self, texts: Sequence[str]) -> str:
        return ", ".join(map(self.literal, texts))

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()

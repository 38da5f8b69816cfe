"""What a source's URL says of its datasets' names, known without connecting."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import SplitResult, parse_qs, unquote, urlsplit

from downriver.errors import DownriverError

_SCHEMES = {
    "postgresql": "postgres",
    "postgres": "postgres",
    "duckdb": "duckdb",
    "mysql": "mysql",
    "mariadb": "mysql",
    "snowflake": "snowflake",
    "bigquery": "bigquery",
    "databricks": "databricks",
    "redshift": "redshift",
}


class SourceError(DownriverError):
    """The source cannot be reached, or refuses to let us in."""


@dataclass(frozen=True, order=True)
class TableName:
    schema: str
    name: str


@dataclass(frozen=True)
class Address:
    dialect: str
    # The namespace that OpenLineage producers give this warehouse's datasets.
    namespace: str
    # What stands before the schema in a dataset's name. MySQL has no such level.
    database: str | None
    default_schema: str

    def dataset_name(self, table: TableName) -> str:
        return ".".join(filter(None, [self.database, table.schema, table.name]))


def locate(url: str) -> Address:
    scheme, separator, _ = url.partition("://")
    dialect = _SCHEMES.get(scheme.partition("+")[0].lower()) if separator else None
    if dialect is None:
        known = ", ".join(f"{each}://" for each in _SCHEMES if each != "postgres")
        raise SourceError(f"A source's URL must start with one of {known}")
    if dialect == "duckdb":
        path = file_of(url)
        return Address(dialect, f"duckdb://{path}", path.stem, "main")
    try:
        return _on_a_server(dialect, urlsplit("//" + url.partition("://")[2]))
    except ValueError:
        # Its message may quote the password.
        raise SourceError(
            f"The source's URL is not of the form {scheme}://user:password@host:port/database"
        ) from None


def file_of(url: str) -> Path:
    """duckdb:///relative/path or duckdb:////absolute/path, as SQLAlchemy spells them."""
    return Path(url.partition("://")[2].removeprefix("/"))


def _on_a_server(dialect: str, url: SplitResult) -> Address:
    options = {key: values[-1] for key, values in parse_qs(url.query).items()}
    database, _, schema = (unquote(part) for part in url.path.strip("/").partition("/"))
    host = url.hostname or "localhost"
    match dialect:
        case "postgres":
            return _postgres(url, options, database)
        case "mysql":
            return Address(
                dialect, f"mysql://{_bracketed(host)}:{url.port or 3306}", None, database
            )
        case "snowflake":
            return Address(
                dialect, f"snowflake://{host}", database.upper(), schema.upper() or "PUBLIC"
            )
        case "bigquery":
            return Address(dialect, "bigquery", url.netloc, database)
        case "databricks":
            catalog = options.get("catalog", "main")
            return Address(
                dialect, f"databricks://{host}", catalog, options.get("schema", "default")
            )
    # An endpoint is cluster.id.region.redshift.amazonaws.com; producers keep cluster.region.
    labels = host.split(".")
    cluster = f"{labels[0]}.{labels[2]}" if host.endswith(".amazonaws.com") and labels[5:] else host
    return Address(dialect, f"redshift://{cluster}:{url.port or 5439}", database, "public")


def _postgres(url: SplitResult, options: dict[str, str], database: str) -> Address:
    # Of several hosts, the first names the datasets.
    first = urlsplit("//" + url.netloc.rpartition("@")[2].partition(",")[0])
    host = options.get("host") or unquote(first.hostname or os.environ.get("PGHOST", "localhost"))
    port = options.get("port") or first.port or os.environ.get("PGPORT", "5432")
    user = options.get("user") or unquote(url.username or "")
    database = options.get("dbname") or database or os.environ.get("PGDATABASE", user)
    return Address("postgres", f"postgres://{_bracketed(host)}:{port}", database, "public")


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host

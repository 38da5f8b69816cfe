from urllib.parse import urlsplit

import pytest

from tests.producers.tools import EXAMPLES
from tests.support.processes import Running


class Warehouse:
    """The shop's database, loaded."""

    def __init__(self, cluster, database):
        self._cluster, self._database = cluster, database
        url = urlsplit(cluster.url(database))
        self.namespace = f"postgres://{url.hostname}:{url.port}"
        self.variables = {
            "PGHOST": url.hostname,
            "PGPORT": str(url.port),
            "PGUSER": url.username,
            "PGPASSWORD": url.password,
            "PGDATABASE": database,
        }
        self.execute((EXAMPLES / "shop/warehouse/ddl.sql").read_text())

    def execute(self, sql):
        return self._cluster.execute(sql, self._database)


@pytest.fixture
def warehouse(postgres):
    with postgres.database("shop") as name:
        yield Warehouse(postgres, name)


@pytest.fixture
def downriver(tmp_path, database_url):
    """A live `downriver up`, with nothing configured."""
    with Running(tmp_path, DOWNRIVER_DATABASE_URL=database_url) as running:
        yield running.up()
        assert running.get("/status")["set_aside"] == 0

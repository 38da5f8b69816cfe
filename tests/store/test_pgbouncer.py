import io
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import text

from benchmarks import platform as generated
from downriver.errors import DownriverError
from downriver.ingest.projector.batch import project_pending
from downriver.metrics.collect.scans import scan_slot
from downriver.operations.backup import back_up
from downriver.sources.connect import connect
from downriver.sources.warehouse import QueryError
from downriver.store.database import shares_sessions
from tests.support.events import at, run_event
from tests.support.graph import graph_in
from tests.support.pgbouncer import behind_pgbouncer
from tests.support.platform import Platform

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("mode", ["session", "transaction"])
def test_a_failure_is_alerted_and_nothing_is_left_in_a_shared_session(
    database_url, db, receiver, mode
):
    with behind_pgbouncer(database_url, mode) as url, closing(Platform(url)) as platform:
        alerts = {"fallback": "hook", "group_wait": "0s"}
        platform.configure(channels={"hook": receiver.channel("hook")}, alerts=alerts)
        # psycopg would prepare a statement the sixth time that it runs.
        for minute in range(8):
            platform.send(run_event("load", when=at(minute), outputs=["orders"]))
        platform.send(run_event("load", "FAIL", at(10)))
        platform.work(at(10))
        assert len(receiver.received()) == 1
        assert platform.http.get("/readyz").status_code == 200

        with scan_slot(platform.engine, "dw", 1) as one, scan_slot(platform.engine, "dw", 1) as two:
            assert (one, two) == (True, False)
        assert db.scalar(text("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'")) == 0
        with platform.engine.begin() as pooled:
            assert pooled.scalar(text("SHOW jit")) == "off"
        left = "SELECT current_setting('jit'), (SELECT count(*) FROM pg_prepared_statements)"
        with psycopg.connect(url, autocommit=True, prepare_threshold=None) as other:
            assert {other.execute(left).fetchone() for _ in range(10)} == {("on", 0)}
        assert shares_sessions(url) == (mode == "transaction")


def test_projectors_share_a_backlog_in_transaction_mode(platform, postgres, migrated_template):
    events = list(generated.events(200, days=[1, 0]))
    platform.send(events)
    with (
        postgres.database(template=migrated_template) as name,
        behind_pgbouncer(postgres.url(name), "transaction") as url,
        closing(Platform(url)) as pooled,
    ):
        pooled.post("/lineage/batch", events)
        both = threading.Barrier(2)

        def project(_):
            both.wait()
            return project_pending(pooled.engine, keep_waiting=lambda: True, most_events=500)

        with ThreadPoolExecutor(2) as threads:
            assert all(threads.map(project, range(2)))
        pooled.project()

        assert graph_in(pooled.engine) == graph_in(platform.engine)


def test_a_backup_is_refused_in_transaction_mode(database_url, engine):
    assert not shares_sessions(database_url)
    with (
        behind_pgbouncer(database_url, "transaction") as url,
        pytest.raises(DownriverError, match="pooler in transaction mode"),
    ):
        back_up(engine, url, io.BytesIO())


def test_a_source_is_read_in_transaction_mode_and_still_cannot_be_written(warehouse_url):
    with (
        behind_pgbouncer(warehouse_url, "transaction") as url,
        connect(url) as first,
        connect(url) as second,
    ):
        assert [each.query("SELECT 1") for each in [first, second] * 8] == [[(1,)]] * 16
        with pytest.raises(QueryError, match="multiple commands"):
            first.query("COMMIT; CREATE TABLE t (n int)")

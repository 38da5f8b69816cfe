"""The production processes as an operator meets them: logs, health, heartbeat, stops, upgrades."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import psycopg
import pytest
import requests
from click.testing import CliRunner
from sqlalchemy import text

from downriver.cli.main import main
from downriver.process import CANNOT_RUN
from tests.support.events import run_event
from tests.support.processes import Running, running_redis
from tests.support.programs import eventually
from tests.support.prometheus import parse_samples
from tests.support.switch import running_switch

pytestmark = pytest.mark.integration

SLOW_CHECK = """
checks for slow:
  - sleeps = 1:
      sleeps query: SELECT count(*) FROM pg_sleep(250)
"""


def is_healthy(running, process):
    arguments = ["health", process, "--port", str(running.port)]
    return CliRunner().invoke(main, arguments, env=running.environment).exit_code == 0


def scrape_metrics(running):
    return parse_samples(requests.get(f"{running.url}/metrics", timeout=30).text)


def is_listening(running):
    try:
        return requests.get(f"{running.url}/healthz", timeout=2).ok
    except requests.RequestException:
        return False


def test_a_day_in_production(tmp_path, database_url, warehouse_url, db, receiver):
    (tmp_path / "slow.yml").write_text(SLOW_CHECK)
    with psycopg.connect(warehouse_url) as warehouse:
        warehouse.execute("CREATE TABLE slow (id int)")
    with running_redis(tmp_path) as broker_url, running_switch() as switch:
        config = {
            "sources": {"warehouse": {"url": warehouse_url}},
            "contracts": ["slow.yml"],
            "channels": {"hook": receiver.channel("hook")},
            "alerts": {"fallback": ["hook"], "group_wait": "0s"},
            "heartbeat": {"url": switch.url, "every": "1s"},
        }
        urls = {"DOWNRIVER_DATABASE_URL": database_url, "DOWNRIVER_BROKER_URL": broker_url}
        with Running(tmp_path, config, **urls, DOWNRIVER_LOG_FORMAT="JSON") as running:
            assert not any(is_healthy(running, each) for each in ("server", "worker", "scheduler"))
            server = running.start("server", "--port", str(running.port))
            worker = running.start("worker")
            schedulers = [running.start("scheduler") for _ in range(2)]
            running.ready()
            eventually(
                lambda: switch.requests and scrape_metrics(running)["processes scheduler"] == 2
            )
            assert all(is_healthy(running, each) for each in ("server", "worker", "scheduler"))

            scanning = text("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
            eventually(lambda: db.scalar(scanning), "the slow check")
            stop_the_worker_during_a_delivery(running, worker, receiver)
            (alert,) = running.items("/alerts")
            assert (alert["state"], len(receiver.requests)) == ("delivered", 1)
            assert not is_healthy(running, "worker")

            stop_the_server_during_a_request(running, server, db)
            db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
            assert [each.wait(60) for each in schedulers] == [2, 2]
            running.processes = []

    lines = [json.loads(line) for line in running.log.read_text().splitlines()]
    said = {(line["process"], line["level"], line["message"][:15]) for line in lines}
    assert said >= {
        ("worker", "info", "Sent incident.o"),
        ("worker", "info", "Stopping now. A"),
        ("scheduler", "error", "A newer Downriv"),
    }


def stop_the_worker_during_a_delivery(running, worker, receiver):
    may_answer = threading.Event()
    receiver.on_request = lambda _: may_answer.wait(60)
    running.send([run_event("load", "FAIL", datetime.now(UTC), outputs=["orders"])])
    eventually(lambda: receiver.requests, "the alert")
    worker.send_signal(signal.SIGTERM)
    # Longer than it waits for a scan.
    with pytest.raises(subprocess.TimeoutExpired):
        worker.wait(4)
    may_answer.set()
    assert worker.wait(60) == 0


def stop_the_server_during_a_request(running, server, db):
    with ThreadPoolExecutor(1) as pool, db.engine.begin() as slow:
        slow.execute(text("LOCK TABLE silences"))
        answer = pool.submit(running.get, "/silences")
        eventually(lambda: db.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted")))
        server.send_signal(signal.SIGTERM)
        eventually(lambda: not is_listening(running), "the server to take no new requests")
        with pytest.raises(subprocess.TimeoutExpired):
            server.wait(4)
    assert answer.result()["items"] == []
    assert server.wait(60) == 0


@pytest.mark.parametrize(
    "child",
    [
        "downriver.ingest.projector.loop",
        "downriver_workers.worker 1",
        "downriver_workers.scheduler",
    ],
)
def test_a_child_that_is_started_again_refuses_a_newer_database(child, database_url, db, tmp_path):
    db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    urls = {
        "DOWNRIVER_DATABASE_URL": database_url,
        "DOWNRIVER_BROKER_URL": f"filesystem://{tmp_path}",
    }
    done = subprocess.run(
        [sys.executable, "-m", *child.split()],
        env=os.environ | urls,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "A newer Downriver" in done.stderr) == (CANNOT_RUN, True)


@pytest.mark.parametrize(
    "command", ["server", "worker", "scheduler", "migrate", "rebuild", "export", "token list"]
)
def test_no_command_works_on_a_newer_database(command, database_url, db, tmp_path):
    db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    urls = {
        "DOWNRIVER_DATABASE_URL": database_url,
        "DOWNRIVER_BROKER_URL": f"filesystem://{tmp_path}",
    }
    result = CliRunner().invoke(main, command.split(), env=urls)
    assert (result.exit_code, "A newer Downriver" in result.stderr) == (2, True)

"""Real processes on a durable PostgreSQL, and a table of figures beside their baselines."""

import http.client
import itertools
import statistics
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec
import psycopg

from downriver.process import default_projectors
from tests.support.postgres import running_postgres
from tests.support.processes import Running, running_redis
from tests.support.programs import eventually

BATCH = 500


@contextmanager
def durable_postgres():
    """With PostgreSQL's default of flushing every commit."""
    with running_postgres() as cluster:
        yield cluster


@contextmanager
def server(cluster, database=None, config=None, options=(), **variables):
    """`downriver server`, which is the API and the projector, on a new database or a named one."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database = database or stack.enter_context(cluster.database())
        running = Running(folder, config, DOWNRIVER_DATABASE_URL=cluster.url(database), **variables)
        running.database = database
        stack.callback(running.stop)
        running.run("migrate")
        running.start("server", "--port", str(running.port), *options)
        yield running.ready()


@contextmanager
def ingest_only(cluster):
    """A server, and a worker that runs only projectors, since no scheduler wakes its stages."""
    with ExitStack() as stack:
        broker = stack.enter_context(
            running_redis(stack.enter_context(tempfile.TemporaryDirectory()))
        )
        running = stack.enter_context(server(cluster, DOWNRIVER_BROKER_URL=broker))
        running.start("worker", "--projectors", str(default_projectors() - 1))
        yield running


@contextmanager
def up(cluster, database=None, config=None):
    """`downriver up`, on a new database or a named one."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database = database or stack.enter_context(cluster.database())
        running = Running(folder, config, DOWNRIVER_DATABASE_URL=cluster.url(database))
        running.database = database
        stack.callback(running.stop)
        yield running.up()


def wait_for_workers(running):
    """Waits until all due work is done, and asks seldom, since asking takes processor time."""
    while running.get("/status")["pending"]:
        assert all(each.poll() is None for each in running.processes), running.log.read_text()
        time.sleep(1)


def batches(events):
    """The bodies of batch requests."""
    events = iter(events)
    while batch := list(itertools.islice(events, BATCH)):
        yield msgspec.json.encode(batch)


def load(running, bodies):
    """Posts the batches, and returns the seconds until all of them were in the graph."""
    started = time.perf_counter()
    connection = http.client.HTTPConnection("127.0.0.1", running.port, timeout=600)
    for body in bodies:
        while True:
            connection.request("POST", "/api/v1/lineage/batch", body)
            response = connection.getresponse()
            answer = response.read()
            if response.status != http.HTTPStatus.SERVICE_UNAVAILABLE:
                break
            time.sleep(int(response.headers["Retry-After"]))
        assert msgspec.json.decode(answer).get("status") == "success", answer[:500]
    connection.close()
    # Asking /status this often would take a twentieth of the machine.
    with psycopg.connect(running.environment["DOWNRIVER_DATABASE_URL"], autocommit=True) as db:
        waiting = "SELECT FROM pending_events LIMIT 1"
        eventually(lambda: not db.execute(waiting).rowcount, "the projector", seconds=3600)
    seconds = time.perf_counter() - started
    assert running.get("/status")["set_aside"] == 0
    return seconds


def medians(runners, rounds):
    """Seconds for each function. They take turns, so that a busy machine slows all alike."""
    seconds = {name: [] for name in runners}
    for _ in range(rounds):
        for name, run in runners.items():
            started = time.perf_counter()
            run()
            seconds[name].append(time.perf_counter() - started)
    return {name: statistics.median(each) for name, each in seconds.items()}


def compare(work, ours, baseline, unit, *, at_least=None, at_most=None):
    """Prints one row: a figure, its baseline, their ratio and the ratio's target."""
    ratio = ours / baseline
    target, met = (
        (f">= {at_least}", ratio >= at_least) if at_least else (f"<= {at_most}", ratio <= at_most)
    )
    comparison = f"{_format_number(ours):>9} against {_format_number(baseline):>9} {unit}"
    verdict = "met" if met else "MISSED"
    print(f"{work:52}{comparison:40}{ratio:6.2f}x  target {target:8}{verdict}", flush=True)


def report(work, value, unit):
    """Prints a figure that has no baseline."""
    print(f"{work:52}{_format_number(value):>9} {unit}", flush=True)


def _format_number(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"

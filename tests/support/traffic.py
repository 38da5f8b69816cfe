"""A steady load of events in which pipelines keep breaking, and what must come of it."""

import itertools
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pprint import pformat

import psycopg
import requests

from tests.support.events import NAMESPACE, dataset, run_event
from tests.support.graph import graph_in
from tests.support.programs import eventually

_SENDERS = 4
_TEAMS = ("north", "south", "east")
_AIRFLOW = "https://github.com/apache/airflow/tree/providers-openlineage/2.20.3"
_COLUMNS = "id:int amount:numeric"
_RUNS_BETWEEN = 2
# Events go on at their pace, but faults wait for a slow machine.
_MOST_AWAITING_ALERT = 12
_PAUSE_SECONDS = 0.06
_JOBS_IN_A_BURST = 1250


def _table(name):
    return f"warehouse.public.{name}"


def _run(job, inputs, output, owner, error=None):
    """A DAG and its one task."""
    options = {"owner": owner, "producer": _AIRFLOW}
    dag = run_event(f"{job}_dag", "START", datetime.now(UTC), **options)
    task = {"inputs": inputs, "outputs": [dataset(output, columns=_COLUMNS)], "parent": dag}
    start = run_event(job, "START", datetime.now(UTC), **task, **options)
    end = "FAIL" if error else "COMPLETE"
    return [
        dag,
        start,
        run_event(
            job, end, datetime.now(UTC), run=start["run"]["runId"], error=error, **task, **options
        ),
        run_event(f"{job}_dag", end, datetime.now(UTC), run=dag["run"]["runId"], **options),
    ]


class Traffic:
    """All pipelines read one table. Some break on a renamed column, and half of those recover."""

    def __init__(self, receiver, warehouse_url):
        self.acknowledged, self.broken, self.mended = [], [], []
        self.resent = 0
        self._receiver = receiver
        self._stopping = threading.Event()
        with psycopg.connect(warehouse_url) as warehouse:
            for number in range(_SENDERS):
                warehouse.execute(f"CREATE TABLE steady_{number} (id int, amount numeric)")
        checks = [{"type": "freshness", "max_age_hours": 72}, {"type": "row_count", "max_rows": 9}]
        self.config = {
            "sources": {"warehouse": {"url": warehouse_url, "namespace": NAMESPACE}},
            "monitors": [{"match": _table("steady_*")}],
            "slas": [
                {"name": f"steady_{n}", "table": f"public.steady_{n}", "checks": checks}
                for n in range(_SENDERS)
            ],
            "channels": {team: receiver.channel(team) for team in _TEAMS},
            "teams": {team: {"channels": [team]} for team in _TEAMS},
            "alerts": {"group_wait": "1s"},
        }

    def sent_to(self, *urls):
        """A context manager. With several servers, every fifth event goes to two of them."""
        self._urls = urls
        return self

    def __enter__(self):
        self._pool = ThreadPoolExecutor(_SENDERS)
        self._senders = [self._pool.submit(self._keep_sending, n) for n in range(_SENDERS)]
        return self

    def __exit__(self, failure, *_):
        self._stopping.set()
        if failure:
            self._urls = ()
        self._pool.shutdown()
        for sender in () if failure else self._senders:
            sender.result()

    def wait_for_events(self, count):
        self._wait(lambda: len(self.acknowledged), count, "events to be acknowledged")

    def wait_for_alerts(self, count):
        self._wait(lambda: len(self._receiver.requests), count, "alerts to arrive")

    def send_burst(self, chance):
        """Sends a batch that makes the workers start projectors. Its runs are cut up among them."""
        events = []
        for number in range(_JOBS_IN_A_BURST):
            name, run = (
                f"burst_{len(self.acknowledged)}_{number}",
                str(uuid.UUID(int=chance.getrandbits(128))),
            )
            sql = f"insert into {name} select id from hub_of_bursts"
            events += [
                run_event(
                    name, kind, datetime.now(UTC), ["hub_of_bursts"], [name], run=run, sql=sql
                )
                for kind in ("START", "COMPLETE")
            ]
        chance.shuffle(events)
        with requests.Session() as session:
            self._send(session, events, 0)
        self.acknowledged += events

    def _wait(self, measure, more, what):
        enough = measure() + more
        eventually(lambda: measure() >= enough or any(s.done() for s in self._senders), what)
        for sender in filter(lambda each: each.done(), self._senders):
            sender.result()

    def _keep_sending(self, sender):
        with requests.Session() as session:
            for turn, event in enumerate(self._events(sender)):
                self._send(session, event, turn)
                if len(self._urls) > 1 and turn % 5 == 0:
                    self._send(session, event, turn + 1)
                self.acknowledged.append(event)
                time.sleep(_PAUSE_SECONDS)

    def _send(self, session, event, turn):
        """Again and again until it is acknowledged, as a patient producer would."""

        def is_acknowledged():
            url = f"{self._urls[turn % len(self._urls)]}/api/v1/lineage"
            url += "/batch" if isinstance(event, list) else ""
            try:
                response = session.post(url, json=event, timeout=10)
                assert response.status_code in (200, 201, 503), response.text
                if response.ok:
                    return True
            except requests.RequestException:
                pass
            self.resent += 1
            return False

        eventually(is_acknowledged, "the server to take an event")

    def _events(self, sender):
        hub, to_mend = dataset("hub", columns=_COLUMNS), []
        for number in itertools.count():
            name, team = f"load_{sender}_{number}", _TEAMS[(sender + number) % len(_TEAMS)]
            sound, renamed = (
                [hub, dataset(f"{name}_input", columns=columns)]
                for columns in (_COLUMNS, "id:int total:numeric")
            )
            yield from _run(name, sound, f"{name}_output", team)
            yield from _run(name, renamed, f"{name}_output", team, "there is no column amount")
            self.broken.append(name)
            to_mend += [(name, sound, team)] * (number % 2 == 0)
            for count in itertools.count():
                yield from _run(f"steady_{sender}", [hub], _table(f"steady_{sender}"), team)
                awaiting_alert = len(self.broken) - len(self._alerted("incident.opened"))
                if self._stopping.is_set() or (
                    count >= _RUNS_BETWEEN and awaiting_alert < _MOST_AWAITING_ALERT
                ):
                    break
            # Only after its alert, or whether one is due would depend on the pace.
            if to_mend and to_mend[0][0] in self._alerted("incident.opened"):
                name, sound, team = to_mend.pop(0)
                yield from _run(name, sound, f"{name}_output", team)
                self.mended.append(name)
            if self._stopping.is_set():
                return

    def _alerted(self, kind):
        """How many distinct alerts of this type came for each pipeline."""
        alerts = {r.headers["webhook-id"]: r.body for r in list(self._receiver.requests)}
        return Counter(
            _pipeline(a["data"]["incident"]) for a in alerts.values() if a["type"] == kind
        )

    def _alerted_twice(self):
        """The alerts of each pipeline that had two incidents, since the database will be gone."""
        counts, bodies = self._alerted("incident.opened"), (r.body for r in self._receiver.requests)
        return pformat([each for each in bodies if counts[_pipeline(each["data"]["incident"])] > 1])

    def assert_all_came_of_it(self, downriver, engine, undisturbed):
        """`undisturbed` is an empty Platform, which gets the same events in one piece."""
        due = {"incident.opened": Counter(self.broken), "incident.resolved": Counter(self.mended)}
        downriver.wait_until_idle()
        eventually(lambda: all(self._alerted(kind) >= due[kind] for kind in due), "every alert")
        downriver.wait_until_idle()
        assert {kind: self._alerted(kind) for kind in due} == due, self._alerted_twice()
        assert downriver.items("/alerts", state="waiting") == []
        assert downriver.get("/status")["events"] == len(self.acknowledged)

        undisturbed.configure(**self.config | {"channels": {}, "teams": {t: {} for t in _TEAMS}})
        for first in range(0, len(self.acknowledged), 1000):
            undisturbed.send(self.acknowledged[first : first + 1000])
        undisturbed.work()
        assert _graph_of_events(engine) == _graph_of_events(undisturbed.engine)
        assert _open_incidents(downriver) == _open_incidents(undisturbed)
        assert len(downriver.incidents()) == len(self.broken) - len(self.mended)


def _graph_of_events(engine):
    """A schema that a scan saw is dated by the scan."""
    graph = graph_in(engine)
    graph["schema_versions"] = [row for row in graph["schema_versions"] if "'source'" not in row]
    return {(table, row) for table, rows in graph.items() for row in rows}


def _pipeline(incident):
    cause = incident["root_cause"]
    return (cause["job"] or cause["dataset"])["name"].removesuffix("_input")


def _open_incidents(downriver):
    return sorted(
        (each["title"], each["severity"], each["owners"], [f["message"] for f in each["findings"]])
        for each in downriver.incidents()
    )

"""Shows that below the limits, time and memory grow in proportion to the input.

Each row is the cost of an input four times the size, against four times the cost of the small one.
Memory is the peak of Python's allocations in this process.
"""

import gc
import itertools
import json
import tempfile
import time
import tracemalloc
from contextlib import closing
from pathlib import Path

from benchmarks.harness import compare
from downriver.config.load import load_config
from downriver.contracts.read.load import load_contract
from downriver.lineage.sql.links import column_maps
from downriver.lineage.sql.script import read_script
from downriver.store.database import open_engine
from downriver.store.migrate import migrate
from tests.support.contracts import HEAD
from tests.support.events import column_lineage, dataset, run_event
from tests.support.hard_inputs import LARGE_SQL
from tests.support.platform import Platform
from tests.support.postgres import running_postgres

FACTOR, ROUNDS, TARGET = 4, 2, 1.5

_fresh = (f"n{number}_" for number in itertools.count())


def lines(template, n):
    return "".join(template.format(i=i) for i in range(n))


YAML = {
    "config: consumers": lambda n: "consumers:\n" + lines("- {{name: c{i}, reads: [t{i}]}}\n", n),
    "SodaCL: checks": lambda n: "checks for t:\n" + lines("- missing_count(c{i}) = 0\n", n),
    "SodaCL: tables": lambda n: lines("checks for t{i}: [row_count > 0]\n", n),
    "ODCS: properties": lambda n: (
        f"{HEAD}schema:\n- name: t\n  properties:\n"
        + lines("  - {{name: c{i}, logicalType: string, required: true}}\n", n)
    ),
    "ODCS: relationships": lambda n: (
        f"{HEAD}schema:\n"
        + lines("- {{name: t{i}, properties: [{{name: a, relationships: [{{to: t{i}.a}}]}}]}}\n", n)
    ),
    "dbt: models": lambda n: (
        "models:\n" + lines("- {{name: m{i}, columns: [{{name: a, tests: [unique]}}]}}\n", n)
    ),
}


def wide(name, n):
    columns = [f"c{i}" for i in range(n)]
    read = dataset(f"{name}in", columns=" ".join(columns))
    links = column_lineage(**{each: f"{name}in.{each}" for each in columns})
    written = dataset(f"{name}out", columns=" ".join(columns), columnLineage=links)
    return [run_event(name, inputs=[read], outputs=[written])]


def reading(name, n, *, with_sql=False):
    tables = [f"{name}{i}" for i in range(n)]
    sql = " union all ".join(f"select a from {each}" for each in tables) if with_sql else None
    return [run_event(name, inputs=tables, outputs=[name], sql=sql)]


def with_plan(name, n):
    plan = [{"class": "Project", "id": f"{name}{i}", "text": "x" * 60} for i in range(n)]
    return [run_event(name, outputs=[name], run_facets={"spark.logicalPlan": {"plan": plan}})]


# Each with its small size. The large one comes near the limit.
EVENTS = {
    "an event's bytes": (with_plan, 50_000),
    "an event's datasets": (reading, 2000),
    "an event's datasets, with SQL": (lambda name, n: reading(name, n, with_sql=True), 250),
    "an event's columns": (wide, 5000),
    "a batch's events": (lambda name, n: [reading(f"{name}{i}", 1)[0] for i in range(n)], 2000),
}


def measure(work, prepare, size, clock=time.process_time):
    """`prepare(n)` returns the function to measure."""
    seconds, peaks = {size: [], FACTOR * size: []}, {}
    for _, n in itertools.product(range(ROUNDS), seconds):
        run = prepare(n)
        # A full collection falls into the larger run only, and says nothing of the reader.
        gc.disable()
        started = clock()
        run()
        seconds[n].append(clock() - started)
        gc.enable()
    for n in seconds:
        run = prepare(n)
        tracemalloc.start()
        run()
        peaks[n] = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
    for unit, cost in (("s", {n: min(each) for n, each in seconds.items()}), ("MiB", peaks)):
        label = f"{work}, {FACTOR * size:,}"
        compare(label, cost[FACTOR * size], FACTOR * cost[size], unit, at_most=TARGET)


def measure_yaml(path):
    for name, text_of in YAML.items():

        def prepare(n, name=name, text_of=text_of):
            path.write_text(text_of(n))
            return lambda: (load_config if name.startswith("config") else load_contract)(path)

        measure(name, prepare, 2000)


def measure_sql():
    def trace(sql):
        return [column_maps(each, lambda _: None) for _, each in read_script(sql, "postgres").flows]

    for name, sql_of in LARGE_SQL.items():
        measure(f"SQL: {name}", lambda n, sql_of=sql_of: lambda: trace(sql_of(n)), 1000)


def measure_ingest(platform):
    def into_the_graph(body):
        assert platform.http.post("/api/v1/lineage/batch", data=body).json["status"] == "success"
        platform.project()

    for name, (events_of, size) in EVENTS.items():

        def prepare(n, events_of=events_of):
            body = json.dumps(events_of(next(_fresh), n))
            return lambda: into_the_graph(body)

        # By the wall clock, which counts PostgreSQL's share too.
        measure(f"Ingest: {name}", prepare, size, time.perf_counter)


def main():
    with tempfile.TemporaryDirectory() as folder:
        measure_yaml(Path(folder) / "rules.yml")
    measure_sql()
    with running_postgres(fsync="off") as cluster:
        engine = open_engine(cluster.url())
        migrate(engine)
        engine.dispose()
        with closing(Platform(cluster.url())) as platform:
            measure_ingest(platform)


if __name__ == "__main__":
    main()

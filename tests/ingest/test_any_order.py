"""Any order, repetition and batching of the same events gives the same graph, as does a rebuild."""

import random
import uuid
from contextlib import closing

import pytest

from downriver.ingest.rebuild import rebuild
from tests.support.events import (
    SHOP_ALIASES,
    at,
    column_lineage,
    dataset,
    dataset_event,
    job_event,
    run_event,
    shop_recording,
)
from tests.support.graph import graph_in
from tests.support.platform import Platform

TABLES = list("abcdefgh")
SPELLINGS = ["postgres://warehouse:5432", "postgresql://WAREHOUSE", "postgres://replica:5432"]
ALIASES = {**SHOP_ALIASES, "postgres://warehouse:5432": ["postgres://replica:5432"]}
KINDS = [
    "START",
    "RUNNING",
    "RUNNING",
    "COMPLETE",
    "COMPLETE",
    "COMPLETE",
    "FAIL",
    "ABORT",
    "OTHER",
]


def random_dataset(draw):
    other = dataset(draw.choice(TABLES))
    name = {key: other[key] for key in ("namespace", "name")}
    choices = {
        "columns": draw.choice(["", "id:int", "id:int v:text", "id:int v:int"]),
        "owner": draw.choice(["ann", "bob"]),
        "rows": draw.randrange(3),
        "columnLineage": column_lineage(v=f"{name['name']}.{draw.choice('vw')}"),
        "dataQualityAssertions": {
            "assertions": [{"assertion": "x", "success": draw.random() < 0.5}]
        },
        "custom": draw.choice([{"n": 1}, {"n": 2}, {"_deleted": True}]),
    }
    facets = {key: value for key, value in choices.items() if draw.random() < 0.3}
    if draw.random() < 0.1:
        change = draw.choice(["DROP", "CREATE", "RENAME"])
        facets["lifecycleStateChange"] = {
            "lifecycleStateChange": change,
            "previousIdentifier": name,
        }
    if draw.random() < 0.15:
        links = draw.choice(
            [{"identifiers": [{**name, "type": "TABLE"}]}] * 4 + [{"_deleted": True}]
        )
        return dataset(f"/data/{draw.choice('pq')}", "s3://lake", symlinks=links, **facets)
    return dataset(draw.choice(TABLES), draw.choice(SPELLINGS), **facets)


def random_events(draw):
    """Few names and few instants, so that ties, conflicts and long gaps are common."""

    def some_datasets():
        return [random_dataset(draw) for _ in range(draw.choice([0, 1, 1, 2]))]

    def some_sql():
        source, target = draw.sample([*TABLES, "only_in_sql"], 2)
        return draw.choice([None, None, "select (", f"insert into {target} select v from {source}"])

    events = []
    for _ in range(40):
        job, run = draw.choice(["one", "two", "three"]), str(uuid.UUID(int=draw.getrandbits(128)))
        day, parent = draw.choice([0, 1, 2, 3, 4, 30, 50, 100]), draw.choice([None, *events[-3:]])
        for _ in range(draw.choice([1, 2, 3])):
            when = at(draw.randrange(3), days=day)
            options = {"run": run, "parent": parent, "sql": some_sql()}
            # Now and then a producer changes a run's job on the way.
            name = job if draw.random() < 0.9 else "four"
            events.append(
                run_event(
                    name, draw.choice(KINDS), when, some_datasets(), some_datasets(), **options
                )
            )
    streaming = {"run": "stream", "job_facets": {"jobType": {"processingType": "STREAMING"}}}
    for minute in range(20):
        written = dataset(
            draw.choice("gh"), columns=draw.choice(["id:int", "id:text"]), rows=minute
        )
        events.append(run_event("stream", "RUNNING", at(minute), ["a"], [written], **streaming))
    for _ in range(6):
        when = at(days=draw.randrange(3))
        events.append(job_event("one", when, some_datasets(), some_datasets(), sql=some_sql()))
        events.append(dataset_event(random_dataset(draw), when))
    return events


def assert_same_graph_in_any_order(events, draw, platform, other):
    platform.configure(aliases=ALIASES)
    platform.send(events)
    expected = graph_in(platform.engine)
    assert all(expected[table] for table in ("edges", "runs", "schema_versions", "datasets"))

    arriving = events + draw.sample(events, len(events) // 4)
    draw.shuffle(arriving)
    if draw.random() < 0.5:  # nearly in order, which is when checkpoints are used
        arriving.sort(key=lambda event: event["eventTime"][:10])
    while arriving:
        size = draw.choice([1, 1, 2, 5, 20])
        other.send(arriving[:size])
        del arriving[:size]
        if len(arriving) < len(events) // 2:
            other.configure(aliases=ALIASES)
    assert graph_in(other.engine) == expected
    assert other.get("/status")["events"] == platform.get("/status")["events"]

    rebuild(other.engine)
    assert graph_in(other.engine) == expected


@pytest.fixture
def other(postgres, migrated_template):
    with (
        postgres.database(template=migrated_template) as name,
        closing(Platform(postgres.url(name))) as other,
    ):
        yield other


@pytest.mark.parametrize("seed", range(10))
def test_random_events(platform, other, seed):
    draw = random.Random(seed)
    assert_same_graph_in_any_order(random_events(draw), draw, platform, other)


def test_recorded_events(platform, other):
    names = ("airflow_a_healthy", "airflow_b_load_fails", "dbt_d_column_renamed_structured")
    events = [event for name in names for event in shop_recording(name)]
    assert_same_graph_in_any_order(events, random.Random(0), platform, other)

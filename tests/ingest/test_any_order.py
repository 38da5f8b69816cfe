"""Any order, repetition and batching of the same events gives the same graph, as does a rebuild."""

import random

import pytest

from downriver.ingest.projector.rebuild import rebuild
from tests.support.events import (
    shop_recording,
)
from tests.support.graph import graph_in
from tests.support.random_events import ALIASES, random_events
from tests.support.seeds import seeds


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


@pytest.mark.parametrize("seed", seeds(10, quick=3))
@pytest.mark.slow
def test_random_events(platform, other, seed):
    draw = random.Random(seed)
    assert_same_graph_in_any_order(random_events(draw), draw, platform, other)


def test_recorded_events(platform, other):
    names = ("airflow_a_healthy", "airflow_b_load_fails", "dbt_d_column_renamed_structured")
    events = [event for name in names for event in shop_recording(name)]
    assert_same_graph_in_any_order(events, random.Random(0), platform, other)

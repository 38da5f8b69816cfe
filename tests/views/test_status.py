"""A node has one status, the worse of its own health and of what has reached it, everywhere."""

import csv

import pytest

from downriver.findings.model import Health
from downriver.node_status.model import ImpactState, status_from
from downriver_server.resources.catalog import impact as impact_routes
from tests.support.commands import commands
from tests.support.events import at, dataset, run_event
from tests.support.statuses import the_one_status

FAILED = {"assertions": [{"assertion": "not_null", "success": False}]}
PASSED = {"assertions": [{"assertion": "not_null", "success": True}]}


def check(table, result, minute):
    tested = dataset(table, dataQualityAssertions=result)
    return run_event(f"test_{table}", when=at(minute), inputs=[tested])


def build(minute):
    return [
        run_event("clean", when=at(minute), inputs=["raw"], outputs=["orders"]),
        run_event("sum", when=at(minute + 1), inputs=["orders"], outputs=["revenue"]),
    ]


@pytest.fixture
def incident(platform):
    """`raw` fails a test, and `orders` and `revenue` are then built from it."""
    platform.configure(
        now=at(),
        teams={"growth": {"owners": ["ann"]}, "finance": {"datasets": ["revenue"]}}
        | {"ingest": {"datasets": ["raw"]}, "hr": {"datasets": ["staff"]}},
        consumers=[
            {"name": "board", "reads": ["revenue"], "owners": ["ann"]},
            {"name": "staff_list", "reads": ["staff"]},
        ],
    )
    platform.send(run_event("load", outputs=["raw"]), check("staff", PASSED, 0), build(1))
    platform.send(check("raw", FAILED, 5), check("orders", PASSED, 5), build(6))
    platform.work(at(10))
    (found,) = platform.incidents()
    return found["id"]


def by_name(nodes, key="status"):
    return {each["name"]: each[key] for each in nodes}


def csv_rows(platform, **query):
    return list(csv.DictReader(platform.text("/impact-rows", **query, format="csv").splitlines()))


@pytest.mark.parametrize(
    ("health", "state", "status"),
    [
        ("ok", None, "ok"),
        ("ok", "at_risk", "at_risk"),
        ("unknown", "bad_data", "bad_data"),
        ("warning", "at_risk", "warning"),
        ("warning", "not_refreshed", "not_refreshed"),
        ("failing", "bad_data", "failing"),
        (None, None, "no_known_problem"),
    ],
)
def test_the_worse_of_health_and_state_is_the_status(health, state, status):
    assert status_from(health and Health(health), state and ImpactState(state)) == status


def test_every_place_agrees_while_an_incident_is_open_and_after_it(platform, incident):
    wanted = {"raw": "failing", "orders": "bad_data", "revenue": "bad_data", "staff": "ok"}
    wanted |= {"sum": "bad_data", "test_orders": "at_risk"}
    wanted |= {"board": "bad_data", "staff_list": "no_known_problem"}
    assert wanted.items() <= by_name(the_one_status(platform)).items()

    platform.send(check("raw", PASSED, 20))
    platform.work(at(20))
    statuses = by_name(the_one_status(platform))
    assert set(statuses.values()) <= {"ok", "learning", "no_known_problem"}


def test_health_and_its_filter_and_counts_still_mean_a_nodes_own_findings(platform, incident):
    assert platform.dataset("orders")["health"] == "ok"
    assert platform.names(health="ok") == ["orders", "staff"]
    assert platform.get("/overview")["datasets"]["ok"] == 2
    assert platform.items("/incidents", job_id=platform.job("sum")["id"]) == []


def test_the_csv_ends_with_the_state_and_the_rows_are_filtered_by_it(platform, incident):
    start = {"dataset_id": platform.dataset("raw")["id"]}
    rows = csv_rows(platform, **start, state="bad_data")
    assert (list(rows[0])[7], list(rows[0])[-1]) == ("health", "state")
    bad = ["board", "orders", "revenue", "clean", "sum"]
    assert by_name(rows, "state") == dict.fromkeys(bad, "bad_data")
    assert platform.names("/impact-rows", **start, state="bad_data") == sorted(bad)
    assert platform.names("/impact-rows", **start, state="ok") == []


def test_the_command_line_prints_the_status_and_says_when_its_csv_is_cut(platform, incident):
    with commands(platform) as run:
        tree, cut = run("impact", "raw"), run("impact", "raw", "--csv", "--limit", "1")
    assert tree.startswith("raw  failing")
    assert ("── orders  bad data" in tree, "growth)  bad data" in tree) == (True, True)
    assert (",ok,,,,,bad_data" in cut, "There is more: raise --limit." in cut) == (True, True)


def test_a_team_finds_the_incident_that_has_reached_its_table_or_dashboard(platform, incident):
    for team, count in {"growth": 1, "finance": 1, "hr": 0}.items():
        assert len(platform.items("/incidents", team=team, with_reached=True)) == count
        overview = platform.get("/overview", team=team)
        assert sum(overview["incidents_with_reached"].values()) == count
        assert platform.items("/incidents", team=team) == []
        assert not any(overview["incidents"].values())


def test_a_resolved_incident_shows_what_it_did_and_not_todays_failures(platform, incident):
    def shown():
        nodes = platform.get(f"/incidents/{incident}/graph")["nodes"]
        rows = platform.items("/impact-rows", incident_id=incident)
        return by_name(nodes), by_name(nodes, "status_kinds"), by_name(rows)

    while_open = shown()
    assert (while_open[0]["raw"], while_open[2]["board"]) == ("failing", "bad_data")
    platform.send(check("raw", PASSED, 20))
    platform.work(at(20))
    platform.send(check("revenue", FAILED, 3000))
    platform.work(at(3000))
    assert platform.dataset("revenue")["status"] == "failing"
    assert shown() == while_open


def test_filters_and_csv_reach_past_the_limit_of_the_rows(platform, incident, monkeypatch):
    monkeypatch.setattr(impact_routes, "DEFAULT_LIMIT", 1)
    start = {"dataset_id": platform.dataset("raw")["id"]}
    nearest = platform.get("/impact-rows", **start)
    assert (nearest["truncated"], "revenue" in by_name(nearest["items"])) == (True, False)
    assert platform.names("/impact-rows", **start, q="reven") == ["revenue"]
    assert "revenue" in by_name(csv_rows(platform, **start), "state")


def test_a_table_that_is_older_than_its_sla_allows_is_stale(platform):
    def sla(table, hours):
        checks = [{"type": "freshness", "max_age_hours": hours}]
        return {"name": table, "table": table, "checks": checks}

    platform.configure(now=at(), slas=[sla("old", 6), sla("recent", 12)])
    platform.send(run_event("load", outputs=["old", "recent"]))
    platform.work(at(hours=10))
    assert (platform.names(stale=True), platform.names(kind="freshness")) == (["old"], [])

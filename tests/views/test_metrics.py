import pytest

from tests.support.monitoring import DAY, HOUR, NAMESPACE, ORDERS, TODAY, Monitoring
from tests.support.nightly_load import SIX, load


@pytest.fixture
def orders(platform, warehouse_url):
    """The path of a monitored table whose last day was short."""
    shop = Monitoring(platform.engine, warehouse_url)
    shop.create_orders(days=12, until=TODAY - DAY)
    shop.load(TODAY - DAY, 121)
    platform.configure(
        now=TODAY,
        sources={"warehouse": {"url": warehouse_url, "namespace": NAMESPACE}},
        monitors=[{"match": ORDERS, "time_column": "created_at"}],
    )
    platform.work(TODAY + HOUR)
    return f"/datasets/{platform.dataset(ORDERS)['id']}"


def test_a_metric_is_served_with_its_band_and_findings(platform, orders):
    history = platform.get(f"{orders}/metrics/row_count")

    statuses = [point["status"] for point in history["points"]]
    assert statuses == ["learning"] * 7 + ["ok"] * 5 + ["failing", "open"]
    drop, [finding] = history["points"][-2], history["findings"]
    assert (drop["at"], drop["until"]) == ("2025-06-17T00:00:00Z", "2025-06-18T00:00:00Z")
    assert drop["value"] == 121 < drop["low"] < drop["expected"] < drop["high"]
    assert finding["message"].endswith(f"{drop['reason']}.")
    assert platform.get(f"{orders}/metrics/row_count", limit=2)["points"] == history["points"][-2:]
    assert (
        "modified z"
        in platform.get(f"{orders}/metrics/row_count", method="mad")["points"][-2]["reason"]
    )


def test_every_listed_metric_can_be_fetched(platform, orders):
    listed = platform.items(f"{orders}/metrics")

    for each in listed:
        asked = {key: each[key] for key in ("column", "origin") if each[key]}
        points = platform.get(f"{orders}/metrics/{each['metric']}", **asked)["points"]
        assert points[-1]["value"] == each["last_value"]
    assert {"age_seconds", "total_rows", "categories", "p95"} <= {m["metric"] for m in listed}


def test_a_metric_that_is_not_there_names_those_that_are(platform, orders):
    hints = {"mean": "for amount, customer_id", "rows_written": "row_count", "rows": "row_count"}
    for metric, hint in hints.items():
        response = platform.http.get(f"/api/v1{orders}/metrics/{metric}")
        assert (response.status_code, hint in response.json["detail"]) == (404, True)


def test_sources_and_the_cost_of_scans_are_listed(platform, orders):
    [source] = platform.items("/sources")
    [scan] = platform.items("/scans", dataset_id=orders.rpartition("/")[2])

    assert (source["name"], source["monitored_tables"], source["error"]) == ("warehouse", 1, None)
    assert scan["rows"] > 5000
    assert len(platform.items("/scans", source="warehouse")) == 2


def test_a_jobs_durations_success_rate_and_lag(platform):
    def run(back, minutes, end="COMPLETE"):
        nominal = {"nominalTime": {"nominalStartTime": (TODAY - back * DAY).isoformat()}}
        return load(SIX - back * DAY, minutes, end=end, run_facets=nominal)

    platform.send(run(20, 100), run(3, 10), run(2, 20), run(1, 5, "FAIL"), run(0, 30))
    job = f"/jobs/{platform.job('load')['id']}"

    day, week, month = platform.items(f"{job}/statistics", until=(SIX + HOUR).isoformat())

    assert [each["success_rate"] for each in (day, week, month)] == [1, 0.75, 0.8]
    assert week["duration_seconds"] == pytest.approx({"p50": 1200, "p95": 1740, "p99": 1788})
    assert month["scheduling_lag_seconds"]["p95"] == 6 * 3600
    durations = platform.get(f"{job}/metrics/duration_seconds")["points"]
    assert [point["value"] for point in durations] == [6000, 600, 1200, 1800]

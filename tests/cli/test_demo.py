"""The demo's shop. tests/e2e/test_installed.py plays all of it."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import psycopg
import pytest

from downriver.demo import description
from downriver.demo.history import History
from downriver.demo.timetable import Shop, where_it_is_morning
from downriver.demo.warehouse import ShopWarehouse


def test_it_is_morning_in_the_shop_at_every_hour_and_its_clocks_never_change():
    for hour in range(24):
        now = datetime(2026, 3, 29, hour, 59, tzinfo=UTC)
        zone = ZoneInfo(where_it_is_morning(now))
        assert {(now - timedelta(days=ago)).astimezone(zone).hour for ago in range(365)} == {8}


def test_every_fault_can_happen():
    pipelines = description.pipelines()
    tables = {table.name: table for pipeline in pipelines for table in pipeline.tables}
    for fault in description.faults():
        assert (fault.edit or [""])[0] in tables[fault.table].sql
        assert fault.reruns.keys() <= {pipeline.name for pipeline in pipelines}


@pytest.mark.integration
def test_the_history_leaves_no_run_unfinished_if_it_ends_while_one_is_due(platform, warehouse_url):
    # The hourly job starts at ten to the hour, and takes twenty seconds.
    now = (datetime.now(UTC) - timedelta(hours=1)).replace(minute=50, second=18)
    zone = where_it_is_morning(now)
    with psycopg.connect(warehouse_url, autocommit=True) as connection:
        shop = Shop(ShopWarehouse(connection, zone), now)
        History(platform.engine, platform.config, shop, lambda: None).play(now)
        assert list(shop.run_until(now)), "the live shop has that run"

    assert {run["state"] for run in platform.runs("stock_hourly")} == {"completed"}

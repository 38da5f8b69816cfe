import json

import pytest
import yaml

from downriver.contracts.reconcile import compare
from tests.support.contracts import downriver, execute

ROWS = """
    SELECT g AS id, 'n|' || g AS name, (g / 4.0)::numeric(10,2) AS amount, g % 2 = 0 AS paid,
        timestamptz '2024-01-01 00:00+00' + g * interval '1.5 seconds' AS at
    FROM generate_series(1, 2000) g"""


@pytest.fixture
def reconcile(postgres, warehouse_url, tmp_path):
    """The copy has the origin's rows under other types, and one column under another name."""
    with postgres.database() as app:
        execute(
            postgres.url(app), f"CREATE TABLE orders AS {ROWS}; ALTER TABLE orders RENAME id TO no"
        )
        copy = "id bigint, name varchar(20), amount float8, paid int, at timestamp"
        execute(
            warehouse_url,
            f"SET TIME ZONE 'UTC'; CREATE TABLE orders ({copy});"
            f"INSERT INTO orders SELECT id, name, amount, paid::int, at FROM ({ROWS}) r",
        )

        def reconcile(in_copy="SELECT", in_origin="SELECT", **settings):
            execute(warehouse_url, in_copy)
            execute(postgres.url(app), in_origin)
            spec = {"name": "orders", "source": "w", "table": "orders", "key": ["id"]}
            spec["origin"] = {"source": "app", "table": "public.orders", "columns": {"id": "no"}}
            spec["columns"] = ["name", "amount", "paid", "at"]
            sources = {"app": {"url": postgres.url(app)}, "w": {"url": warehouse_url}}
            path = tmp_path / "downriver.yml"
            path.write_text(
                yaml.safe_dump({"sources": sources, "reconciliations": [spec | settings]})
            )
            ran = downriver("reconcile", "--config", path, "--json")
            return {"exit": ran.exit_code, **json.loads(ran.stdout)["reconciliations"][0]}

        yield reconcile


def test_equal_values_of_other_types_agree_without_a_row_being_fetched(reconcile, monkeypatch):
    monkeypatch.setattr(compare, "MOST_FETCHES", 0)

    assert reconcile()["message"] == "It agrees with public.orders in app, which has 2,000 rows."


def test_exactly_the_planted_differences_are_found(reconcile, monkeypatch):
    monkeypatch.setattr(compare, "ROWS_AT_ONCE", 2)

    report = reconcile("""
        DELETE FROM orders WHERE id = 1;
        INSERT INTO orders (id) VALUES (9999), (NULL);
        UPDATE orders SET amount = 0.51, name = NULL WHERE id = 2;
        UPDATE orders SET name = upper(name) WHERE id = 3;
        INSERT INTO orders SELECT * FROM orders WHERE id = 4""")

    assert [(each["key"], each["mismatch"], each["values"]) for each in report["differences"]] == [
        ([None], "extra", {}),
        (["1"], "missing", {}),
        (["2"], "different", {"name": ["n|2", None], "amount": ["0.5", "0.51"]}),
        (["3"], "different", {"name": ["n|3", "N|3"]}),
        (["4"], "repeated", {}),
        (["9999"], "extra", {}),
    ]
    assert (report["exit"], report["observed"]) == (1, 6)


def test_recent_rows_and_small_differences_are_tolerated(reconcile):
    report = reconcile(
        "UPDATE orders SET amount = amount + 0.01 WHERE id = 1",
        "UPDATE orders SET amount = 0, at = now() WHERE no = 2;"
        "INSERT INTO orders (no, at) VALUES (5000, now()), (5001, now() - interval '2 hours')",
        tolerance=0.01,
        time_column="at",
        ignore_newer_than="1h",
    )

    assert [each["key"] for each in report["differences"]] == [["5001"]]
    assert report["message"].endswith("Ignored 2 recent differences.")


def test_tables_that_differ_all_over_give_a_lower_bound_and_never_a_pass(reconcile, monkeypatch):
    monkeypatch.setattr(compare, "ROWS_AT_ONCE", 10)

    assert "at least" in reconcile("UPDATE orders SET amount = amount + 1")["message"]
    assert reconcile(tolerance=5)["result"] == "error"


def test_a_missing_column_fails(reconcile):
    report = reconcile("ALTER TABLE orders DROP paid")

    assert (report["exit"], report["message"]) == (1, "The column paid is missing.")

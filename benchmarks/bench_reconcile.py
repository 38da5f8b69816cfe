"""Reconciles a million rows with 10 planted differences, and shows that memory stays flat."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from tests.support.contracts import execute
from tests.support.postgres import running_postgres

ROWS = """
    DROP TABLE IF EXISTS orders;
    CREATE UNLOGGED TABLE orders AS
    SELECT g::bigint AS id, 'customer ' || g % 9973 AS customer,
        (g % 1e5 / 100)::numeric(10,2) AS amount,
        timestamptz '2025-01-01 00:00+00' + g * interval '1 second' AS created_at
    FROM generate_series(1, {rows}) g"""
PLANT = """
    DELETE FROM orders WHERE id IN (1, 54321, 99999);
    INSERT INTO orders (id) VALUES (-1), (-2);
    UPDATE orders SET amount = amount + 0.01 WHERE id IN (7, 70000);
    UPDATE orders SET customer = NULL WHERE id = 12345;
    UPDATE orders SET customer = customer || ' ' WHERE id = 23456;
    UPDATE orders SET created_at = created_at + interval '1 microsecond' WHERE id = 88888"""
PLANTED = {
    **dict.fromkeys([1, 54321, 99999], "missing"),
    **dict.fromkeys([-1, -2], "extra"),
    **dict.fromkeys([7, 70000, 12345, 23456, 88888], "different"),
}
SPEC = {
    "name": "orders",
    "source": "copy",
    "table": "orders",
    "origin": {"source": "app", "table": "orders"},
    "key": ["id"],
    "columns": ["customer", "amount", "created_at"],
}


def reconcile(config, label):
    command = [Path(sys.executable).with_name("downriver"), "reconcile", "--config", config]
    started = time.perf_counter()
    with subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE) as process:
        (report,) = json.load(process.stdout)["reconciliations"]
        megabytes = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
    seconds = time.perf_counter() - started
    print(f"{label:34}{seconds:6.1f} s{megabytes:6.0f} MB   {report['observed']:,} differences")
    return report


def main():
    with running_postgres(fsync="off") as cluster, tempfile.TemporaryDirectory() as folder:
        sources = {name: {"url": cluster.url(name)} for name in ("app", "copy")}
        config = Path(folder) / "downriver.yml"
        config.write_text(yaml.safe_dump({"sources": sources, "reconciliations": [SPEC]}))
        for name in sources:
            cluster.execute(f'CREATE DATABASE "{name}"')
        for rows in (250_000, 1_000_000):
            for name in sources:
                execute(cluster.url(name), ROWS.format(rows=rows))
            execute(cluster.url("copy"), PLANT)
            report = reconcile(config, f"{rows:,} rows, 10 planted")
            found = {int(each["key"][0]): each["mismatch"] for each in report["differences"]}
            assert (found, report["observed"]) == (PLANTED, 10), report
        execute(cluster.url("copy"), "UPDATE orders SET amount = amount + 1 WHERE id % 100 = 0")
        reconcile(config, "1,000,000 rows, 1% changed")
        print("The planted differences were found, and no others.")


if __name__ == "__main__":
    main()

"""Loads raw.* from landing.*, checks it and runs dbt. A second DAG then exports the revenue."""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

from airflow.providers.common.sql.operators.sql import (
    SQLColumnCheckOperator,
    SQLExecuteQueryOperator,
    SQLTableCheckOperator,
)
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Asset

WAREHOUSE = "postgres://{PGHOST}:{PGPORT}/{PGDATABASE}".format(**os.environ)
REVENUE = Asset(f"{WAREHOUSE}/analytics/daily_revenue")
THIS_TASK_RUN = "{{ macros.OpenLineageProviderPlugin.lineage_parent_id(task_instance) }}"
COMMON = {"conn_id": "warehouse", "retry_delay": timedelta(seconds=3)}

with DAG(
    "shop_daily",
    start_date=datetime(2026, 1, 1, tzinfo=UTC),
    schedule=None,
    tags=["shop"],
    default_args={"owner": "team-ingest", **COMMON},
):
    load_customers = SQLExecuteQueryOperator(
        task_id="load_customers",
        sql=[
            "truncate table raw.customers",
            "insert into raw.customers select *, now() from landing.customers",
        ],
    )
    load_orders = SQLExecuteQueryOperator(
        task_id="load_orders",
        retries=1,
        sql=[
            "select 1 / ({{ ti.try_number }} - 1)",  # a transient fault: only the first try fails
            "delete from raw.orders",
            "insert into raw.orders (id, customer_id, status, ordered_at, _loaded_at) "
            "select id, customer_id, status, ordered_at, now() from landing.orders",
        ],
    )
    load_payments = SQLExecuteQueryOperator(
        task_id="load_payments",
        owner="team-payments",
        retries=1,
        sql=[
            "delete from raw.payments",
            "insert into raw.payments (id, order_id, method, amount, _loaded_at) "
            "select id, order_id, method, amount, now() from landing.payments",
        ],
    )
    check_orders = SQLColumnCheckOperator(
        task_id="check_orders",
        table="raw.orders",
        column_mapping={
            "id": {"unique_check": {"equal_to": 0}},
            "customer_id": {"null_check": {"equal_to": 0}},
        },
    )
    check_payments = SQLTableCheckOperator(
        task_id="check_payments",
        table="raw.payments",
        checks={"enough_rows": {"check_statement": "count(*) >= 500"}},
    )
    dbt_build = BashOperator(
        task_id="dbt_build",
        bash_command="dbt-ol build",
        cwd=str(Path(__file__).parents[1] / "dbt"),
        append_env=True,
        env={
            "PATH": os.pathsep.join([f"{os.environ['DBT_VENV']}/bin", os.defpath]),
            "OPENLINEAGE_PARENT_ID": THIS_TASK_RUN,
        },
        outlets=[REVENUE],
    )
    load_orders >> check_orders
    load_payments >> check_payments
    [load_customers, check_orders, check_payments] >> dbt_build

with DAG(
    "finance_export",
    start_date=datetime(2026, 1, 1, tzinfo=UTC),
    schedule=[REVENUE],
    default_args={"owner": "team-finance, team-bi", **COMMON},
):
    SQLExecuteQueryOperator(
        task_id="export_revenue",
        sql=[
            "delete from reporting.revenue_export",
            "insert into reporting.revenue_export "
            "select order_date, revenue from analytics.daily_revenue",
        ],
    )

"""The shop's warehouse, and the jobs that build it."""

import random
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import psycopg

DATABASE = "shop"
NAMESPACE = "postgres://warehouse:5432"
DAYS_OF_HISTORY = 30
USUAL_ORDERS = 500
PARTIAL_ORDERS = 121


@dataclass(frozen=True)
class Model:
    name: str
    owner: str
    reads: str
    query: str
    every_days: int = 1


MODELS = (
    Model(
        "daily_revenue",
        "team-finance",
        "orders",
        "SELECT created_at::date AS day, sum(amount) AS revenue FROM orders GROUP BY 1",
    ),
    Model(
        "customer_value",
        "team-growth",
        "orders",
        "SELECT customer_id, sum(amount) AS lifetime_value FROM orders GROUP BY 1",
    ),
    Model(
        "churn_features",
        "team-ml",
        "orders",
        "SELECT customer_id, max(created_at) AS last_order_at FROM orders GROUP BY 1",
    ),
    Model(
        "fulfilment_queue",
        "team-operations",
        "orders",
        "SELECT id, created_at FROM orders WHERE status = 'paid'",
    ),
    Model(
        "weekly_executive_dashboard",
        "team-finance",
        "daily_revenue",
        "SELECT date_trunc('week', day) AS week, sum(revenue) AS revenue "
        "FROM daily_revenue GROUP BY 1",
        every_days=7,
    ),
)


class Shop:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection = connection
        self._random = random.Random(1)
        connection.execute("SET TIME ZONE 'UTC'")

    def open(self, yesterday: date) -> None:
        """Loads a month of ordinary days, up to yesterday, and builds every model."""
        self._connection.execute("""
            CREATE TABLE orders (
                id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
                customer_id integer NOT NULL,
                status text NOT NULL,
                amount numeric(10, 2) NOT NULL,
                created_at timestamptz NOT NULL)""")
        for days_ago in range(DAYS_OF_HISTORY, -1, -1):
            count = round(self._random.gauss(USUAL_ORDERS, 8))
            self.load_orders(yesterday - timedelta(days=days_ago), count)
        self.build_models()

    def load_orders(self, day: date, count: int) -> None:
        """Replaces one day's orders."""
        self._connection.execute("DELETE FROM orders WHERE created_at::date = %s", [day])
        self._connection.execute(
            """INSERT INTO orders (customer_id, status, amount, created_at)
               SELECT 1 + n * 7919 %% 2000, (ARRAY['paid', 'shipped', 'delivered'])[1 + n %% 3],
                      10 + n * 37 %% 90, %(day)s + (n - 0.5) / %(count)s * interval '1 day'
               FROM generate_series(1, %(count)s::integer) n""",
            {"day": day, "count": count},
        )
        self._connection.commit()

    def build_models(self) -> None:
        for model in MODELS:
            self._connection.execute(f"DROP TABLE IF EXISTS {model.name}")
            self._connection.execute(f"CREATE TABLE {model.name} AS {model.query}")
        self._connection.commit()


def dataset_name(table: str) -> str:
    return f"{DATABASE}.public.{table}"

"""Plays the demo: a healthy month, a partial load, and whatever Downriver makes of it."""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import psycopg
from rich.panel import Panel
from rich.text import Text

from downriver.alerts.message import compose
from downriver.cli.client import Client
from downriver.cli.demo import shop
from downriver.cli.demo.inbox import Inbox
from downriver.cli.demo.pipeline import Pipeline
from downriver.cli.output import console, plain
from downriver.cli.processes.everything import start_everything
from downriver.cli.processes.home import Home
from downriver.cli.processes.stack import Address
from downriver.cli.processes.supervisor import Supervisor
from downriver.config.load import load_config
from downriver.wording import count_of

_CONFIG_FILE = Path(__file__).with_name("downriver.yml")


def play(supervisor: Supervisor, home: Home, address: Address, inbox: Inbox) -> None:
    """Returns once the first alert is printed."""
    say = console().print
    say(f"Starting PostgreSQL, the server, a worker and the scheduler in {home.folder}")
    postgres = home.start_postgres(supervisor)
    shop_url = postgres.database(shop.DATABASE, afresh=True)
    now = datetime.now(UTC)
    yesterday = now.date() - timedelta(days=1)
    with psycopg.connect(shop_url) as connection:
        warehouse = shop.Shop(connection)
        warehouse.open(yesterday)
        variables = {"SHOP_URL": shop_url, "HOOK_URL": inbox.url, "HOOK_SECRET": inbox.secret}
        start_everything(
            supervisor,
            address,
            load_config(_CONFIG_FILE, {**os.environ, **variables}),
            config_file=_CONFIG_FILE,
            # Not the database that `up` uses, so that a demo in its home erases nothing.
            database_url=postgres.database("downriver_demo", afresh=True),
            broker_url=home.empty_broker(),
            variables={**variables, "DOWNRIVER_URL": address.url, "no_proxy": address.host},
        )
        api, pipeline = Client(address.url), Pipeline(address.url)
        pipeline.report_history(last_run=now - timedelta(hours=1))
        supervisor.wait_until(lambda: _is_idle(api), "the history to be judged")
        datasets = count_of(len(list(api.pages("/datasets"))), "dataset")
        incidents = count_of(len(list(api.pages("/incidents", state="open"))), "open incident")
        say(f"Sent a month of runs as {pipeline.events} events: {datasets}, {incidents}.")

        say(f"Now yesterday's orders are reloaded from a cut-off file: {shop.PARTIAL_ORDERS} rows.")
        warehouse.load_orders(yesterday, shop.PARTIAL_ORDERS)
        pipeline.report_load(datetime.now(UTC))
    say("The job reports success. Waiting for the owner's webhook...")
    supervisor.wait_until(lambda: not inbox.alerts.empty(), "the alert")
    print_alerts(inbox)


def print_alerts(inbox: Inbox) -> None:
    while not inbox.alerts.empty():
        console().print(_panel(inbox.alerts.get()), soft_wrap=False)


def _panel(alert: dict[str, Any]) -> Panel:
    data = alert["data"]
    message = compose(alert["type"], data["role"], data["incident"])
    paragraphs = [plain(f"{label}: ", "dim") + plain(text) for label, text in message.paragraphs]
    body = Text("\n\n").join([plain(message.title, "bold"), *paragraphs, plain(message.url)])
    title = plain(f"Alert to {data['team']}. {message.headline}")
    return Panel(body, title=title, title_align="left", border_style="red", padding=(1, 2))


def _is_idle(api: Client) -> bool:
    status = api.get("/status")
    return not status["backlog"] and not status["pending"]

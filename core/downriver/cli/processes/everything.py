"""All of Downriver on one machine, as `up` and `demo` run it."""

import os
from collections.abc import Mapping
from pathlib import Path

from downriver.cli.processes import stack
from downriver.cli.processes.stack import Address
from downriver.cli.processes.supervisor import Supervisor
from downriver.config.model import Config
from downriver.store.migrate import migrate


def start_everything(
    supervisor: Supervisor,
    address: Address,
    config: Config,
    *,
    config_file: Path | None,
    database_url: str,
    broker_url: str,
    variables: Mapping[str, str] | None = None,
) -> None:
    """Returns when the server answers."""
    with stack.store_at(database_url) as engine:
        migrate(engine)
        stack.apply_graph_rules(engine, config)
        stack.schedule_work(engine, config)
    environment = {
        **os.environ,
        "DOWNRIVER_URL": os.environ.get("DOWNRIVER_URL") or address.url,
        "DOWNRIVER_DATABASE_URL": database_url,
        "DOWNRIVER_BROKER_URL": broker_url,
        "DOWNRIVER_CONFIG": str(config_file.absolute()) if config_file else "",
        **(variables or {}),
    }
    stack.start_server(supervisor, address, environment)
    stack.start_worker(supervisor, environment)
    stack.start_scheduler(supervisor, environment)
    stack.wait_for_server(supervisor, address)

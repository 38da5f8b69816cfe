"""Runs a Celery worker: python -m downriver_workers.worker [QUEUE...]"""

import signal
import sys

from celery.platforms import EX_OK
from celery.worker import state

from downriver.config.load import load_config
from downriver.config.settings import Settings
from downriver.process import configure_logging
from downriver.store.database import open_engine
from downriver_workers.broker import celery_app
from downriver_workers.stages import ALERTS, PLANS, SCANS
from downriver_workers.tasks import register_tasks


def run(queues: list[str]) -> None:
    configure_logging()
    settings = Settings.from_environment()
    # One more than all stages may take, to turn away the messages that are not needed.
    threads = 1 + sum(plan.at_once for plan in PLANS.values() if plan.queue in queues)
    app = celery_app(settings.require_broker_url())
    engine = open_engine(settings.require_database_url(), pool_size=threads // 2 + 1)
    register_tasks(app, engine, load_config(settings.config_file))
    worker = app.WorkController(
        queues=queues,
        # The work waits on databases and channels, so threads do, in a fraction of the memory.
        pool_cls="threads",
        concurrency=threads,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop_after_running_tasks)
    worker.start()


def _stop_after_running_tasks(*_: object) -> None:
    state.should_stop = EX_OK


if __name__ == "__main__":
    run(sys.argv[1:] or [SCANS, ALERTS])

"""Wakes the workers whenever work is due: python -m downriver_workers.scheduler"""

import logging
import threading

from downriver.config.settings import Settings
from downriver.process import start_process
from downriver.store.database import open_engine
from downriver.wording import first_line
from downriver_workers.broker import celery_app, wake_workers

logger = logging.getLogger("downriver.scheduler")

_TICK_SECONDS = 1


def run(stopping: threading.Event) -> None:
    settings = Settings.from_environment()
    engine = open_engine(settings.require_database_url(), pool_size=1)
    app = celery_app(settings.require_broker_url())
    while not stopping.is_set():
        try:
            wake_workers(app, engine)
        except Exception as error:
            # The work stays due, so the next tick makes up for this one.
            logger.error("Could not wake the workers: %s", first_line(str(error)))
        stopping.wait(_TICK_SECONDS)


if __name__ == "__main__":
    run(start_process())

"""Runs the projector beside the HTTP workers: python -m downriver_server.projector"""

import logging
import threading

from sqlalchemy.exc import OperationalError

from downriver.config.settings import Settings
from downriver.ingest.projector import project_pending
from downriver.process import start_process
from downriver.store.database import open_engine
from downriver.wording import first_line

logger = logging.getLogger("downriver.projector")

# It polls, because NOTIFY would make every event's commit take one lock.
_IDLE_SECONDS = 0.1
_AFTER_ERROR_SECONDS = 2


def run(stopping: threading.Event) -> None:
    engine = open_engine(Settings.from_environment().require_database_url(), pool_size=1)
    while not stopping.is_set():
        try:
            if not project_pending(engine):
                stopping.wait(_IDLE_SECONDS)
        except OperationalError as error:
            logger.error("The database is unavailable: %s", first_line(str(error.orig)))
            stopping.wait(_AFTER_ERROR_SECONDS)


if __name__ == "__main__":
    run(start_process())

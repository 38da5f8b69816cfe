"""Runs the projector beside the HTTP workers: python -m downriver_server.projector"""

import gc
import logging
import threading

from sqlalchemy.exc import OperationalError

from downriver.config.settings import Settings
from downriver.ingest.projector import project_pending
from downriver.process import child_process
from downriver.store.database import open_engine
from downriver.store.pulses import Pulse, Role
from downriver.wording import first_line

logger = logging.getLogger("downriver.projector")

# It polls, because NOTIFY would make every event's commit take one lock.
_IDLE_SECONDS = 0.1
_AFTER_ERROR_SECONDS = 2
# A batch costs some thirty statements, so after a smaller one it lets events gather.
_WORTHWHILE_BATCH = 200


def run(stopping: threading.Event) -> None:
    engine = open_engine(Settings.from_environment().require_database_url(), pool_size=1)
    with Pulse(engine, Role.PROJECTOR) as pulse:
        while not stopping.is_set():
            try:
                pulse.beat()
                if project_pending(engine) < _WORTHWHILE_BATCH:
                    stopping.wait(_IDLE_SECONDS)
            except OperationalError as error:
                logger.error("The database is unavailable: %s", first_line(str(error.orig)))
                stopping.wait(_AFTER_ERROR_SECONDS)


if __name__ == "__main__":
    # A batch is many small objects that all die together. Searching them for cycles is wasted.
    gc.freeze()
    gc.set_threshold(200_000)
    with child_process() as stopping:
        run(stopping)

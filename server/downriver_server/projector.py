"""Runs the projector beside the HTTP workers: python -m downriver_server.projector"""

import logging
import threading

from sqlalchemy.exc import OperationalError

from downriver.config.settings import Settings
from downriver.ingest.projector import project_pending
from downriver.process import child_process, collect_rarely
from downriver.store.database import open_engine
from downriver.store.pulses import Pulse, Role
from downriver.wording import first_line

logger = logging.getLogger("downriver.projector")

# It polls, because NOTIFY would make every event's commit take one lock.
_PAUSE_SECONDS = 0.1
_IDLE_SECONDS = 0.3
_AFTER_ERROR_SECONDS = 2
# A batch costs some thirty statements, so after a smaller one it lets events gather.
_WORTHWHILE_BATCH = 200


def run(stopping: threading.Event) -> None:
    engine = open_engine(Settings.from_environment().require_database_url(), pool_size=1)
    taken = 0
    with Pulse(engine, Role.PROJECTOR) as pulse:
        while not stopping.is_set():
            try:
                pulse.beat()
                before, taken = taken, project_pending(engine)
                if taken < _WORTHWHILE_BATCH:
                    stopping.wait(_PAUSE_SECONDS if before or taken else _IDLE_SECONDS)
            except OperationalError as error:
                logger.error("The database is unavailable: %s", first_line(str(error.orig)))
                stopping.wait(_AFTER_ERROR_SECONDS)


if __name__ == "__main__":
    collect_rarely()
    with child_process() as stopping:
        run(stopping)

"""What each of Downriver's long-running processes does first."""

import logging
import signal
import threading


def configure_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("downriver").setLevel(logging.INFO)


def start_process() -> threading.Event:
    """Returns the event that Ctrl-C, SIGTERM or a closed terminal sets."""
    configure_logging()
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # `nohup` has asked to outlive the terminal.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: threading.Thread(target=stopping.set).start())
    return stopping

"""One log for each process, on standard error: lines for people, or JSON for a collector."""

import json
import logging
import os
import sys
import threading
from datetime import UTC, datetime
from pathlib import Path

from downriver.errors import DownriverError
from downriver.scrub import scrubbed
from downriver.wording import rfc3339

# For Granian, whose own handlers would write other lines to another stream.
NO_HANDLERS_OF_ITS_OWN: dict[str, object] = {"loggers": {}, "handlers": {}, "formatters": {}}

_FORMATS = ("text", "json")
_LEVELS = ("info", "debug", "warning", "error")


class _Text(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return scrubbed(super().format(record))


class _Json(logging.Formatter):
    def __init__(self, process: str) -> None:
        super().__init__()
        self._process = process

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": rfc3339(datetime.fromtimestamp(record.created, UTC)),
            "level": record.levelname.lower(),
            "process": self._process,
            "pid": record.process,
            "logger": record.name,
            "message": scrubbed(record.getMessage()),
        }
        if record.exc_info:
            entry["exception"] = scrubbed(self.formatException(record.exc_info))
        return json.dumps(entry)


def configure_logging(process: str | None = None) -> None:
    """Libraries, warnings and uncaught exceptions all go to the same log."""
    level = _choice("DOWNRIVER_LOG_LEVEL", _LEVELS).upper()
    handler = logging.StreamHandler()
    handler.setFormatter(_Json(process or _own_name()) if writes_json() else _Text())
    logging.basicConfig(handlers=[handler], level="ERROR" if level == "ERROR" else "WARNING")
    logging.getLogger("downriver").setLevel(level)
    logging.captureWarnings(True)
    crash = logging.getLogger("downriver").critical
    sys.excepthook = lambda *raised: crash("The process failed", exc_info=raised)
    threading.excepthook = lambda raised: crash("A thread failed", exc_info=raised.exc_value)


def writes_json() -> bool:
    return _choice("DOWNRIVER_LOG_FORMAT", _FORMATS) == "json"


def announce(message: str) -> None:
    """For whoever started the process: a plain line, unless all is to be JSON."""
    if writes_json():
        logging.getLogger("downriver").info("%s", message)
    else:
        print(message, flush=True)


def report_failure(message: str) -> None:
    """Why a command gave up. It may come before logging is set up, or be about its settings."""
    if os.environ.get("DOWNRIVER_LOG_FORMAT", "").strip().lower() == "json":
        record = logging.LogRecord("downriver", logging.ERROR, "", 0, message, None, None)
        print(_Json(_own_name()).format(record), file=sys.stderr)
    else:
        print(f"Error: {message}", file=sys.stderr)


def _choice(variable: str, choices: tuple[str, ...]) -> str:
    """The first is the default."""
    given = os.environ.get(variable, "").strip().lower() or choices[0]
    if given not in choices:
        raise DownriverError(f"{variable} must be one of {', '.join(choices)}, not {given!r}.")
    return given


def _own_name() -> str:
    """`worker`, `scheduler` or `projector` for `python -m`, and `downriver` for a command."""
    return Path(sys.argv[0]).stem

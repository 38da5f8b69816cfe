"""Checks an event's envelope and puts it into the form that the log keeps.

Facets are not checked here: an event with an odd facet is still worth its lineage.
"""

import json
import math
import re
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec

from downriver.errors import DownriverError

EVENT_TYPES = ("START", "RUNNING", "COMPLETE", "ABORT", "FAIL", "OTHER")

_ZONE_NAME = re.compile(r"\[[^\]]*\]$")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_AT_PATH = re.compile(r"(.*?)(?: - at `\$\.?(.*)`)?", re.DOTALL)
_MISSING = re.compile(r"Object missing required field `(.*)`")
_canonical = msgspec.json.Encoder(order="sorted")

_Name = Annotated[str, msgspec.Meta(min_length=1)]
_Facets = dict[str, Any] | None


class InvalidEventError(DownriverError):
    pass


class _Dataset(msgspec.Struct, rename="camel"):
    namespace: str
    name: str
    facets: _Facets = None
    input_facets: _Facets = None
    output_facets: _Facets = None


class _Job(msgspec.Struct):
    namespace: str
    name: _Name
    facets: _Facets = None


class _Run(msgspec.Struct, rename="camel"):
    run_id: _Name
    facets: _Facets = None


class _Envelope(msgspec.Struct, rename="camel"):
    event_time: str
    event_type: str | None = None
    producer: str | None = None
    run: _Run | None = None
    job: _Job | None = None
    dataset: _Dataset | None = None
    inputs: list[_Dataset] | None = None
    outputs: list[_Dataset] | None = None


def parse_json(body: bytes) -> Any:
    try:
        try:
            return msgspec.json.decode(body)
        except ValueError:
            # Python producers write NaN and lone surrogates, and editors a BOM.
            return _tidied(json.loads(body))
    except RecursionError:
        raise InvalidEventError("The JSON is nested too deeply.") from None
    except ValueError as error:
        raise InvalidEventError(f"Not valid JSON: {error}") from error


def canonical_event(event: Any) -> bytes:
    """The same bytes for the same event, however it was spaced and ordered."""
    try:
        envelope = msgspec.convert(event, _Envelope)
    except msgspec.ValidationError as error:
        raise InvalidEventError(_naming_the_field(str(error))) from error
    parse_time(envelope.event_time)
    if envelope.job is None and (envelope.run or envelope.dataset is None):
        raise InvalidEventError(f"job: missing{'' if envelope.run else ', and so is dataset'}")
    if envelope.run and envelope.event_type and envelope.event_type.upper() not in EVENT_TYPES:
        raise InvalidEventError(f"eventType: must be one of {', '.join(EVENT_TYPES)}")
    if envelope.run is None and envelope.job and str(event.get("schemaURL")).endswith("/RunEvent"):
        raise InvalidEventError("run: missing, although schemaURL says that this is a RunEvent")
    return _canonical.encode(event)


def parse_time(written: str) -> datetime:
    """RFC 3339 and what producers really send. A time without a zone is UTC."""
    try:
        at = datetime.fromisoformat(_ZONE_NAME.sub("", written).strip().upper())
    except ValueError:
        at = None
    if at is None or not 1900 <= at.year <= 9000:
        raise InvalidEventError(
            f"eventTime: {written[:80]!r} is not a time such as 2026-03-01T10:00:00Z"
        )
    return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)


def _naming_the_field(message: str) -> str:
    parts = _AT_PATH.fullmatch(message)
    cause, path = (parts[1], parts[2]) if parts else (message, None)
    if missing := _MISSING.fullmatch(cause):
        return f"{'.'.join(filter(None, [path, missing[1]]))}: missing"
    return f"{path or 'The event'}: {cause[0].lower()}{cause[1:].replace('`', '')}"


def _tidied(value: Any) -> Any:
    match value:
        case str():
            return _LONE_SURROGATE.sub("\ufffd", value)
        case float() if not math.isfinite(value):
            return None
        case list():
            return [_tidied(item) for item in value]
        case dict():
            return {_tidied(key): _tidied(item) for key, item in value.items()}
    return value

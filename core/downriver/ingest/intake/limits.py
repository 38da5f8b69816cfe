"""Size limits for incoming events. Each is far above what real producers were seen to send."""

from array import array
from itertools import accumulate

from stringzilla import count as occurrences

from downriver.errors import DownriverError

MIB = 2**20

# Bytes of JSON, before and after gzip. Spark sends events of 10 MB.
LARGEST_EVENT = 32 * MIB
LARGEST_BATCH = 64 * MIB
LARGEST_DBT_UPLOAD = 256 * MIB
# Once parsed, `[{},{},...]` takes twenty times its size, so a body may hold only one JSON value for
# this many bytes of its limit.
BYTES_FOR_EACH_VALUE = 16
DEEPEST_NESTING = 256
MOST_EVENTS_IN_A_BATCH = 10_000
MOST_DATASETS_IN_AN_EVENT = 10_000
# Every input of a run feeds every output, so their product is the number of edges.
MOST_INPUTS_TIMES_OUTPUTS = 100_000
MOST_COLUMNS_IN_AN_EVENT = 200_000

_NO_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},'))
# Maps an opening bracket to 1 and a closing one to -1, as signed bytes.
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")


class TooLargeError(DownriverError):
    """The input is over a size limit. The API answers 413."""


def require_at_most(count: int, limit: int, what: str, where: str = "The event") -> None:
    """Raises TooLargeError if `count` is over the limit. `what` and `where` go into the message."""
    if count > limit:
        raise TooLargeError(f"{where} has {count:,} {what}. The limit is {limit:,}.")


def check_values(json: bytes, largest: int, where: str = "The event") -> None:
    """Limits the bytes and the number of values of unparsed JSON, and so the memory to parse it."""
    require_at_most(len(json), largest, "bytes", where)
    most = largest // BYTES_FOR_EACH_VALUE
    if len(json) > most:
        structure = _structure(json)
        values = len(structure) - structure.count(b"]") - structure.count(b"}")
        require_at_most(values, most, "values", where)


def check_nesting(json: bytes, where: str = "The event") -> None:
    """Raises an error if unparsed JSON is nested too deeply."""
    if occurrences(json, b"{") + occurrences(json, b"[") > DEEPEST_NESTING:
        steps = array("b", _structure(json).translate(_STEPS, b","))
        if max(accumulate(steps), default=0) > DEEPEST_NESTING:
            raise DownriverError(
                f"{where} is nested too deeply. The limit is {DEEPEST_NESTING} levels."
            )


def _structure(json: bytes) -> bytes:
    """Returns the brackets and commas of JSON that are outside its strings."""
    if b"\\" in json:
        json = json.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = json.translate(None, _NO_STRUCTURE).replace(b'""', b"")
    outside, is_in_a_string = [], False
    # This works a piece at a time, because splitting makes an object of every string.
    for start in range(0, len(marks), MIB):
        parts = marks[start : start + MIB].split(b'"')
        outside.append(b"".join(parts[is_in_a_string::2]))
        is_in_a_string ^= len(parts) % 2 == 0
    return b"".join(outside)

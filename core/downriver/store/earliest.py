"""Finds the earliest of several times for each key."""

from collections.abc import Iterable
from datetime import datetime


def earliest_by_key(times: Iterable[tuple[str, datetime]]) -> dict[str, datetime]:
    earliest: dict[str, datetime] = {}
    for key, at in times:
        earliest[key] = min(at, earliest.get(key, at))
    return earliest

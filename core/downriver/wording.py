"""Small helpers for the sentences that people read in findings and alerts."""

from collections.abc import Sequence
from datetime import UTC, datetime


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], total: int | None = None) -> str:
    """'a, b and c', or 'a, b and 7 more' where `total` is larger than what is given."""
    unnamed = (total or 0) - len(items)
    parts = [*items, f"{unnamed:,} more"] if unnamed > 0 else list(items)
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def first_line(text: str, limit: int = 300) -> str:
    return shortened(text.strip().partition("\n")[0].strip(), limit)


def moment(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def rfc3339(at: datetime) -> str:
    return at.astimezone(UTC).isoformat().replace("+00:00", "Z")

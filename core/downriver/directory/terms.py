"""What a name is found by. PostgreSQL's own trigrams are an extension, which we do not require."""

import re
from collections.abc import Iterable
from zlib import crc32

from downriver.store.columns import storable
from downriver.store.ids import stable_id

COLUMN = "column"
# Fits in an index entry, whatever the characters.
INDEXED_LENGTH = 200

_PARTS = re.compile(r"[./:]")


def fold(text: str) -> str:
    return storable(text).casefold()


def leaf(folded: str) -> str:
    """`orders` of `shop.public.orders`."""
    return _PARTS.split(folded.rstrip("./:"))[-1]


def trigrams(entry_type: str, folded: Iterable[str]) -> list[int]:
    """Each type has numbers of its own, so a search of one type reads no entry of another."""
    seed = crc32(entry_type.encode())
    encoded = [text.encode() for text in folded]
    return sorted(
        {crc32(each[at : at + 3], seed) >> 1 for each in encoded for at in range(len(each) - 2)}
    )


def column_id(name: str) -> str:
    return stable_id(COLUMN, name)

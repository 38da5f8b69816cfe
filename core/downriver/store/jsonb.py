"""Encodes JSON in a form that PostgreSQL accepts."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec
from stringzilla import contains

# PostgreSQL refuses U+0000, so the visible "symbol for null" is stored in its place.
NUL_STAND_IN = "\u2400"

# An escaped backslash is consumed first, so that the plain text \\u0000 stays as it is.
_BACKSLASH_OR_NUL = re.compile(rb"\\\\|\\u0000")
_encoder = msgspec.json.Encoder(order="deterministic")


def without_nul(document: bytes) -> bytes:
    """Replaces each U+0000 in a JSON document with its stand-in, as `storable` does in a string."""
    if not contains(document, b"\\u0000"):
        return document
    return _BACKSLASH_OR_NUL.sub(lambda m: m[0] if len(m[0]) == 2 else rb"\u2400", document)


def encode(value: Any) -> bytes:
    """Encodes a value as JSON. Equal values give equal bytes, so the result can be hashed."""
    return without_nul(_encoder.encode(value))


def encode_joined(values: Iterable[Any], separator: str) -> str:
    """Encodes values like `encode`, with a separator between them."""
    return without_nul(separator.encode().join(map(_encoder.encode, values))).decode()

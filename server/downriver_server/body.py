"""Reads a request's JSON, plain or gzipped."""

import gzip
import io
import zlib
from typing import Any

from flask import request
from werkzeug.exceptions import RequestEntityTooLarge, UnsupportedMediaType

from downriver.errors import DownriverError
from downriver.ingest.envelope import parse_json

# Before and after gzip. Spark sends events of 10 MB, and a large manifest is ten times that.
LARGEST_BODY = 256 * 2**20

_GZIP = b"\x1f\x8b"


def json_body() -> Any:
    encoding = (request.content_encoding or "identity").lower()
    if encoding not in ("identity", "gzip", "x-gzip"):
        raise UnsupportedMediaType("Content-Encoding must be gzip, or absent.")
    body = request.get_data(cache=False)
    # Judged by the bytes, since proxies unpack bodies and leave the header.
    return parse_json(_unzipped(body) if body.startswith(_GZIP) else body)


def _unzipped(body: bytes) -> bytes:
    unzipped = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(body)) as stream:
            while chunk := stream.read(2**16):
                unzipped.write(chunk)
                if unzipped.tell() > LARGEST_BODY:
                    raise RequestEntityTooLarge(
                        f"The body is over {LARGEST_BODY:,} bytes unzipped."
                    )
    except (OSError, EOFError, zlib.error) as error:
        raise DownriverError(f"The body is not valid gzip: {error}") from error
    return unzipped.getvalue()

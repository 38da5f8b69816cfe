"""The headers by which a browser protects its user. Every response has them."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from downriver_server.access.policy import PREFIX

_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)
_FOR_DATA = [
    ("Content-Security-Policy", _POLICY),
    ("X-Content-Type-Options", "nosniff"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
]
_FOR_API = [*_FOR_DATA, ("Cache-Control", "no-store")]
_FOR_PAGES = [
    *_FOR_DATA,
    ("X-Frame-Options", "DENY"),
    ("Referrer-Policy", "same-origin"),
    ("Cross-Origin-Opener-Policy", "same-origin"),
]


def with_security_headers(inner: WSGIApplication) -> WSGIApplication:
    def call(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        added = _FOR_API if environ["PATH_INFO"].startswith(PREFIX) else _FOR_PAGES
        return inner(environ, lambda status, own, *rest: start_response(status, own + added, *rest))

    return call

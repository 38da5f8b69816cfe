"""A local dead man's switch."""

import threading
from contextlib import contextmanager
from types import SimpleNamespace

from werkzeug import Request, Response
from werkzeug.serving import make_server


@contextmanager
def running_switch():
    """Has its `url`, the `requests` that came as (method, path), and the `status` to answer."""
    switch = SimpleNamespace(requests=[], status=200)

    @Request.application
    def application(request):
        switch.requests.append((request.method, request.path))
        return Response(status=switch.status)

    server = make_server("127.0.0.1", 0, application)
    switch.url = f"http://127.0.0.1:{server.port}/ping/5bf66975-d4c7"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield switch
    finally:
        server.shutdown()
        server.server_close()

"""A local stand-in for a webhook's owner and for Slack, holding each to its documented rules."""

import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks.webhooks import Webhook, WebhookVerificationError

SECRET = "whsec_" + "dGVzdC1zZWNyZXQtb2YtMjQtYnl0ZXMh"


@dataclass
class Request:
    channel: str
    headers: dict
    body: dict
    status: int


class Receiver:
    """Paths are /webhook/NAME and /slack/NAME. `answers[NAME]` queues (status, headers) to give."""

    def __init__(self):
        self.requests = []
        self.answers = {}
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                status, headers = receiver._take(self.path, dict(self.headers), body)
                self.send_response(status)
                for name, value in {**headers, "Content-Length": "0"}.items():
                    self.send_header(name, value)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def channel(self, name, kind="webhook"):
        """Its entry for downriver.yml."""
        url = f"http://127.0.0.1:{self._server.server_port}/{kind}/{name}"
        return {"type": kind, "url": url} | ({"secret": SECRET} if kind == "webhook" else {})

    def received(self, name=None):
        """The bodies that a channel, or any, accepted."""
        return [r.body for r in self.requests if r.status == 200 and name in (None, r.channel)]

    def _take(self, path, headers, body):
        _, kind, name = path.split("/")
        is_valid = _is_signed(body, headers) if kind == "webhook" else _fits_slack(json.loads(body))
        queued = self.answers.get(name)
        status, answer = queued.pop(0) if queued else (200 if is_valid else 400, {})
        self.requests.append(Request(name, headers, json.loads(body), status))
        return status, answer


def _is_signed(body, headers):
    try:
        Webhook(SECRET).verify(body, headers)
    except WebhookVerificationError:
        return False
    return True


def _fits_slack(payload):
    limits = {"header": 150, "section": 3000}
    texts = [
        (b["text"]["text"], limits[b["type"]]) for b in payload["blocks"] if b["type"] in limits
    ]
    return (
        len(payload["blocks"]) <= 50
        and all(len(block.get("elements", ())) <= 10 for block in payload["blocks"])
        and all(0 < len(text) <= limit for text, limit in [*texts, (payload["text"], 40_000)])
        and not any(re.search(r"&(?!amp;|lt;|gt;)", text) for text, _ in texts)
    )

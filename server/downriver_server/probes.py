"""The routes that an orchestrator and a monitoring system ask."""

from flask import Flask, Response, jsonify

from downriver_server.context import reading


def register_probes(app: Flask) -> None:
    app.add_url_rule("/healthz", "healthz", _alive)
    app.add_url_rule("/readyz", "readyz", _ready)


def _alive() -> Response:
    return jsonify(status="ok")


def _ready() -> Response:
    with reading():
        return jsonify(status="ok")

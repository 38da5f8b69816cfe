"""What a browser gets outside the API."""

from flask import Flask, Response, jsonify

from downriver import __version__


def register_ui(app: Flask) -> None:
    app.add_url_rule("/", "ui", _index)


def _index() -> Response:
    return jsonify(name="Downriver", version=__version__, openapi="/api/v1/openapi.json")

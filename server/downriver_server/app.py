"""Builds the Flask application."""

import pkgutil
import re
from collections.abc import Iterable
from importlib import import_module
from typing import Any
from wsgiref.types import WSGIApplication

import msgspec
from apispec.ext.marshmallow import MarshmallowPlugin, resolver
from flask import Flask
from flask.json.provider import DefaultJSONProvider
from flask_smorest import Api

from downriver import __version__
from downriver.access.token_cache import TokenCache
from downriver.config.settings import Settings
from downriver.ingest.intake.limits import LARGEST_DBT_UPLOAD
from downriver.logs import configure_logging
from downriver.process import tune_gc
from downriver_server import resources
from downriver_server.access.guard import register_guard
from downriver_server.access.headers import with_security_headers
from downriver_server.access.openapi import SecurityPlugin
from downriver_server.access.policy import PREFIX
from downriver_server.context import Context
from downriver_server.marquez_schemas import NamesConverter
from downriver_server.probes import register_probes
from downriver_server.problems import ProblemSchema, register_problems
from downriver_server.resources.catalog.marquez import register_marquez
from downriver_server.ui import register_ui


class _Json(DefaultJSONProvider):
    """Encodes answers with msgspec, which is quicker than Flask's encoder and takes structs."""

    def dumps(self, obj: Any, **kwargs: Any) -> str:
        return msgspec.json.encode(obj).decode()


class _Api(Api):  # type: ignore[misc]
    """flask-smorest's API, with a problem document as the documented form of an error."""

    ERROR_SCHEMA = ProblemSchema


# Generated clients name their classes after the OpenAPI schemas, so a published name stays.
_PUBLISHED_NAMES = {
    "AffectedDataset": "HarmedDataset",
    "IncidentSummary": "IncidentLine",
    "IncidentSummaryPage": "IncidentLinePage",
    "SlaOverview": "TroubledSlas",
}


def _published_name(schema: Any) -> str:
    name: str = resolver(schema)
    return _PUBLISHED_NAMES.get(name, name)


def create_app(context: Context) -> Flask:
    """Returns the application, with its guard, every module of `resources`, and the UI."""
    app = Flask(__name__, static_folder=None)
    app.json = _Json(app)
    app.extensions["downriver"] = context
    app.config.update(
        API_TITLE="Downriver",
        API_VERSION=__version__,
        OPENAPI_VERSION="3.1.0",
        OPENAPI_URL_PREFIX=PREFIX,
        OPENAPI_JSON_PATH="openapi.json",
        MAX_CONTENT_LENGTH=LARGEST_DBT_UPLOAD,
    )
    # OpenLineage's clients lose an event that is redirected.
    app.url_map.strict_slashes = False
    app.url_map.converters["names"] = NamesConverter
    app.wsgi_app = _with_tolerant_requests(with_security_headers(app.wsgi_app))  # type: ignore[method-assign, assignment]
    register_guard(app, TokenCache(context.engine))

    plugins = {
        "marshmallow_plugin": MarshmallowPlugin(schema_name_resolver=_published_name),
        "extra_plugins": [SecurityPlugin()],
    }
    api = _Api(app, spec_kwargs=plugins)
    for module in pkgutil.walk_packages(resources.__path__, f"{resources.__name__}."):
        if not module.ispkg:
            api.register_blueprint(import_module(module.name).blueprint, url_prefix=PREFIX)
    register_marquez(app)
    register_problems(app)
    register_probes(app)
    register_ui(app)
    return app


def from_environment() -> Flask:
    """Returns the application for Granian, configured by the environment variables."""
    configure_logging("server")
    context = Context(Settings.from_environment().require_database_url())
    context.live.follow()
    app = create_app(context)
    tune_gc()
    return app


def _with_tolerant_requests(inner: WSGIApplication) -> WSGIApplication:
    """Wraps an application so that it takes doubled slashes and chunked bodies."""

    def call(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if "//" in environ["PATH_INFO"]:  # a base URL that ends in a slash
            route, names = _split_before_names(environ["PATH_INFO"])
            environ["PATH_INFO"] = re.sub("/+", "/", route) + names
        # Granian ends the stream itself, so a chunked body can be read to its end.
        environ["wsgi.input_terminated"] = True
        return inner(environ, start_response)

    return call


def _split_before_names(path: str) -> tuple[str, str]:
    """Cuts a path where the names begin in Marquez's routes. Their doubled slashes must stay."""
    start = re.match("/+(marquez/+)?api/+v1/+(namespaces|sources|events)/", path)
    return (path[: start.end()], path[start.end() :]) if start else (path, "")

"""Calls a running Downriver, for the commands that need one."""

import gzip
from collections.abc import Iterator
from typing import Any, Self

import msgspec
import requests

from downriver.config.settings import Settings
from downriver.errors import DownriverError

_CONNECT_SECONDS = 10


class Client:
    def __init__(self, url: str, token: str | None = None) -> None:
        self.url = url
        self._session = requests.Session()
        if token:
            self._session.headers["Authorization"] = f"Bearer {token}"

    @classmethod
    def from_environment(cls) -> Self:
        settings = Settings.from_environment()
        return cls(settings.url, settings.token)

    def get(self, path: str, **params: Any) -> Any:
        """`path` follows /api/v1. Parameters that are None are left out."""
        return self.request("GET", path, params=params)

    def post(self, path: str, json: Any = None) -> Any:
        return self.request("POST", path, json=json)

    def post_gzipped(self, path: str, body: Any) -> Any:
        headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
        packed = gzip.compress(msgspec.json.encode(body), compresslevel=1)
        return self.request("POST", path, data=packed, headers=headers)

    def pages(self, path: str, **params: Any) -> Iterator[Any]:
        """Every item of a list."""
        cursor = None
        while True:
            page = self.get(path, **{"limit": 1000, **params, "cursor": cursor})
            yield from page["items"]
            if not (cursor := page["next"]):
                return

    def request(self, method: str, path: str, **options: Any) -> Any:
        """Returns the answer's JSON or text, and raises its problem as a DownriverError."""
        url = f"{self.url}/api/v1/{path.removeprefix('/api/v1').lstrip('/')}"
        try:
            response = self._session.request(
                method, url, timeout=(_CONNECT_SECONDS, None), **options
            )
        except requests.RequestException as error:
            raise DownriverError(
                f"No Downriver answers at {self.url}. Start one with `downriver up`, or set "
                "DOWNRIVER_URL."
            ) from error
        content_type = response.headers.get("Content-Type", "")
        if "problem+json" in content_type:
            raise DownriverError(response.json()["detail"])
        if not response.ok or ("html" in content_type and response.content):
            raise DownriverError(
                f"{self.url} answered {response.status_code}, and not as Downriver does."
            )
        return response.json() if "json" in content_type and response.content else response.text

"""Tries hard inputs with little memory and processor time: python -m tests.support.capped KIND"""

import gzip
import io
import json
import resource
import sys
from contextlib import closing
from pathlib import Path

import psutil

from downriver.errors import DownriverError
from tests.support.hard_inputs import SQL_BOMBS, YAML_BOMBS

MIB = 2**20


def cap(mebibytes):
    """Beyond what is mapped already. The time only tells minutes from years."""
    most = psutil.Process().memory_info().vms + mebibytes * MIB
    resource.setrlimit(resource.RLIMIT_AS, (most, most))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def refusal(read, *arguments):
    try:
        read(*arguments)
    except DownriverError as error:
        return str(error)
    return "It was read."


def yaml(folder):
    from downriver.config.yaml_file import read_yaml

    cap(64)
    path = Path(folder) / "bomb.yml"
    for name, (text, _) in YAML_BOMBS.items():
        path.write_text(text)
        yield name, refusal(read_yaml, path)


def sql():
    from downriver.lineage.sql.script import read_script

    cap(256)
    for name, arguments in (SQL_BOMBS | {"length": ("select 1" + " " * 10**6, None)}).items():
        yield name, refusal(read_script, *arguments)


def bodies(database_url):
    from tests.support.events import dataset, run_event
    from tests.support.platform import Platform

    def event(**options):
        return json.dumps(run_event("job", **options))

    def status(route, body, **options):
        options["input_stream" if "environ_overrides" in options else "data"] = body
        path = f"/api/v1/{route}"
        return platform.http.post(path, content_type="application/json", **options).status_code

    four_gigabytes = gzip.compress(b" " * MIB) * 4096
    wide = dataset("t") | {"facets": {"schema": {"fields": [{"name": "a"}] * 200_001}}}
    chunked = {"environ_overrides": {"HTTP_TRANSFER_ENCODING": "chunked"}}
    with closing(Platform(database_url)) as platform:
        status("lineage", event())  # starts the threads, whose stacks count
        cap(384)
        yield "gzip", status("lineage", four_gigabytes)
        yield "gzip in a batch", status("lineage/batch", four_gigabytes)
        yield "empty objects", status("lineage", b"[" + b"{}," * (10 * MIB) + b"{}]")
        yield "nesting", status("lineage", "[" * MIB)
        yield "batch length", status("lineage/batch", json.dumps([{}] * 10_001))
        yield "datasets", status("lineage", event(inputs=["t"] * 10_001))
        yield "columns", status("lineage", event(outputs=[wide]))
        yield "another route's size", status("silences", " " * (MIB + 1))
        stream = io.BytesIO(b" " * 2 * MIB)
        yield "another route's size, in chunks", status("silences", stream, **chunked)
        yield "another route's nesting", status("silences", "[" * 100_000)
        yield "an event after all that", status("lineage", event(outputs=["t"]))


if __name__ == "__main__":
    attempts = {each.__name__: each for each in (yaml, sql, bodies)}[sys.argv[1]]
    print(json.dumps(dict(attempts(*sys.argv[2:]))))

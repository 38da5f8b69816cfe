"""Finds the real programs and the public files that tests run against."""

import os
import shutil
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"


def unavailable(reason):
    if os.environ.get("DOWNRIVER_TEST_REQUIRE_PROGRAMS"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin", str(ROOT / ".tools/conda/bin")])
    return shutil.which(name, path=path) or unavailable(
        f"{name} is not installed, and could not be had from Debian or conda-forge"
    )


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    on_a_mac = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
    return next(filter(None, map(shutil.which, [*names, on_a_mac])), None)


def corpus_folder():
    return Path(os.environ.get("DOWNRIVER_CORPUS", ROOT.parent / "shared" / "data"))


def corpus(name):
    """A folder of other people's data, which stays outside the project."""
    folder = corpus_folder() / name
    if not folder.exists():
        pytest.skip(f"{folder} is absent; DOWNRIVER_CORPUS names the folder of public test files")
    return folder


def eventually(condition, what="the condition", seconds=90):
    """Polls until `condition` returns something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result

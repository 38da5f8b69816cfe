"""Other tools, each installed once into an environment of its own under .tools."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from tests.support.programs import ROOT

PACKAGES = {
    "datacontract": ["datacontract-cli[postgres]==1.2.8"],
    "soda": ["soda-core-postgres==3.5.6", "setuptools"],
    "rentgen": ["data-rentgen[consumer,postgres,server]==0.7.2"],
}


def installed(name, python=lambda: sys.executable):
    """The folder of its programs."""
    home = Path(os.environ.get("DOWNRIVER_BENCH_PEERS", ROOT / ".tools" / "peers")) / name
    if not (home / "installed").exists():
        subprocess.run([python(), "-m", "venv", home], check=True)
        subprocess.run([home / "bin" / "pip", "install", "--quiet", *PACKAGES[name]], check=True)
        (home / "installed").touch()
    return home / "bin"


@contextmanager
def data_rentgen(cluster, batch_size):
    """Yields a function that stores events and returns the seconds that took, and the database."""
    python = installed("rentgen", _python_3_12) / "python"
    with cluster.database() as database, tempfile.TemporaryDirectory() as folder:
        url = cluster.url(database).replace("postgresql:", "postgresql+asyncpg:")
        options = {"env": os.environ | {"DATA_RENTGEN__DATABASE__URL": url}, "cwd": folder}
        since = (datetime.now(UTC) - timedelta(days=90)).date().isoformat()
        for module, *arguments in (
            ("data_rentgen.db.migrations", "upgrade", "head"),
            ("data_rentgen.db.scripts.create_partitions", "--start", since),
        ):
            command = [python, "-m", module, *arguments]
            done = subprocess.run(command, capture_output=True, text=True, **options)
            assert done.returncode == 0, done.stderr
        # -P keeps this folder's platform.py from hiding the standard library's.
        command = [python, "-P", Path(__file__).with_name("rentgen_driver.py"), str(batch_size)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **pipes, **options) as driver:

            def store(events):
                path = Path(folder) / "events.jsonl"
                path.write_bytes(msgspec.json.Encoder().encode_lines(events))
                print(path, file=driver.stdin, flush=True)
                return float(driver.stdout.readline())

            yield store, database


def _python_3_12():
    candidates = [sys.executable, shutil.which("python3.12"), shutil.which("python3.13")]
    candidates += sorted(Path.home().glob(".pyenv/versions/3.1[23].*/bin/python"))
    is_new_enough = "import sys; sys.exit(sys.version_info < (3, 12))"
    for python in filter(None, candidates):
        if subprocess.run([python, "-c", is_new_enough], capture_output=True).returncode == 0:
            return python
    raise SystemExit("Data.Rentgen needs Python 3.12 or later. Put python3.12 on PATH.")

"""`contract test` beside datacontract-cli, Soda and the hand-written query."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import medians
from benchmarks.peers import installed
from tests.support.contracts import credentials, execute
from tests.support.postgres import running_postgres
from tests.support.programs import DATA

BENCH = DATA / "contracts" / "bench"
SODA_CONFIGURATION = """
data_source warehouse:
  type: postgres
  host: {DATACONTRACT_POSTGRES_HOST}
  port: {DATACONTRACT_POSTGRES_PORT}
  username: ${{DATACONTRACT_POSTGRES_USERNAME}}
  password: ${{DATACONTRACT_POSTGRES_PASSWORD}}
  database: warehouse
  schema: bench
"""
# Rows, and rounds. The small table comes first, and its first round compiles the bytecode.
SIZES = {5_000: 9, 3_000_000: 5}


def peer(name):
    return installed(name) / name


def contenders(url, folder):
    """Each is a function that fails unless all checks pass."""
    variables = credentials(url)
    # Soda keeps its own settings, telemetry among them, in the home folder.
    (folder / ".soda").mkdir(exist_ok=True)
    (folder / ".soda" / "config.yml").write_text("send_anonymous_usage_stats: false\n")
    env = os.environ | variables | {"HOME": str(folder), "DO_NOT_TRACK": "1"}
    # All run from compiled bytecode, as they do once pip has installed them.
    env |= {"PYTHONPYCACHEPREFIX": str(folder / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}
    configuration = folder / "configuration.yml"
    configuration.write_text(SODA_CONFIGURATION.format(**variables))
    odcs = folder / "contract.odcs.yaml"
    port = variables["DATACONTRACT_POSTGRES_PORT"]
    odcs.write_text((BENCH / odcs.name).read_text().replace("5432", port))
    soda = ["-c", configuration, BENCH / "checks.yml"]
    ours = [Path(sys.executable).with_name("downriver"), "contract", "test"]

    def command(*arguments):
        def run():
            ran = subprocess.run(arguments, env=env, cwd=folder, capture_output=True, text=True)
            assert ran.returncode == 0, ran.stdout + ran.stderr

        return run

    return {
        "downriver, ODCS": command(*ours, odcs),
        "downriver, SodaCL": command(*ours, *soda),
        "datacontract-cli": command(peer("datacontract"), "test", odcs),
        "soda": command(peer("soda"), "scan", "-d", "warehouse", *soda),
        "hand-written query": lambda: execute(url, (BENCH / "single_pass.sql").read_text()),
    }


def main():
    with running_postgres(fsync="off") as cluster, tempfile.TemporaryDirectory() as folder:
        cluster.execute("CREATE DATABASE warehouse")
        url = cluster.url("warehouse")
        runners = contenders(url, Path(folder))
        for rows, rounds in SIZES.items():
            setup = (BENCH / "setup.sql").read_text().replace("3000000", str(rows))
            for statement in filter(str.strip, setup.split(";")):
                execute(url, statement)
            found = medians(runners, rounds)
            ours = max(found["downriver, ODCS"], found["downriver, SodaCL"])
            print(f"\n{rows:,} rows, median of {rounds}")
            for name, seconds in found.items():
                ratio = "" if name.startswith("downriver") else f"   ours / it {ours / seconds:.2f}"
                print(f"  {name:20}{seconds:7.2f} s{ratio}")


if __name__ == "__main__":
    main()

import json
import os
import subprocess
import sys
from collections import Counter

from tests.support.contracts import CASES, credentials, entries, execute


def contract_test(case, url, *options):
    execute(url, (CASES / case / "setup.sql").read_text())
    contract = CASES / case / "contract.odcs.yaml"
    return subprocess.run(
        [sys.executable, "-m", "downriver.cli", "contract", "test", contract, *options],
        env=os.environ | credentials(url),
        capture_output=True,
        text=True,
    )


def test_the_healthy_orders_pass_19_checks(warehouse_url):
    ran = contract_test("odcs_orders_healthy", warehouse_url, "--json")

    report = json.loads(ran.stdout)
    assert (ran.returncode, report["result"]) == (0, "passed")
    assert Counter(check["result"] for check in report["checks"]) == {"passed": 19, "skipped": 2}


def test_the_broken_orders_fail_five_checks(warehouse_url):
    ran = contract_test("odcs_orders_broken", warehouse_url, "--json")

    failed = [check for check in json.loads(ran.stdout)["checks"] if check["result"] == "failed"]
    expected = json.loads((CASES / "odcs_orders_broken" / "expected.json").read_text())
    assert ran.returncode == 1
    assert len(failed) == 5
    assert entries(failed) == entries(expected["failing"])


def test_a_person_is_told_what_broke(warehouse_url):
    ran = contract_test("odcs_orders_broken", warehouse_url)

    assert ran.returncode == 1
    assert "Its type is text, not numeric." in ran.stdout
    assert "The column status is missing." in ran.stdout
    assert ran.stdout.endswith("14 passed, 5 failed, 2 skipped\n")

from tests.support.contracts import Report, downriver, execute
from tests.support.programs import ROOT

EXAMPLES = ROOT / "examples" / "contracts"


def test_the_examples_lint_and_pass(warehouse_url):
    execute(warehouse_url, (EXAMPLES / "setup.sql").read_text())
    files, env = sorted(EXAMPLES.glob("orders.*")), {"DOWNRIVER_SOURCE_URL": warehouse_url}

    report = Report(downriver("contract", "test", *files, "--schema", "shop", "--json", env=env))

    assert {check["result"] for check in report.checks} == {"passed"}
    assert len({check["file"] for check in report.checks}) == 3
    assert downriver("contract", "lint", "--strict", *files).exit_code == 0
    assert downriver("reconcile", "--config", EXAMPLES / "downriver.yml", env=env).exit_code == 0

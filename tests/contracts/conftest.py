import pytest

from tests.support.contracts import Report, downriver, execute, write


@pytest.fixture
def run(warehouse_url, tmp_path):
    """Sets the warehouse up with SQL, and runs a file of rules on it."""

    def run(setup, rules, *options, name="rules.yml"):
        if setup:
            execute(warehouse_url, setup)
        path = write(tmp_path / name, rules)
        return Report(
            downriver("contract", "test", path, "--url", warehouse_url, "--json", *options)
        )

    return run

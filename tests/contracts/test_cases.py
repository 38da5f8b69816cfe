import json
import re

import pytest

from tests.support.contracts import CASES, Report, credentials, downriver, entries, execute


def upper_case_types(text):
    return re.sub(r"(?<=icalType: )[^,}\n]+|(?<=amount: )numeric", lambda m: m[0].upper(), text)


SAVED = {
    "as_given": lambda text: text.encode(),
    "crlf_bom_and_upper_case": lambda text: (
        upper_case_types(text).replace("\n", "\r\n").encode("utf-8-sig")
    ),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("case", sorted(path.name for path in CASES.iterdir()))
def test_a_case_gives_its_expected_result(case, saved, warehouse_url, tmp_path):
    execute(warehouse_url, (CASES / case / "setup.sql").read_text())
    env = credentials(warehouse_url)
    host, port = env["DATACONTRACT_POSTGRES_HOST"], env["DATACONTRACT_POSTGRES_PORT"]
    folder = tmp_path / "données"
    folder.mkdir()
    for path in (CASES / case).glob("*.y*ml"):
        text = path.read_text()
        if path.name == "configuration.yml":
            text = text.replace("127.0.0.1", host).replace("5432", port)
        (folder / path.name).write_bytes(SAVED[saved](text))
    arguments = [folder / "contract.odcs.yaml"]
    if case.startswith("soda"):
        arguments = [folder / "checks.yml", "-c", folder / "configuration.yml"]
        env = {
            "POSTGRES_USER": env["DATACONTRACT_POSTGRES_USERNAME"],
            "POSTGRES_PASSWORD": env["DATACONTRACT_POSTGRES_PASSWORD"],
        }

    report = Report(downriver("contract", "test", *arguments, "--json", env=env))

    expected = json.loads((CASES / case / "expected.json").read_text())
    assert report.messages("error") + report.document["errors"] == []
    assert report.having("failed") == entries(expected["failing"])
    assert report.having("warning") == entries(expected.get("warning", []))
    assert report.exit == expected["exit"]

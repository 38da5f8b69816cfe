"""Runs rules against a real warehouse, as a user of the command line does."""

import json
import textwrap

import psycopg
from click.testing import CliRunner

from downriver.cli.main import main
from tests.support.programs import DATA

CASES = DATA / "contracts" / "cases"
HEAD = "apiVersion: v3.1.0\nkind: DataContract\nid: test\nversion: 1.0.0\nstatus: active\n"


def execute(url, sql):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


def credentials(url):
    """The variables that datacontract-cli reads."""
    parts = psycopg.conninfo.conninfo_to_dict(url)
    names = {"USERNAME": "user", "PASSWORD": "password", "HOST": "host", "PORT": "port"}
    return {f"DATACONTRACT_POSTGRES_{name}": parts.get(key, "") for name, key in names.items()}


def downriver(*arguments, env=None):
    return CliRunner().invoke(main, list(map(str, arguments)), env=env, catch_exceptions=False)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    return path


def odcs(body):
    return HEAD + textwrap.dedent(body)


class Report:
    def __init__(self, ran):
        self.exit = ran.exit_code
        self.document = json.loads(ran.stdout)
        self.checks = self.document["checks"]

    def having(self, result):
        """(column, kind, observed) of each check with this result, in a fixed order."""
        chosen = [each for each in self.checks if each["result"] == result]
        return entries(chosen)

    def messages(self, result):
        return [each["message"] for each in self.checks if each["result"] == result]


def entries(checks):
    found = [(each["column"], each["kind"], each["observed"]) for each in checks]
    return sorted(found, key=lambda each: (each[0] or "", each[1], str(each[2])))

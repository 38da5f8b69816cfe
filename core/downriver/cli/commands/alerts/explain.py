"""`downriver alerts explain`."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import click

from downriver.cli.client import Client
from downriver.cli.output import console, plain, print_json
from downriver.wording import listed

_ROLES = {"cause": "must act", "affected": "affected"}


@click.command()
@click.argument("name")
@click.option("--namespace", help="Needed where the name is in several.")
@click.option("--job", "is_job", is_flag=True, help="NAME is a job, although a dataset has it too.")
@click.option("--severity", help="Default: what a failure there would get.")
@click.option("--kind", help="Of the root cause. Default: check_failed, or run_failed for a job.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def explain(as_json: bool, **query: Any) -> None:
    """Say who would be told, and why, if the dataset or job NAME broke now."""
    answer = Client.from_environment().get("/alerts/explain", **query)
    if as_json:
        print_json(answer)
        return
    for line in _lines(answer):
        console().print(plain(line))


def _lines(answer: dict[str, Any]) -> Iterator[str]:
    name = (answer["job"] or answer["dataset"])["name"]
    yield f"If {name} were the cause of a {answer['severity']} incident ({answer['kind']}):"
    for to in answer["recipients"]:
        yield f"\n{to['channel']}: {to['team'] or 'no team'}, {_ROLES[to['role']]}"
        yield f"  {to['reason']}"
        if to["hidden_by"]:
            yield f"  Held back for now: {to['hidden_by']}."
        if to["remind_every"]:
            yield f"  Reminded every {_period(to['remind_every'])} until somebody acknowledges."
        for step in to["escalation"]:
            yield f"  Escalates to {listed(step['channels'])} after {_period(step['after'])}."
    if not any(to["role"] == "cause" for to in answer["recipients"]):
        yield f"\nNobody would be called to act. {answer['owners_reason']}"
        yield "A team's `channels`, `alerts.rules` or `alerts.fallback` decide that."
    if answer["untold"]:
        yield f"\nNo channel would reach {listed(answer['untold'])}."


def _period(seconds: float) -> str:
    for unit, length in (("h", timedelta(hours=1)), ("m", timedelta(minutes=1))):
        if seconds and seconds % length.total_seconds() == 0:
            return f"{seconds / length.total_seconds():g}{unit}"
    return f"{seconds:g}s"

import json
from datetime import UTC, datetime
from functools import partial

import pytest

from tests.support.commands import commands
from tests.support.events import dataset, run_event
from tests.support.mailbox import running_mailbox


@pytest.fixture
def alerts(platform):
    with commands(platform) as downriver:
        yield partial(downriver, "alerts")


def test_explain_says_who_would_be_told_and_why(alerts, platform, shop):
    shop(team={"remind_every": "4h", "escalation": [{"after": "15m", "channels": "fallback"}]})
    platform.send(run_event("model", inputs=["orders"], outputs=[dataset("m", owner="[bold]ml")]))
    alerts("silence", "add", "--team", "finance", "-m", "offsite")
    output = alerts("explain", "orders")
    for words in (
        "If orders were the cause of a high incident (check_failed):",
        "ingest: ingest, must act\n  They own orders: they own the job that writes it.",
        "Reminded every 4h",
        "Escalates to fallback after 15m.",
        "finance: finance, affected",
        "Held back for now: Silence 1 (offsite) until",
        "No channel would reach [bold]ml.",
    ):
        assert words in output
    assert "They have no channel. So the fallback gets it." in alerts("explain", "m")
    low = json.loads(alerts("explain", "orders", "--severity", "low", "--json"))
    assert [(to["channel"], to["escalation"]) for to in low["recipients"]] == [("ingest", [])]
    assert "No job has that name either" in alerts("explain", "nothing", exit_code=2)


def test_a_sample_reaches_every_type_of_channel_and_leaves_no_page_open(
    alerts, shop, receiver, tmp_path
):
    with running_mailbox(tmp_path, "tls") as mailbox:
        others = {kind: receiver.channel(kind, kind) for kind in ("slack", "pagerduty")}
        shop(mail=mailbox.channel, **others)
        for channel in ("ingest", "slack:slack", "pagerduty", "mail"):
            assert alerts("test", channel) == f"{channel} took the sample.\n"
    assert mailbox.mails[0]["Subject"].startswith("Test, nothing is wrong.")
    assert receiver.received("ingest")[0]["data"]["occasion"] == "sample"
    assert (len(receiver.received("slack")), list(receiver.pages.values())) == (1, ["resolve"])
    receiver.answers["slack"] = [(410, {})]
    assert "the channel is archived" in alerts("test", "slack", exit_code=1)
    assert "Configured: fallback, finance" in alerts("test", "nothing", exit_code=2)


def test_ending_a_silence_sends_what_it_hid(alerts, platform, shop, receiver):
    shop()
    alerts("silence", "add", "--dataset", "orders", "--for", "2d", "-m", "[red]backfill")
    platform.send(run_event("load", "FAIL", datetime.now(UTC)))
    platform.work()
    row = alerts("silence", "list").splitlines()[2].split()
    assert (row[:2], row[-4:]) == (["1", "active"], ["dataset", "orders", "2", "[red]backfill"])
    assert receiver.requests == []
    receiver.answers["finance"] = [(410, {})]
    alerts("silence", "end", "1")
    platform.work()
    assert len(receiver.received("ingest")) == 1
    assert json.loads(alerts("silence", "list", "--json")) == []
    assert "expired" in alerts("silence", "list", "--expired")
    assert "It answered 410" in alerts("list", "--state", "failed")
    assert "failing" in alerts("channels")


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ([], "Say what to silence"),
        (["--all", "--for", "soon"], "--for: 'soon' is not a duration"),
        (["--all", "--from", "tonight"], "--from: 'tonight' is not a time"),
        (["--severity", "bad"], "severity: Input should be 'critical'"),
    ],
)
def test_a_silence_that_is_unclear_is_refused(alerts, options, error):
    assert error in alerts("silence", "add", "-m", "why", *options, exit_code=2)

import json
from datetime import timedelta

import pytest

from downriver.alerts import outbox
from downriver.alerts.delivery import deliver_due
from downriver.store.private import free_port
from tests.support.events import at, dataset, run_event

SECOND = timedelta(seconds=1)


@pytest.fixture
def fail(platform, receiver):
    """Makes load, which `ingest` owns and `finance` depends on, fail at minute 10."""

    def fail(error="boom", group_wait="0s", **channels):
        names = ("ingest", "finance", "fallback")
        platform.configure(
            channels={name: receiver.channel(name) for name in names} | channels,
            teams={
                "ingest": {"owners": ["Team-Ingest"], "channels": ["ingest"]},
                "finance": {"datasets": ["rev*"], "channels": ["finance"]},
            },
            alerts={"fallback": ["fallback"], "group_wait": group_wait},
        )
        platform.send(
            run_event("load", outputs=["orders"], owner="team-ingest"),
            run_event("build", inputs=["orders"], outputs=["revenue"]),
            run_event("load", "FAIL", at(10), error=error),
        )
        platform.work(at(10))

    return fail


def told(receiver):
    return sorted(
        (r.channel, r.body["type"], r.body["data"]["role"])
        for r in receiver.requests
        if r.status == 200
    )


def attempts(receiver, channel):
    return [request for request in receiver.requests if request.channel == channel]


def test_the_owner_and_those_downstream_each_hear_once_and_hear_of_the_end(
    platform, receiver, fail
):
    fail()
    platform.send(run_event("load", "FAIL", at(20), error="again"))
    platform.work(at(20))
    opened = [("finance", "incident.opened", "affected"), ("ingest", "incident.opened", "cause")]
    assert told(receiver) == opened
    receiver.requests.clear()
    platform.send(run_event("load", "COMPLETE", at(30), outputs=["orders"]))
    platform.work(at(30))
    assert told(receiver) == [(name, "incident.resolved", role) for name, _, role in opened]
    assert receiver.received("ingest")[0]["data"]["incident"]["state"] == "resolved"


def test_nothing_is_sent_before_the_group_wait_or_of_what_mends_within_it(platform, receiver, fail):
    fail(group_wait="5m")
    platform.work(at(14))
    platform.send(run_event("load", "COMPLETE", at(14), outputs=["orders"]))
    platform.work(at(14))
    platform.work(at(20))
    assert (len(platform.incidents("resolved")), receiver.requests) == (1, [])


def test_when_the_cause_moves_its_new_owner_is_called_and_the_old_one_told(
    platform, receiver, fail
):
    fail()
    receiver.requests.clear()
    platform.send(
        run_event("load", when=at(-5), inputs=["landing"], outputs=["orders"]),
        run_event("fetch", when=at(-9), outputs=["landing"], owner="vendor"),
        run_event("fetch", "FAIL", at(9)),
    )
    platform.work(at(11))
    assert told(receiver) == [
        ("fallback", "incident.opened", "cause"),
        ("ingest", "incident.updated", "affected"),
    ]
    assert receiver.received("fallback")[0]["data"]["team"] == "vendor"


def test_a_retry_waits_as_told_keeps_its_key_and_holds_up_no_other_channel(
    platform, receiver, fail
):
    receiver.answers["ingest"] = [
        (429, {"Retry-After": "60"}),
        (302, {"Location": "/webhook/finance"}),
    ]
    fail()
    platform.work(at(10) + 59 * SECOND)
    assert (len(attempts(receiver, "ingest")), len(receiver.received("finance"))) == (1, 1)
    platform.work(at(12))
    platform.work(at(13))
    tries = attempts(receiver, "ingest")
    assert [each.status for each in tries] == [429, 302, 200]
    assert len({each.headers["webhook-id"] for each in tries}) == 1
    assert len(receiver.received("finance")) == 1


def test_a_channel_that_is_gone_is_not_tried_again_and_the_fallback_is_told(
    platform, receiver, fail
):
    receiver.answers["ingest"] = [(410, {})]
    fail()
    platform.work(at(50))
    assert (len(attempts(receiver, "ingest")), len(receiver.received("fallback"))) == (1, 1)
    (incident,) = platform.incidents()
    errors = {
        each["channel"]: each["error"]
        for each in platform.get(f"/incidents/{incident['id']}")["alerts"]
    }
    assert errors == {"ingest": "It answered 410.", "finance": None, "fallback": None}


def test_an_unreachable_channel_reaches_the_fallback_without_showing_its_url(
    platform, receiver, fail, caplog
):
    fail(ingest={"type": "slack", "url": f"http://127.0.0.1:{free_port()}/hunter2"})
    for minute in range(11, 18):
        platform.work(at(minute))
    assert len(receiver.received("fallback")) == 1
    assert "hunter2" not in caplog.text + json.dumps(platform.get("/incidents/1"))


def test_a_crash_after_sending_repeats_the_alert_under_the_same_key(
    platform, receiver, fail, monkeypatch
):
    def dies(*_, **__):
        raise SystemExit

    with monkeypatch.context() as patched:
        patched.setattr(outbox, "record_attempt", dies)
        with pytest.raises(SystemExit):
            fail()
    deliver_due(platform.engine, platform.config, at(12))
    first, *others = receiver.requests
    (repeat,) = [each for each in others if each.channel == first.channel]
    assert (repeat.headers["webhook-id"], repeat.body) == (first.headers["webhook-id"], first.body)


def test_slack_gets_text_that_cannot_mention_within_its_limits(platform, receiver, fail):
    platform.send(
        [
            run_event(f"j{n}", inputs=["orders"], outputs=[dataset(f"<!here>{'&' * 300}{n}")])
            for n in range(25)
        ]
    )
    fail("<!channel> *bold* <http://evil|click>", ingest=receiver.channel("ingest", "slack"))
    (message,) = receiver.received("ingest")
    *from_events, link = message["blocks"]
    assert {block["text"]["type"] for block in from_events} == {"plain_text"}
    assert "<" not in json.dumps([message["text"], from_events])
    assert "&lt;!channel&gt; *bold*" in from_events[1]["text"]["text"]
    assert "/incidents/1|" in link["elements"][0]["text"]


def test_slack_gets_at_most_one_message_a_second(platform, receiver, fail):
    platform.send(run_event("other", "FAIL", at(10), owner="ingest"))
    fail(ingest=receiver.channel("ingest", "slack"))
    assert len(receiver.received("ingest")) == 1
    platform.work(at(10) + SECOND)
    assert len(receiver.received("ingest")) == 2

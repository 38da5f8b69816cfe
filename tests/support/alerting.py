"""Steps and questions for the story that the `fail` fixture of tests/alerts begins."""

from tests.support.events import at, run_event


def recover(platform, minute):
    platform.send(run_event("load", "COMPLETE", at(minute), outputs=["orders"]))
    platform.work(at(minute))


def told(receiver):
    """What webhooks took: (channel, type, role)."""
    return sorted(
        (r.channel, r.body["type"], r.body["data"]["role"])
        for r in receiver.requests
        if r.status == 200
    )


def occasions(receiver, channel):
    return [each["data"]["occasion"] for each in receiver.received(channel)]

"""An alert in plain words, for any channel that people read."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from downriver.alerts.outbox import AlertType
from downriver.alerts.routing import Role
from downriver.wording import count_of, listed, moment


@dataclass(frozen=True)
class Message:
    headline: str
    title: str
    # Each with its label.
    paragraphs: list[tuple[str, str]]
    url: str


def compose(alert_type: str, role: str, incident: dict[str, Any]) -> Message:
    number, cause = f"incident {incident['id']}", incident["root_cause"]
    owners = listed(incident["owners"]) or "nobody"
    since = ("Since", moment(datetime.fromisoformat(cause["since"])))
    if alert_type == AlertType.RESOLVED:
        return Message(f"Resolved: {number}", incident["title"], [], incident["url"])
    if role == Role.AFFECTED:
        headline = f"Your data may be affected by {number}"
        paragraphs = [since, ("Who is on it", owners), *_affected(incident)]
    else:
        headline = f"{incident['severity'].capitalize()} severity: {number}"
        evidence = [each for each in cause["evidence"] if each.rstrip(".") != incident["title"]]
        paragraphs = [
            since,
            *([("Evidence", "\n".join(evidence))] if evidence else []),
            *_affected(incident),
            ("Owner", f"{owners}. {incident['owners_reason']}"),
        ]
    prefix = "Update. " if alert_type == AlertType.UPDATED else ""
    return Message(prefix + headline, incident["title"], paragraphs, incident["url"])


def _affected(incident: dict[str, Any]) -> list[tuple[str, str]]:
    paragraphs = []
    for key, noun in (("consumers", "consumer"), ("datasets", "dataset")):
        if total := incident["totals"][key]:
            names = listed([each["name"] for each in incident["impact"][key]], total)
            paragraphs.append((f"Affects {count_of(total, noun)}", names))
    return paragraphs

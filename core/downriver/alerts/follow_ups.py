"""What is sent, and when, for as long as nobody acknowledges."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from downriver.alerts.model import News, Occasion, Role
from downriver.alerts.routing import Route, to_channels
from downriver.alerts.threads import Told
from downriver.config.model import Config
from downriver.wording import moment

Timed = Iterator[tuple[datetime, News]]


def escalations(config: Config, routes: Sequence[Route], told: Told) -> Timed:
    """The time runs from when the team was called to act, which a silence may have put off."""
    for to, _, steps in routes:
        thread = told.open_on(to.channel)
        calls = [a for a in thread.alerts if a.role == Role.CAUSE] if thread else []
        if not calls:
            continue
        # Teams that share a channel are called by one alert, which names the first.
        called_at = next((a for a in calls if a.team == to.team), calls[0]).created_at
        reason = f"Nobody has acknowledged it since {moment(called_at)}."
        for number, step in enumerate(steps, 1):
            for target in to_channels(config, step.channels, to.team, Role.CAUSE, reason):
                theirs = told.open_on(target.channel)
                earlier = theirs.alerts if theirs else []
                if not any(a.step >= number and a.created_at >= called_at for a in earlier):
                    news = News(target, Occasion.ESCALATED, theirs.id if theirs else None, number)
                    yield called_at + step.after, news


def reminders(routes: Sequence[Route], told: Told) -> Timed:
    for to, remind_every, _ in routes:
        thread = told.open_on(to.channel)
        # They would only pile up behind an alert that the channel has yet to take.
        if remind_every and thread and thread.last.next_attempt_at is None:
            yield thread.last.created_at + remind_every, News(to, Occasion.REMINDER, thread.id)

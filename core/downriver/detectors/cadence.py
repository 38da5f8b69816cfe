"""Learns when the next update is due from when the earlier ones came."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise
from statistics import median

from downriver.detectors.seasons import is_weekend

LEAST_UPDATES = 6

_MINUTE, _HOUR, _DAY, _WEEK = 60.0, 3600.0, 86400.0, 604800.0
# Updates this close together are one, such as a load in several statements.
_TOGETHER = 2 * _MINUTE
_COMPARED = 5
_REHEARSED = 60

# Given the index of an update, when the one after it should come. Sees none after the index.
_Predictor = Callable[[int], float]


@dataclass(frozen=True)
class Cadence:
    last: datetime
    # When the next update should come, and when it is late.
    due: datetime
    deadline: datetime

    def resumed_at(self, at: datetime) -> "Cadence":
        """After a pause that was planned, the usual wait begins again."""
        return Cadence(self.last, at + (self.due - self.last), at + (self.deadline - self.last))


def learn_cadence(updates: Sequence[datetime], lenience: float = 1.0) -> Cadence | None:
    """None while there is too little to go by. The updates are in order."""
    moments = [each.timestamp() for each in updates]
    times = [at for at, after in pairwise([*moments, float("inf")]) if after - at > _TOGETHER]
    if len(times) < LEAST_UPDATES:
        # A stream that never pauses is one long update, so it is counted by the quarter hour.
        times = list({at // (15 * _MINUTE): at for at in moments}.values())
    if len(times) < LEAST_UPDATES or times[-1] - times[0] < _DAY:
        return None
    last = len(times) - 1
    gaps = [after - before for before, after in pairwise(times)]
    predictors: list[_Predictor] = [
        partial(_by_calendar, times, gaps),
        partial(_by_interval, times, gaps),
    ]
    rehearsed = range(max(last - _REHEARSED, min(last // 3, _COMPARED)), last)
    errors = [[times[i + 1] - predict(i) for i in rehearsed] for predict in predictors]
    # An interval knows of no weekend, so it must have done far better.
    chosen = (
        1
        if 2 * sum(map(abs, errors[1])) + _MINUTE * len(rehearsed) < sum(map(abs, errors[0]))
        else 0
    )
    due = predictors[chosen](last)
    if chosen:
        due = max(due, _by_calendar(times, gaps, last)) if median(gaps) < _DAY else due
    due = _past_an_unseen_weekend(due, times)
    grace = lenience * max(_least_grace(due - times[last]), _usual_lateness(errors[chosen]))
    return Cadence(*(datetime.fromtimestamp(at, UTC) for at in (times[last], due, due + grace)))


def _by_interval(times: Sequence[float], gaps: Sequence[float], index: int) -> float:
    return times[index] + median(gaps[max(index - 20, 0) : index] or [0])


def _by_calendar(times: Sequence[float], gaps: Sequence[float], index: int) -> float:
    """What followed the update at this time in earlier weeks, or in the first week earlier days."""
    now = times[index]
    step = _WEEK if now - times[0] > _WEEK - _HOUR else _DAY
    followers = []
    for shift in (step * back for back in range(1, _COMPARED + 1)):
        then = now - shift
        after = bisect_left(times, then, hi=index)
        like = min(max(after - 1, 0), after, key=lambda each: abs(times[each] - then))
        if then < times[0] - _HOUR or like == index:
            continue
        # Jitter or daylight saving may make a day's last update look like the one before it.
        near = range(like, max(like + 1, bisect_right(times, then + 1.25 * _HOUR, hi=index)))
        pause = max(near, key=gaps.__getitem__)
        like = pause if gaps[pause] > 3 * gaps[like] else like
        followers.append(times[like + 1] + shift)
    followers = sorted(each for each in followers if each > now)
    if not followers:
        return _by_interval(times, gaps, index)
    # The latest, unless there are enough to set one aside as an outage.
    return followers[-2 if len(followers) > 2 else -1]


def _past_an_unseen_weekend(due: float, times: Sequence[float]) -> float:
    def on_weekend(at: float) -> bool:
        return is_weekend(datetime.fromtimestamp(at, UTC))

    if times[-1] - times[0] < _WEEK and not any(map(on_weekend, times[-1:])):
        while on_weekend(due):
            due += _DAY
    return due


def _least_grace(wait: float) -> float:
    """Most of a short wait, and two hours of a long one: enough for daylight saving."""
    return max(15 * _MINUTE, min(0.75 * wait, 2 * _HOUR), 0.05 * wait)


def _usual_lateness(errors: Sequence[float]) -> float:
    """Leaves out the worst few, which were faults."""
    return 2.5 * sorted(errors)[-2 - len(errors) // 25]

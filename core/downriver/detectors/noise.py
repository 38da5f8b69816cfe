"""How far from its baseline a healthy point can lie."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

# Of a normal distribution's absolute values, in sigmas.
_MEDIAN, _UPPER_QUARTILE = 0.6745, 1.1503
# Outliers on this share of the points are a habit. Bulk loads are one even when they are rarer.
_HABIT, _HABIT_OF_SURGES = 0.08, 0.05


def sigma_of(errors: Sequence[float]) -> float:
    """From the upper quartile, which faults do not reach and which ties do not make zero."""
    ordered = sorted(map(abs, errors))
    return ordered[3 * len(ordered) // 4] / _UPPER_QUARTILE * _doubt(len(ordered))


def is_common(episodes: int, points: int, share: float = _HABIT) -> bool:
    """What happens this often is a habit of the data, and no fault."""
    return episodes >= max(3, share * points)


def reach_up(errors: Sequence[float], threshold: float, least: float, surges: bool) -> float:
    """Turn the errors over for the reach down."""
    sigma = sigma_of(errors)
    # Noise that is all on the other side, as bulk loads make it, must not widen this one.
    this_side = [error for error in errors if error > 0]
    if len(this_side) > 10:
        sigma = min(sigma, 1.5 * median(this_side) / _MEDIAN * _doubt(len(this_side)))
    plain = max(threshold * sigma, least)
    beyond = [index for index, error in enumerate(errors) if error > plain]
    episodes = [errors[index] for before, index in pairwise([-2, *beyond]) if index - before > 1]
    if is_common(len(episodes), len(errors), _HABIT_OF_SURGES if surges else _HABIT):
        return 1.5 * sorted(episodes)[-2]
    # An error that only just passed the plain reach shows that the tail is heavy.
    healthy = max((error for error in errors if error <= 1.3 * plain), default=0)
    return max(plain, 1.25 * healthy)


def _doubt(count: int) -> float:
    """Like Student's t: few errors may well understate the noise."""
    return 1 + 4 / count + 40 / count**2

"""The one way to a detector, for the workers, the API and backtests alike."""

from collections.abc import Mapping, Sequence

from downriver.config.monitoring import Method
from downriver.detectors.auto import Auto
from downriver.detectors.classic import Classic
from downriver.detectors.quantities import Quantity, Traits, traits_of
from downriver.detectors.totals import Totals
from downriver.detectors.verdict import Detector, Tuning, Verdict
from downriver.metrics.model import Point


def detector_for(points: Sequence[Point], traits: Traits, tuning: Tuning) -> Detector:
    """The points are in order, and their times carry the zone whose weekdays and hours count."""
    if tuning.method is not Method.AUTO:
        return Classic(points, traits, tuning)
    if traits.quantity is Quantity.TOTAL:
        return Totals(points, traits, tuning)
    return Auto(points, traits, tuning)


def replay(points: Mapping[int, Point], metric: str, tuning: Tuning) -> dict[int, Verdict]:
    """The verdict that each point would have had at its time. They may be given in any order."""
    places = sorted(points, key=lambda place: points[place].at.timestamp())
    detector = detector_for([points[place] for place in places], traits_of(metric), tuning)
    return {place: detector.verdict(index) for index, place in enumerate(places)}

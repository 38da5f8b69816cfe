"""Loads the periods by which a table's segments are judged, and applies its users' settings."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, lru_cache

from sqlalchemy import Connection

from downriver.anomalies.segments.compare import Comparison
from downriver.anomalies.segments.measures import Mean, Measure, Rows, Share, measures_of
from downriver.anomalies.segments.search import RATE_WHEN_LOCATING, Limits
from downriver.anomalies.segments.series import DimensionHistory
from downriver.anomalies.subject import Subject
from downriver.anomalies.subject_history import SubjectHistory
from downriver.config.monitoring import Metric, Monitor
from downriver.metrics.collect.settings import calendar_of
from downriver.metrics.model import SeriesKey
from downriver.metrics.periods import DAY, Calendar
from downriver.metrics.segments.dimensions import (
    is_filled_in_later,
    rows_change_value,
    values_come_and_go,
)
from downriver.metrics.segments.model import Aggregate, Dimension, SegmentedPeriod
from downriver.metrics.segments.plan import read_state
from downriver.metrics.segments.store import load_periods_at

HISTORY_DAYS = 70
# The chance of a false finding about segments on a healthy table's day, before the limits on the
# size of a change lower it further.
_FALSE_ALARM_RATE = 0.03
# How much wider the limits are on a holiday, when the mix of a table's rows changes.
_HOLIDAY_TOLERANCE = 1.5
# Differences, such as delays or margins, lie around zero, and on a bad day are several times their
# usual size. Only another unit moves them this far.
_MIN_CHANGE_WITH_BOTH_SIGNS = math.log(20)


@dataclass(frozen=True)
class SegmentedTable:
    """A monitored table's period to be judged, after the earlier ones that are like it."""

    subject: Subject
    monitor: Monitor
    periods: Sequence[SegmentedPeriod]
    # When the last period was measured, or when it ended if that was earlier.
    evidence_at: datetime
    # By the earlier periods that they hold. Most measures learn from the same ones.
    _histories: dict[frozenset[datetime], list[DimensionHistory]] = field(default_factory=dict)

    @property
    def calendar(self) -> Calendar:
        return calendar_of(self.monitor)

    @property
    def period(self) -> SegmentedPeriod:
        return self.periods[-1]

    @cached_property
    def rows(self) -> Rows:
        return Rows(rows_metric(self.monitor))

    @cached_property
    def measures(self) -> list[Measure]:
        """The measures that the `detection` settings leave on."""
        measured = measures_of(self.period, self.rows.metric)
        return [each for each in measured if self.subject.is_enabled(self.key_of(each))]

    def key_of(self, measure: Measure) -> SeriesKey:
        return measure.key(self.subject.id)

    def dimensions_for(self, measure: Measure) -> list[DimensionHistory]:
        """Returns each dimension's history, without the periods that are not to be learned from."""
        *past, newest = self.periods
        starts = frozenset(period.at for period in past)
        starts -= self._excluded(measure, starts) | self._holidays(measure, starts)
        if starts not in self._histories:
            periods = [*(period for period in past if period.at in starts), newest]
            self._histories[starts] = [
                DimensionHistory(periods, each, self.calendar.zone) for each in self.dimensions
            ]
        return self._histories[starts]

    @cached_property
    def dimensions(self) -> list[Dimension]:
        """The dimensions that can be judged. Those that the monitor names always are."""
        is_named = self.monitor.segment_by is not None
        return [
            each.columns
            for each in self.period.breakdowns
            if is_named
            or not (
                values_come_and_go(self.periods, each.columns)
                or rows_change_value(self.periods, each.columns)
            )
        ]

    def limits_for(self, measure: Measure, *, is_locating: bool = False) -> Limits:
        """Returns how strictly to judge. `is_locating` says that the whole table is anomalous."""
        tuning = self.subject.tuning(self.key_of(measure))
        tolerance = tuning.tolerance
        if self.is_holiday(measure):
            tolerance *= _HOLIDAY_TOLERANCE
        min_change = tolerance * measure.min_change
        if isinstance(measure, Mean) and self._has_both_signs(measure.column):
            min_change = max(min_change, _MIN_CHANGE_WITH_BOTH_SIGNS)
        if tuning.min_change is not None and not isinstance(measure, Share):
            min_change = math.log1p(tuning.min_change)
        if is_locating:
            return Limits(RATE_WHEN_LOCATING, min_change / 2, tolerance)
        # Rows, shares and sizes each get a third of the budget, and the hours of a day share it.
        alike = sum(_family(each) is _family(measure) for each in self.measures) or 1
        rate = _FALSE_ALARM_RATE / 3 / alike * (self.calendar.length / DAY)
        return Limits(rate, min_change, tolerance)

    def is_excluded(self, measure: Measure) -> bool:
        """Says whether users have asked for the newest period not to be judged."""
        return bool(self._excluded(measure, [self.period.at]))

    def is_holiday(self, measure: Measure) -> bool:
        """Says whether the newest period lies on a holiday, or on a day that one affects."""
        return bool(self._holidays(measure, [self.period.at]))

    def fills_in_later(self, measure: Measure) -> bool:
        """Says whether a column gets its values as rows age, as a delivery's date does."""
        return bool(measure.column) and is_filled_in_later(self.periods, measure.column or "")

    def is_new_normal(self, anomaly: Comparison) -> bool:
        """Says whether a change has lasted since users accepted a finding as the new normal."""
        series = anomaly.series
        if not (accepted := self.subject.new_normals(self.key_of(series.measure))):
            return False
        # The accepted periods themselves are left out of the anomaly's own history.
        whole = DimensionHistory(self.periods, series.dimension.columns, self.calendar.zone)
        observations = replace(series, dimension=whole).observations
        return all(anomaly.shows_in(seen) for at, seen in observations if at >= accepted[-1] - DAY)

    def was_accepted_after(self, measure: Measure, at: datetime) -> bool:
        """Says whether users have accepted a new normal that begins after a time."""
        return any(at < each for each in self.subject.new_normals(self.key_of(measure)))

    def _has_both_signs(self, column: str | None) -> bool:
        key = Aggregate.NEGATIVES.of(column)
        negatives = sum(period.totals.get(key) or 0 for period in self.periods)
        return 0.2 < negatives / sum(period.rows for period in self.periods) < 0.8

    def _excluded(self, measure: Measure, starts: Collection[datetime]) -> set[datetime]:
        spans = self.subject.excluded(self.key_of(measure), self.calendar.zone)
        return {at for span in spans for at in starts if span.overlaps(at, self.calendar.after(at))}

    def _holidays(self, measure: Measure, starts: Collection[datetime]) -> set[datetime]:
        tuning, zone = self.subject.tuning(self.key_of(measure)), self.calendar.zone
        return {at for at in starts if tuning.special_day(at.astimezone(zone))}


def load_table(db: Connection, history: SubjectHistory) -> SegmentedTable | None:
    """Loads a dataset's newest complete period, or returns None if it has no segments."""
    if not (history.monitored and history.table):
        return None
    monitor, state = history.monitored
    if not (state.scanned_at and read_state(state.segments).dimensions):
        return None
    calendar = calendar_of(monitor)
    start = calendar.start_of(state.scanned_at)
    if monitor.time_column:
        if not history.last_complete:
            return None
        start = history.last_complete.start
    periods = load_periods_at(db, history.table.dataset_id, comparable_periods(calendar, start))
    if not periods or periods[-1].at != start:
        return None
    evidence_at = min(calendar.after(start), state.scanned_at)
    return SegmentedTable(history.subject, monitor, periods, evidence_at)


def is_gap(history: SubjectHistory) -> bool:
    """Says whether a table lacks segments only for now: its period is empty, or a query failed."""
    last = history.last_complete
    is_empty = bool(last and not last.series.points[last.position].value)
    return is_empty or bool(
        history.monitored and read_state(history.monitored.state.segments).problem
    )


def rows_metric(monitor: Monitor) -> Metric:
    """Returns the metric by which a monitor counts rows."""
    return Metric.ROW_COUNT if monitor.time_column else Metric.TOTAL_ROWS


# Most monitors share a calendar, and are judged on the same day.
@lru_cache(maxsize=64)
def comparable_periods(calendar: Calendar, start: datetime) -> tuple[datetime, ...]:
    """Returns the start of a period, and of the same period on each earlier day."""
    local = start.astimezone(calendar.zone)
    return start, *(calendar.start_of(local - back * DAY) for back in range(1, HISTORY_DAYS + 1))


def _family(measure: Measure) -> type:
    return type(measure) if isinstance(measure, Rows | Share) else Measure

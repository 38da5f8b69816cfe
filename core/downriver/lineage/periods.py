"""When each of a job's edges held: a pure fold over its runs, or over its declarations."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec

from downriver.lineage.origins import Origin

# How long a job may go on completing runs without an edge before that edge closes.
LAPSE = timedelta(days=45)


class EdgeKey(NamedTuple):
    input_id: str | None
    output_id: str | None
    origin: Origin


class Shape(msgspec.Struct, frozen=True):
    """The lineage of one run or declaration: its edges, each with its column map if known."""

    edges: tuple[tuple[EdgeKey, str | None], ...] = ()
    # The origins that had their say. Only these may close their edges.
    origins: tuple[Origin, ...] = ()
    sql_problem: str | None = None
    code_id: str | None = None


class Report(NamedTuple):
    """A run or a declaration, as far as edges care."""

    first_at: datetime
    last_at: datetime
    completed_at: datetime | None
    shape: Shape
    is_declaration: bool = False
    has_ended: bool = True


class Period(msgspec.Struct, array_like=True):
    key: EdgeKey
    column_maps: tuple[str, ...]
    valid_from: datetime
    # The last run that reported it.
    reported_at: datetime
    code_id: str | None = None
    # No run has confirmed it since it was declared.
    only_declared: bool = True
    valid_to: datetime | None = None
    closed_by: datetime | None = None


class Timeline:
    def __init__(self, open_periods: Iterable[Period] = ()) -> None:
        self.open = {period.key: period for period in open_periods}
        self.closed: list[Period] = []

    def periods(self) -> list[Period]:
        return [*self.closed, *self.open.values()]

    def add(self, report: Report) -> None:
        """Reports come in order of `first_at`."""
        if report.is_declaration:
            self._add_declaration(report.first_at, report.shape)
        else:
            self._add_run(report)

    def _add_run(self, run: Report) -> None:
        """A failed or unfinished run only adds."""
        reported = dict(run.shape.edges)
        for key, column_map in reported.items():
            known = self.open.get(key)
            period = self._hold(key, _column_maps(known, column_map, run), run.first_at)
            period.reported_at = max(known.reported_at if known else run.last_at, run.last_at)
            period.code_id, period.only_declared = run.shape.code_id, False
        if run.completed_at is None:
            return
        inputs = {key.input_id for key in reported} - {None}
        outputs = {key.output_id for key in reported} - {None}
        for key, period in list(self.open.items()):
            if key not in reported and (
                run.completed_at - period.reported_at >= LAPSE
                or _supersedes(run, inputs, outputs, period)
            ):
                self._close(key, run.completed_at, run.first_at)

    def _add_declaration(self, at: datetime, shape: Shape) -> None:
        """A declaration is whole, so it replaces the last one, unless it is empty."""
        declared = dict(shape.edges)
        for key, column_map in declared.items():
            known = self.open.get(key)
            seen_in_runs = known.column_maps if known and not known.only_declared else ()
            period = self._hold(key, (column_map,) if column_map else seen_in_runs, at)
            period.only_declared = known is None or known.only_declared
            period.reported_at, period.code_id = at, shape.code_id or period.code_id
        for key in self.open.keys() - declared.keys():
            unread = key.origin is Origin.SQL and shape.sql_problem
            if declared and self.open[key].only_declared and not unread:
                self._close(key, at, at)

    def _hold(self, key: EdgeKey, column_maps: tuple[str, ...], at: datetime) -> Period:
        if key in self.open and self.open[key].column_maps != column_maps:
            self._close(key, at, at)
        return self.open.setdefault(key, Period(key, column_maps, at, at))

    def _close(self, key: EdgeKey, at: datetime, closed_by: datetime) -> None:
        period = self.open.pop(key)
        if at > period.valid_from:
            self.closed.append(msgspec.structs.replace(period, valid_to=at, closed_by=closed_by))


def _has_other_code(run: Report, period: Period) -> bool:
    return run.shape.code_id not in (None, period.code_id)


def _column_maps(known: Period | None, reported: str | None, run: Report) -> tuple[str, ...]:
    before = known.column_maps if known else ()
    if reported is None:
        rewritten = known and run.completed_at and _has_other_code(run, known)
        return () if rewritten else before
    return (reported,) if run.completed_at else tuple(sorted({*before, reported}))


def _supersedes(
    run: Report, inputs: set[str | None], outputs: set[str | None], period: Period
) -> bool:
    """Whether a completed run that lacks an edge shows that the edge is gone."""
    input_id, output_id, origin = period.key
    if output_id is None and input_id in inputs:
        return True
    if input_id is None and output_id in outputs:
        return True
    # A run that lists no input at all may just have failed to say so.
    spoke = origin in run.shape.origins and bool(inputs)
    return spoke and _has_other_code(run, period) and (output_id is None or output_id in outputs)

"""Too few rows or too many: in a period, so far today, in a run's write, or in all."""

from collections.abc import Iterator, Sequence

from downriver.config.monitoring import Metric
from downriver.detectors.verdict import Verdict
from downriver.findings.model import Kind
from downriver.judge.anomalies.evidence import Current, Evidence
from downriver.judge.anomalies.kinds import KINDS, rank_of
from downriver.judge.anomalies.outcomes import Outcomes
from downriver.judge.anomalies.reading import EXCLUDED, Reading
from downriver.judge.anomalies.settling import rows_so_far
from downriver.metrics.model import Origin
from downriver.wording import count_of, moment


def judge_volume(evidence: Evidence, current: Sequence[Current], outcomes: Outcomes) -> bool:
    """Returns whether the volume is unusual, with a finding or without."""
    is_unusual = False
    for each, what in _candidates(evidence, current):
        if not evidence.subject.is_enabled(each.series.key):
            continue
        reading = Reading(each.series, evidence.subject)
        index, verdict = _deciding(reading, each)
        if outcomes.is_trouble(reading, verdict):
            sentence = f"{evidence.subject.name} {what or _describe(each._replace(position=index))}"
            outcomes.report(
                reading, index, verdict, sentence, each.open_at if index == each.position else None
            )
            return True
        is_unusual |= verdict is EXCLUDED
    return is_unusual


def _candidates(
    evidence: Evidence, current: Sequence[Current]
) -> Iterator[tuple[Current, str | None]]:
    volumes = [each for each in current if KINDS.get(each.series.key.metric) is Kind.VOLUME]
    volumes.sort(key=lambda each: rank_of(each.series.key.metric))
    measured = {(each.series.key.metric, each.series.key.origin) for each in volumes}
    # A count outranks an estimate, and rows outrank bytes.
    outranked = {
        (Metric.TOTAL_ROWS, Origin.CATALOG): (Metric.TOTAL_ROWS, Origin.MONITOR),
        (Metric.BYTES_WRITTEN, Origin.EVENTS): (Metric.ROWS_WRITTEN, Origin.EVENTS),
    }
    for each in volumes:
        if outranked.get((each.series.key.metric, each.series.key.origin)) not in measured:
            yield each, None
    counts = evidence.find(Origin.MONITOR, Metric.ROW_COUNT)
    if counts and evidence.monitored and (found := rows_so_far(counts, *evidence.monitored)):
        series, hour = found
        today = series.points[-1]
        when = series.calendar.describe(today.at) if series.calendar else ""
        rows = count_of(round(today.value), "row")
        what = (
            f"has {rows} so far {when}" if hour == 24 else f"received {rows} by {hour:02}:00 {when}"
        )
        yield Current(series, len(series.points) - 1, evidence.monitored.state.scanned_at), what


def _deciding(reading: Reading, current: Current) -> tuple[int, Verdict]:
    """A total that may still grow today is at fault only if it shrank or overshot."""
    index, points = current.position, current.series.points
    verdict = reading.verdict(index)
    if current.open_at and current.series.key.metric is Metric.TOTAL_ROWS and index:
        value, before = points[index].value, points[index - 1].value
        shrank = value < before * (1 - reading.traits.min_change)
        overshot = verdict.high is not None and value > verdict.high
        is_mended = not verdict.is_anomaly and not verdict.on_probation and value != before
        if not (verdict.is_anomaly and (shrank or overshot)) and not is_mended:
            earlier = reading.verdict(index - 1)
            if verdict.is_anomaly or earlier.is_anomaly:
                return index - 1, earlier
    return index, verdict


def _describe(current: Current) -> str:
    series, point = current.series, current.series.points[current.position]
    when = series.calendar.describe(point.at) if series.calendar else f"at {moment(point.at)}"
    match series.key.metric:
        case Metric.ROW_COUNT:
            return f"received {count_of(round(point.value), 'row')} {when}"
        case Metric.ROWS_WRITTEN:
            return f"had {count_of(round(point.value), 'row')} written {when}"
        case Metric.BYTES_WRITTEN:
            return f"had {count_of(round(point.value), 'byte')} written {when}"
    about = "about " if series.key.origin is Origin.CATALOG else ""
    return f"held {about}{count_of(round(point.value), 'row')} {when}"

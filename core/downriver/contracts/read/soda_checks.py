"""Reads one item of a SodaCL list of checks."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from downriver.contracts import measures as m
from downriver.contracts.check import Check, CheckKind
from downriver.contracts.conditions import ValueProperty
from downriver.contracts.read import soda_syntax as syntax
from downriver.contracts.read.node import CheckTarget, YamlNode, suggestion
from downriver.contracts.read.soda_schema import read_schema_rules
from downriver.contracts.read.soda_validity import VALIDITY_KEYS, Validity
from downriver.contracts.threshold import MUST_BE_ZERO
from downriver.errors import DownriverError
from downriver.lineage.sql.limits import LONGEST_SQL

_METRIC = re.compile(
    r'(?P<name>\w++) *+(?:\((?P<arguments>(?>(?:"[^"]*"|[^)])*))\))? *+(?P<threshold>.*)'
)
_REFERENCE = re.compile(
    r"values in ++\(?(?P<from>.+?)\)? ++must ++(?P<not>not ++)?exist in ++"
    r'(?P<table>(?>(?:"[^"]*"|[^\s(])+)) *+\(?(?P<to>.+?)\)?'
)
_SAME_AS = re.compile(r"row_count same as ++(?P<table>.+?)(?: ++in ++(?P<source>\S+))?")
_OLD_FRESHNESS = re.compile(r"freshness using +(\S+)(?: +with +(\w+))?")
_UNSUPPORTED = re.compile(r"change |anomaly |group (by|evolution)|distribution_difference")

_COUNTS = {
    "missing": CheckKind.MISSING_VALUES,
    "invalid": CheckKind.INVALID_VALUES,
    "valid": CheckKind.VALID_VALUES,
    "duplicate": CheckKind.DUPLICATE_VALUES,
}
_AGGREGATES = {
    **{name: CheckKind(name) for name in ("min", "max", "avg", "sum", "percentile")},
    **{name: CheckKind(name) for name in ("min_length", "max_length", "avg_length")},
    **dict.fromkeys(["stddev", "stddev_pop", "stddev_samp"], CheckKind.STDDEV),
    **dict.fromkeys(["variance", "var_pop", "var_samp"], CheckKind.VARIANCE),
}
_COUNT_METRICS = [f"{counted}_{unit}" for counted in _COUNTS for unit in ("count", "percent")]
_SETTINGS = [
    *("name", "description", "filter", "warn", "fail", "identity", "attributes", "column"),
    *("samples limit", "samples columns", "collect failed rows", "failed rows query"),
    *("fail condition", "fail query", "fail sql_file", "failed rows sql_file"),
    *VALIDITY_KEYS,
]


@dataclass(frozen=True)
class SectionSettings:
    """What the file's other sections add to a table's checks."""

    filter_name: str | None = None
    filter: YamlNode | None = None
    # The `configurations for` section, by column name in lower case and then by setting.
    configurations: Mapping[tuple[str, ...], Mapping[str, YamlNode]] = field(default_factory=dict)


@dataclass(frozen=True)
class _CheckItem:
    """One item being read: its line, such as `row_count > 0`, and the settings under it."""

    node: YamlNode
    line: str
    settings: YamlNode
    target: CheckTarget
    scope: SectionSettings

    def check(self, kind: CheckKind, measure: m.Measure, **fields: object) -> Check:
        """Builds the item's check, with its name and filters."""
        name = self.settings["name"].lenient_text() or self.line
        filters = [each.text() for each in (self.scope.filter, self.settings["filter"]) if each]
        return self.target.check(
            self.node,
            self.line,
            CheckKind.EMPTY_RULE if isinstance(measure, m.Empty) else kind,
            name=f"{name} [{self.scope.filter_name}]" if self.scope.filter_name else name,
            measure=measure,
            filters=tuple(filters),
            unapplied=tuple(self._unapplied(measure)),
            **fields,
        )

    def _unapplied(self, measure: m.Measure) -> Iterator[str]:
        if self.settings["filter"] and isinstance(measure, m.QueryValue | m.QueryRows):
            yield "'filter', which belongs in the query"
        if self.scope.filter_name and not self.scope.filter:
            yield f"the filter {self.scope.filter_name}, which has no `where`"
        for column in self.target.columns:
            for key in self.scope.configurations.get((column.lower(),), {}):
                if key not in VALIDITY_KEYS:
                    yield f"the configuration {key!r}{suggestion(key, VALIDITY_KEYS)}"

    def count_check(self, kind: CheckKind, measure: m.Measure) -> Check:
        """Builds a check of a count that must be 0, unless `warn` or `fail` say otherwise."""
        must, should = syntax.levels(self.node, self.settings, "")
        return self.check(
            kind, measure, must=must or (() if should else (MUST_BE_ZERO,)), should=should
        )

    def on(self, columns: tuple[str, ...]) -> "_CheckItem":
        """Returns the item as being about these columns."""
        return replace(self, target=CheckTarget(self.target.table, columns))

    def sql(self, prefix: str) -> str | None:
        """Returns the text under `PREFIX query`, or that of the file under `PREFIX sql_file`."""
        if not (named := self.settings[f"{prefix} sql_file"]):
            return self.settings[f"{prefix} query"].optional_text()
        try:
            path = named.file.path.parent / named.text()
            return named.expand(named.file.files.read_text(path, LONGEST_SQL))
        except DownriverError as error:
            raise named.error(str(error)) from error

    def validity(self) -> Validity:
        """Returns the column's validity settings. The item's own override the table's."""
        shared = self.scope.configurations.get((self.target.columns[0].lower(),), {})
        own = {key: node for key, node in self.settings.entries() if key in VALIDITY_KEYS}
        return Validity({**shared, **own})


def soda_checks(node: YamlNode, target: CheckTarget, scope: SectionSettings) -> Iterator[Check]:
    """Yields the item's check, and a skipped one for each `when schema changes` in it."""
    if isinstance(node.value, dict):
        if len(node.value) != 1:
            raise node.error("a check's settings must be indented further than the check")
        ((line, settings),) = node.entries()
    else:
        line, settings = node.text(), replace(node, value=None)
    item = _CheckItem(node, syntax.one_line(node, node.expand(line)), settings, target, scope)
    if _UNSUPPORTED.match(item.line):
        reason = "This kind of check is not run. Monitors judge a table against its history."
        yield item.check(CheckKind.OTHER, m.Unsupported(reason))
        return
    if item.line.startswith("$") or "template" in settings:
        yield item.check(CheckKind.OTHER, m.Unsupported("Check templates need Soda Library."))
        return
    _refuse_unknown_settings(item)
    check = _read(item)
    if not target.table and not isinstance(check.measure, m.QueryValue | m.QueryRows):
        raise node.error(f"{item.line!r} must stand under 'checks for' a table")
    yield check
    if item.line != "schema":
        return
    for level in ("fail", "warn"):
        if changes := settings[level]["when schema changes"]:
            reason = "It needs the table's history. The server reports schema changes."
            yield target.skipped(changes, "schema changes", reason, CheckKind.SCHEMA)


def _refuse_unknown_settings(item: _CheckItem) -> None:
    """Raises on an unknown setting, since a misspelled `filter` would change the check."""
    metric = re.split(r"\W", item.line)[0]
    known = [*_SETTINGS, *(f"{metric} {suffix}" for suffix in ("expression", "query", "sql_file"))]
    for key, child in item.settings.entries():
        if key not in known:
            raise child.error(f"unknown setting {key!r}{suggestion(key, known)}")


def _read(item: _CheckItem) -> Check:
    if item.line == "schema":
        return item.check(CheckKind.SCHEMA, read_schema_rules(item.settings))
    if item.line == "failed rows":
        return _failed_rows(item)
    if found := _REFERENCE.fullmatch(item.line):
        columns, to = syntax.names(found["from"]), syntax.names(found["to"])
        if len(columns) != len(to):
            raise item.node.error("both sides must list the same number of columns")
        references = m.References(syntax.table_named(found["table"]), to, bool(found["not"]))
        return item.on(columns).count_check(CheckKind.RELATIONSHIP, references)
    if found := _SAME_AS.fullmatch(item.line):
        if found["source"]:
            reason = "It needs two sources at once. Declare a reconciliation instead."
            return item.check(CheckKind.ROW_COUNT, m.Unsupported(reason))
        return item.count_check(
            CheckKind.ROW_COUNT, m.ExtraRows(syntax.table_named(found["table"]))
        )
    if not (found := _METRIC.fullmatch(_OLD_FRESHNESS.sub(r"freshness(\1, \2)", item.line))):
        raise item.node.error(f"{item.line!r} is not a SodaCL check")
    return _metric(item, found["name"], syntax.names(found["arguments"] or ""), found["threshold"])


def _failed_rows(item: _CheckItem) -> Check:
    measure: m.Measure = m.Empty("It has neither a fail condition nor a fail query.")
    if condition := item.settings["fail condition"].optional_text():
        # Under a query, `column` may name one of the query's columns, and not one of the table's.
        item = item.on(syntax.names(item.settings["column"].optional_text() or ""))
        measure = m.RowsWhere(condition)
    elif query := item.sql("fail"):
        measure = m.QueryRows(query)
    return item.count_check(CheckKind.FAILED_ROWS, measure)


def _metric(item: _CheckItem, name: str, arguments: tuple[str, ...], threshold: str) -> Check:
    amount = syntax.duration if name == "freshness" else syntax.number
    must, should = syntax.levels(item.node, item.settings, threshold, amount)
    kind, measure, columns = _measure(item, name, arguments)
    if not must and not should:
        measure = m.Empty("It has no threshold.")
    percent = name in _COUNT_METRICS and name.endswith("_percent") and kind is not CheckKind.SQL
    return item.on(columns).check(kind, measure, must=must, should=should, percent=percent)


def _measure(
    item: _CheckItem, name: str, arguments: tuple[str, ...]
) -> tuple[CheckKind, m.Measure, tuple[str, ...]]:
    """Returns the kind, the measure and the columns of a metric such as `missing_count(id)`."""
    if expression := item.settings[f"{name} expression"].optional_text():
        return CheckKind.SQL, m.Expression(expression), arguments
    if query := item.sql(name):
        return CheckKind.SQL, m.QueryValue(query), arguments
    if name == "row_count":
        return CheckKind.ROW_COUNT, m.Rows(), ()
    known = ["freshness", *_COUNT_METRICS, *_AGGREGATES]
    if name not in known:
        raise item.node.error(f"unknown metric {name!r}{suggestion(name, ['row_count', *known])}")
    if name.startswith("duplicate_") and arguments:
        return CheckKind.DUPLICATE_VALUES, m.Duplicates(), arguments
    if not 1 <= len(arguments) <= (2 if name in ("freshness", "percentile") else 1):
        raise item.node.error(f"{name} takes one column")
    if name == "freshness":
        column, cast, _ = arguments[0].partition("::")
        age = m.Age(
            arguments[0] if cast else None, freshness_reference_time(item.node, *arguments[1:])
        )
        return CheckKind.FRESHNESS, age, (syntax.unquoted(column),)
    validity = item.on(arguments).validity()
    if name in _AGGREGATES:
        return _AGGREGATES[name], _aggregate(item, name, arguments, validity), arguments[:1]
    counted = name.partition("_")[0]
    condition = getattr(validity, counted)
    no_validity_rule = m.Empty("Nothing says which values are valid.")
    return _COUNTS[counted], m.Rows(condition) if condition else no_validity_rule, arguments


def _aggregate(
    item: _CheckItem, name: str, arguments: tuple[str, ...], valid: Validity
) -> m.Aggregate:
    fraction = syntax.number(arguments[-1]) if name == "percentile" else None
    if name == "percentile" and (fraction is None or not 0 <= fraction <= 1):
        raise item.node.error("percentile takes a column and a fraction, as in (size, 0.95)")
    function = {"stddev": "stddev_samp", "variance": "var_samp"}.get(name, name)
    return m.Aggregate(
        function.removesuffix("_length"),
        ValueProperty.LENGTH if name.endswith("_length") else valid.quantity,
        valid.valid if valid.settings else None,
        fraction,
    )


def freshness_reference_time(node: YamlNode, variable: str = "NOW") -> datetime:
    """Returns the time that freshness is measured from, which a variable gives."""
    written = node.expand(f"${{{variable}}}")
    try:
        at = datetime.fromisoformat(written)
    except ValueError:
        raise node.unreadable(written, f"a time, as {variable} must be") from None
    return at if at.tzinfo else at.replace(tzinfo=UTC)

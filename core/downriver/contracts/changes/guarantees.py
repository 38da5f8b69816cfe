"""Compares the checks of two versions of a contract: is all that was promised still promised?"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from downriver.contracts import conditions as c
from downriver.contracts import measures as m
from downriver.contracts.changes.model import Change
from downriver.contracts.check import Check, CheckKind
from downriver.contracts.threshold import NONE, Threshold, shown

# Presence and types are compared as the schema.
_NOT_COMPARED = m.Present | m.HasType
_NO_PROMISE = m.Unsupported | m.Empty | m.Malformed
_SAME_PROMISE = {
    CheckKind.REQUIRED: CheckKind.NULL_VALUES,
    CheckKind.UNIQUE: CheckKind.DUPLICATE_VALUES,
}


def guarantee_changes(old: Sequence[Check], new: Sequence[Check]) -> Iterator[Change]:
    groups: dict[object, tuple[list[Check], list[Check]]] = defaultdict(lambda: ([], []))
    for side, checks in enumerate([old, new]):
        for check in checks:
            if not isinstance(check.measure, _NOT_COMPARED):
                kind = _SAME_PROMISE.get(check.kind, check.kind)
                groups[check.table, frozenset(check.columns), kind][side].append(check)
    for before, after in groups.values():
        gone = [each for each in before if not any(_is_same(each, other) for other in after)]
        come = [each for each in after if not any(_is_same(each, other) for other in before)]
        for check in gone:
            kept = _promises_nothing(check) or any(_implies(each, check) for each in after)
            successor = come.pop(0) if come else None
            what = f"rule removed: {_rule(check)}"
            if successor:
                what = f"rule {'tightened' if kept else 'loosened or changed'}: "
                what += _transition(check, successor)
            yield _change(check, what, breaking=not kept)
        for check in come:
            yield _change(check, f"new rule: {_rule(check)}", breaking=False)


def _change(check: Check, what: str, *, breaking: bool) -> Change:
    return Change(check.table.name if check.table else None, check.column, what, breaking)


def _rule(check: Check) -> str:
    return check.name.removeprefix(f"{check.column}: ")


def _transition(old: Check, new: Check) -> str:
    before, after = _listed(old), _listed(new)
    if before and after and before != after:
        parts = [("now admits", after - before), ("no longer admits", before - after)]
        return "; ".join(f"{verb} {', '.join(sorted(each))}" for verb, each in parts if each)
    return _rule(new) if _rule(old) == _rule(new) else f"{_rule(old)} is now {_rule(new)}"


def _listed(check: Check) -> set[str]:
    match check.measure:
        case m.Rows(c.Not(c.OneOf(values))):
            return set(map(shown, values))
    return set()


def _promises_nothing(check: Check) -> bool:
    return not check.must or isinstance(check.measure, _NO_PROMISE)


def _is_same(one: Check, other: Check) -> bool:
    if isinstance(one.measure, _NO_PROMISE):
        return _rule(one) == _rule(other) and type(one.measure) is type(other.measure)
    return _implies(one, other) and _implies(other, one) and one.should == other.should


def _implies(new: Check, old: Check) -> bool:
    """Whether data that passes the new check always passes the old one."""
    if new.filters != old.filters or not _within(new.must, old.must):
        return False
    if new.percent != old.percent and not _within(new.must, (NONE,)):
        return False
    match new.measure, old.measure:
        case m.Rows(c.Not(demand)), m.Rows(c.Not(old_demand)):
            return _demands_as_much(demand, old_demand)
        case (m.WriteAge(), m.WriteAge()) | (m.Age(sql=None), m.Age(sql=None)):
            return True
    return new.measure == old.measure


def _demands_as_much(new: c.Condition, old: c.Condition) -> bool:
    match new, old:
        case c.OneOf(values), c.OneOf(old_values):
            return set(values) <= set(old_values)
        case c.Within(threshold, quantity), c.Within(old_threshold, old_quantity):
            return quantity is old_quantity and _within((threshold,), (old_threshold,))
        case c.MultipleOf(factor), c.MultipleOf(old_factor):
            return factor % old_factor == 0
    return new == old


def _within(new: Sequence[Threshold], old: Sequence[Threshold]) -> bool:
    try:
        return all(any(wide.covers(narrow) for narrow in new) for wide in old)
    except (TypeError, IndexError):
        return False

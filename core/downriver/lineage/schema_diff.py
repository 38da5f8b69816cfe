"""What changed between two schemas, and whether that breaks those who read the dataset."""

import re
from dataclasses import dataclass
from enum import StrEnum

from downriver.lineage.schemas import Field, Schema

# Within a row, each type holds every value of those before it.
_WIDENINGS = (
    ("tinyint byte", "smallint int2 short", "integer int int4", "bigint int8 long", "numeric"),
    ("real float4", "doubleprecision double float8"),
    ("char character bpchar", "varchar charactervarying", "text string"),
)
_TYPE = re.compile(r"([a-z0-9]+)(?:\((\d+)(?:,(\d+))?\))?")


class ChangeKind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    RENAMED = "renamed"
    RETYPED = "retyped"
    WIDENED = "widened"


@dataclass(frozen=True)
class Change:
    kind: ChangeKind
    # The name that readers know: the old one, where it changed.
    column: str
    before: Field | None
    after: Field | None

    @property
    def breaking(self) -> bool:
        return self.kind not in (ChangeKind.ADDED, ChangeKind.WIDENED)

    def describe(self, dataset: str) -> str:
        subject = f"Column {self.column} of {dataset}"
        if not self.before or not self.after:
            return f"{subject} was {self.kind}."
        if self.kind is ChangeKind.RENAMED:
            return f"{subject} was renamed to {self.after.name}."
        verb = "was widened" if self.kind is ChangeKind.WIDENED else "changed type"
        return f"{subject} {verb} from {self.before.type} to {self.after.type}."


def diff(old: Schema, new: Schema) -> list[Change]:
    """A column that gives way to a new one of its type in its place counts as renamed."""
    old_names = {field.name for field in old}
    new_fields = {field.name: field for field in new}
    added = {field.name: field for field in new if field.name not in old_names}
    changes = []
    for place, before in enumerate(old):
        if after := new_fields.get(before.name):
            if not _same_type(before, after):
                kind = ChangeKind.WIDENED if _widens(before, after) else ChangeKind.RETYPED
                changes.append(Change(kind, before.name, before, after))
        elif place < len(new) and new[place].name in added and _same_type(before, new[place]):
            changes.append(Change(ChangeKind.RENAMED, before.name, before, new[place]))
            del added[new[place].name]
        else:
            changes.append(Change(ChangeKind.REMOVED, before.name, before, None))
    return changes + [Change(ChangeKind.ADDED, name, None, field) for name, field in added.items()]


def _spelling(field: Field) -> str:
    return "".join((field.type or "").lower().split())


def _same_type(before: Field, after: Field) -> bool:
    """A missing type is unknown, not different."""
    return not before.type or not after.type or _spelling(before) == _spelling(after)


def _widens(before: Field, after: Field) -> bool:
    old, new = _TYPE.fullmatch(_spelling(before)), _TYPE.fullmatch(_spelling(after))
    if not old or not new:
        return False
    if new[2]:
        if not old[2]:
            return False
        old_scale, new_scale = int(old[3] or 0), int(new[3] or 0)
        if new_scale < old_scale or int(new[2]) - new_scale < int(old[2]) - old_scale:
            return False
    for row in _WIDENINGS:
        ranks = {name: rank for rank, names in enumerate(row) for name in names.split()}
        if old[1] in ranks and new[1] in ranks:
            return ranks[old[1]] <= ranks[new[1]]
    return old[1] == new[1]

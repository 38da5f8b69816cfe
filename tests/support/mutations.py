"""Changes parts of parsed JSON or YAML at random."""

import copy

ODD_VALUES = [
    *(None, True, False, 0, -1, 1.5, 2**31, 2**63, -(2**64), 10**400, 1e308, -1e308, 5e-324),
    *(float("nan"), float("inf"), [], {}, [None], [[]], [{}], {"": None}, {"_deleted": True}),
    *("", " ", "\x00", "\ud800", "a\nb", "'\"`%_\\", "*", ".", "..", "=1+1", "İß🙂", "{0}%s"),
    *("://", "s3://", "postgres://[", "postgres://h:99999", "file:", "NaN", "1e999", "-1", "²"),
    *("0001-01-01T00:00:00+23:59", "1900-01-01T00:00:00Z", "9000-12-31T23:59:59Z"),
    *("9999-12-31T23:59:59-23:59", "* * * * *", "0 0 31 2 *", "@daily", "select", "select * from"),
    "".join(f"{n * 7919 % 10007:x}" for n in range(3000)),  # too long for an index, even packed
]


def _places(value, path=()):
    """The way to each part of it, less the labels that nothing reads."""
    steps = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for step in steps:
        if step not in ("_producer", "_schemaURL"):
            yield (*path, step)
            yield from _places(value[step], (*path, step))


def mutated(original, chance, changes):
    value = copy.deepcopy(original)
    for _ in range(changes):
        # By depth first, or the longest facet would get nearly every change.
        found = list(_places(value)) or [("a",)]
        depth = chance.choice(found)[: chance.randint(2, 12)]
        *way, last = chance.choice([each for each in found if len(each) == len(depth)])
        parent, other = _at(value, way), _at(original, chance.choice(list(_places(original))))
        match chance.randrange(8):
            case 0 if parent:
                del parent[last]
            case 1:
                parent[last] = copy.deepcopy(other)
            case 2 if isinstance(parent, list):
                parent.append(copy.deepcopy(parent[last]))
            case 3 if isinstance(parent, dict):
                parent[chance.choice([v for v in ODD_VALUES if type(v) is str])] = parent.get(last)
            case _:
                alike = [v for v in ODD_VALUES if parent and type(v) is type(parent[last])]
                parent[last] = copy.deepcopy(
                    chance.choice(chance.choice([alike or [0], ODD_VALUES]))
                )
    return value


def _at(value, way):
    for step in way:
        value = value[step]
    return value


def with_each_odd_value(original):
    """Copies in which one part is replaced by an odd value of its type, or one key is added."""
    for *way, last in _places(original):
        for odd in ODD_VALUES:
            if type(odd) is type(_at(original, way)[last]):
                value = copy.deepcopy(original)
                _at(value, way)[last] = odd
                yield value
    yield from (original | {odd: 1} for odd in ("\x00", "\ud800"))

"""Regular expressions must match alike on every Python that the project supports.

Before 3.11.5, and so on Debian 12, a possessive repeat of a group may keep what a failed last round
has matched: https://github.com/python/cpython/issues/106052. An atomic group has no such fault.
"""

import re

import pytest

from tests.test_architecture import source_files

# A closing brace ends a part of an f-string, which may be a group.
POSSESSIVE_GROUP = re.compile(r"(?<!\\)(?:[)}][*+?]|\)\{[\d,]+\})\+")


def test_no_group_is_repeated_possessively():
    found = [
        f"{module}: {line.strip()}"
        for module, file in source_files().items()
        for line in file.read_text(encoding="utf-8").splitlines()
        if POSSESSIVE_GROUP.search(line)
    ]
    assert found == [], "Write (?>(?:...)*) in place of (?:...)*+"


@pytest.mark.parametrize("pattern", ["(?:ab?c)*+", "(ab)++", "(ab){2,}+", "{_GAP}*+"])
def test_each_way_to_write_it_is_noticed(pattern):
    assert POSSESSIVE_GROUP.search(pattern)

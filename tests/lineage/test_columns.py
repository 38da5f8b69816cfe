from hypothesis import given
from hypothesis import strategies as st

from downriver.lineage.columns import overlaps, without_overlap

NAMES = st.lists(st.text("aAb.", max_size=5), max_size=6)


@given(NAMES, NAMES)
def test_the_quick_way_agrees_with_comparing_each_pair(columns, others):
    expected = [column for column in columns if not overlaps(column, others)]
    assert without_overlap(columns, others) == expected

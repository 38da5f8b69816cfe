from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from downriver.contracts.threshold import Threshold

ends = st.integers(-3, 3).map(Decimal)
thresholds = st.one_of(
    st.builds(Threshold.of, st.sampled_from(["=", "!=", "<", "<=", ">", ">="]), ends),
    st.builds(Threshold, ends, ends, st.booleans(), st.booleans(), st.booleans()),
)
VALUES = [Decimal(halves) / 2 for halves in range(-8, 9)]


@given(thresholds)
def test_a_negated_threshold_accepts_exactly_the_other_values(threshold):
    assert all(threshold.holds(value) != threshold.negated().holds(value) for value in VALUES)


@given(thresholds, thresholds)
def test_covering_agrees_with_trying_every_value(wide, narrow):
    assert wide.covers(narrow) == all(wide.holds(v) for v in VALUES if narrow.holds(v))

from datetime import UTC

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import text

TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\x00")) | st.sampled_from(
    ["NULL", "null", "", " a ", "{a,b}", '"', "\\"]
)
LISTS = {
    "text": st.lists(TEXTS) | st.lists(TEXTS | st.none()),
    "bigint": st.lists(st.integers(-(2**63), 2**63 - 1)),
    "timestamptz": st.lists(st.datetimes(timezones=st.just(UTC))),
}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.one_of(st.tuples(st.just(kind), lists) for kind, lists in LISTS.items()))
def test_a_list_arrives_as_it_was_sent(db, sent):
    kind, values = sent
    assert db.scalar(text(f"SELECT CAST(:values AS {kind}[])"), {"values": values}) == values

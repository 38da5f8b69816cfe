from datetime import UTC

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import text

from downriver.store.ids import stable_id
from downriver.store.lookup import ANY_ID, Ids, rows_of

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


def test_thousands_of_ids_are_looked_up_and_no_table_is_read_whole(engine):
    ids = [stable_id(str(number)) for number in range(5000)]
    scanned = text("SELECT seq_tup_read FROM pg_stat_xact_user_tables WHERE relname = 'things'")
    query = f"SELECT id FROM things WHERE id = {ANY_ID}"
    with engine.begin() as db:
        db.execute(text("CREATE TABLE things (id uuid PRIMARY KEY)"))
        db.execute(text("INSERT INTO things SELECT unnest(:ids)"), {"ids": Ids(ids)})
        db.execute(text("ANALYZE things"))
        found = rows_of(db, query, [*ids[1000:], stable_id("other")])
        assert sorted(found) == sorted((each,) for each in ids[1000:])
        assert db.scalar(scanned) == 0

"""Looking up many ids gives the same answers as looking up a few."""

import random
from datetime import UTC, datetime, timedelta, timezone

import pytest
from sqlalchemy import text

from downriver.lineage.traverse import name_resolver
from downriver.store import lookup
from downriver.store.ids import stable_id
from tests.support.events import at, dataset, run_event


def test_times_arrive_as_they_were_sent(db):
    times = [
        datetime(1, 1, 2, tzinfo=UTC),
        datetime(1999, 12, 31, 23, 59, 59, 999_999, tzinfo=UTC),
        datetime(9000, 3, 1, 0, 0, 0, 1, tzinfo=timezone(timedelta(hours=-3, minutes=-30))),
    ]
    for sent in (times, []):
        assert db.scalar(text("SELECT :times"), {"times": lookup.Times(sent)}) == sent


@pytest.mark.parametrize(("rows", "left"), [(0, 0), (999, 500), (1000, 1000), (1001, 1000)])
def test_ids_are_narrowed_only_by_a_table_that_was_read_whole(db, rows, left):
    ids = [stable_id(str(number)) for number in range(0, 2000, 2)]
    stored = lookup.Ids([stable_id(str(number)) for number in range(rows)])
    db.execute(text("CREATE TEMP TABLE kept (id uuid)"))
    db.execute(text("INSERT INTO kept SELECT unnest(:ids)"), {"ids": stored})

    assert len(lookup.narrowed(db, ids, "kept", "id")) == left


@pytest.mark.parametrize("aliased", [2, 12])
def test_an_impact_is_the_same_where_small_tables_are_read_whole(platform, monkeypatch, aliased):
    def path(number):
        table = {"namespace": dataset("t")["namespace"], "name": f"t{number}", "type": "TABLE"}
        return dataset(f"/t{number}", "s3://lake", symlinks={"identifiers": [table]})

    tables = [path(number) if number < aliased else f"t{number}" for number in range(12)]
    random.Random(0).shuffle(tables)
    dropped = dataset("t11", lifecycleStateChange={"lifecycleStateChange": "DROP"})
    platform.configure(consumers=[{"name": "board", "reads": ["u3"]}])
    platform.send(
        run_event("fan out", inputs=["source"], outputs=tables),
        [run_event(f"job {n}", inputs=[each], outputs=[f"u{n}"]) for n, each in enumerate(tables)],
        run_event("job 3", "FAIL", at(1)),
        run_event("drop", when=at(2), outputs=[dropped]),
    )
    platform.work(at(3))
    expected = platform.get("/impact", name="source")
    for module in (lookup, name_resolver):
        monkeypatch.setattr(module, "MANY_IDS", 5)

    assert platform.get("/impact", name="source") == expected
    assert len(expected["datasets"]) == 23
    assert [each["status"] for each in expected["consumers"]] == ["not_refreshed"]

"""One dataset has many names, and two datasets never share one by accident."""

import pytest

from downriver.lineage.names import dataset_name
from tests.support.events import NAMESPACE, at, dataset, dataset_event, run_event

FLINK = "https://github.com/OpenLineage/OpenLineage/tree/1.30.0/integration/flink"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("postgres://db:5432", "t"), ("PostgreSQL://user:p@ss@DB/?sslmode=require", "t")),
        (("postgres://db", "t"), ("postgres://me:a/b?c@db:5432?user=me@example.com", "t")),
        (("mysql://db", "t"), ("jdbc:mysql://db:3306", "t")),
        (("sqlserver://db", "t"), ("sqlserver://db:1433;password=x", "t")),
        (("snowflake://acme", "DB.S.T"), ("snowflake://ACME", "db.s.t")),
        (("s3://lake", "/orders"), ("s3a://lake", "/orders/dt=2026-01-01/hour=3/part-0.parquet")),
        (("gs://lake", "raw/dt=1/orders.csv"), ("gs://lake", "raw/dt=2/orders.csv")),
        (("gs://lake", "orders"), ("gs://lake", "orders/dt=2026-01-01/")),
    ],
)
def test_the_same_dataset(first, second):
    assert dataset_name(*first).id == dataset_name(*second).id


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("postgres://db:5432", "t"), ("postgres://db:5433", "t")),
        (("postgres://db", "T"), ("postgres://db", "t")),
        (
            ("abfss://raw@acct.dfs.core.windows.net", "t"),
            ("abfss://gold@acct.dfs.core.windows.net", "t"),
        ),
        (("https://one:8443/a@b", "t"), ("https://two:8443/a@b", "t")),
        (("Prod", "t"), ("prod", "t")),
        (("a:b", "c"), ("a", "b:c")),
        (("s3://lake", "/env=prod/orders"), ("s3://lake", "/env=dev/orders")),
        (("s3://lake", "/raw/dt=1/orders.csv"), ("s3://lake", "/raw/dt=1/people.csv")),
        (("s3://lake", "/a=1"), ("s3://lake", "/a=2")),
        (("kafka://broker", "t/a=1"), ("kafka://broker", "t/a=2")),
    ],
)
def test_different_datasets(first, second):
    assert dataset_name(*first).id != dataset_name(*second).id


def path(table, kind="TABLE", name="/data"):
    link = {"namespace": NAMESPACE, "name": table, "type": kind}
    return dataset(name, "s3://lake", symlinks={"identifiers": [link]})


def test_credentials_in_a_namespace_are_never_shown(platform):
    platform.send(
        run_event("job", outputs=[dataset("t", "postgres://me:hunter2@db:5432?password=hunter2")])
    )
    assert platform.dataset("t")["namespace"] == "postgres://db:5432"


def test_a_name_of_any_length_is_stored_listed_and_found(platform):
    names = ["".join(chr(0x4E00 + n * 7 % 9000) for n in range(6000)) + end for end in "ab"]
    platform.send(
        run_event(names[0], inputs=names[:1], outputs=[dataset(names[1], **{names[0]: {}})])
    )
    assert platform.names(limit=1) == names
    assert platform.downstream(names[0]) == set(platform.reached(job=names[0])) == {names[1]}


def test_an_alias_applies_to_past_events_can_be_taken_back_and_leaves_ids_working(platform):
    platform.send(
        run_event("write", inputs=["a"], outputs=[dataset("b", "postgres://other")]),
        run_event("read", inputs=["b"], outputs=["c"]),
    )
    old_id = platform.dataset("b", namespace="postgres://other")["id"]
    platform.configure(aliases={NAMESPACE: ["postgres://other:5432"]})
    assert (platform.downstream("a"), platform.names()) == ({"b", "c"}, ["a", "b", "c"])
    assert platform.get(f"/datasets/{old_id}") == platform.dataset("b")
    assert platform.dataset("c", namespace="postgres://other")["namespace"] == NAMESPACE
    platform.configure()
    assert (platform.downstream("a"), platform.names()) == ({"b"}, ["a", "b", "b", "c"])
    assert platform.get(f"/datasets/{old_id}")["namespace"] == "postgres://other"


def test_a_path_joins_only_its_newest_table_until_the_link_is_deleted(platform):
    platform.send(
        run_event("write", when=at(2), inputs=["a"], outputs=[path("new")]),
        run_event("write", when=at(1), inputs=["a"], outputs=[path("old")]),
        run_event("read_new", inputs=["new"], outputs=["x"]),
        run_event("read_old", inputs=["old"], outputs=["y"]),
    )
    assert platform.downstream("a") == {"new", "x"}
    platform.send(dataset_event(dataset("/data", "s3://lake", symlinks={"_deleted": True}), at(3)))
    assert platform.downstream("a") == {"/data"}


def test_a_table_that_links_to_its_location_keeps_its_name(platform):
    location = {"namespace": "s3://lake", "name": "/data", "type": "LOCATION"}
    platform.send(
        run_event("write", outputs=[dataset("t", symlinks={"identifiers": [location]})]),
        run_event("read", inputs=[dataset("/data", "s3://lake")], outputs=["x"]),
    )
    assert platform.edges() == {("t", "x")}


def test_flinks_symlinks_join_nothing(platform):
    platform.send(
        run_event("job", inputs=[path("t", name="one"), path("t", name="two")], producer=FLINK)
    )
    assert platform.names() == ["one", "two"]


def test_a_table_swap_fuses_nothing(platform):
    def rename(old, new, when):
        change = {
            "lifecycleStateChange": "RENAME",
            "previousIdentifier": {"namespace": NAMESPACE, "name": old},
        }
        return run_event(
            f"to_{new}", when=when, outputs=[dataset(new, lifecycleStateChange=change)]
        )

    for day in (0, 1):
        platform.send(
            run_event("build", when=at(days=day), inputs=["a"], outputs=["next"]),
            rename("live", "previous", at(1, days=day)),
            rename("next", "live", at(2, days=day)),
        )
    assert platform.edges() == {("a", "live"), ("live", "previous")}
    assert platform.reached("/upstream", name="previous", column="c", depth=1) == {"live": ["c"]}
    assert platform.downstream("a", depth=1, at=at(0.5, days=1).isoformat()) == {"next"}


def test_configured_patterns_fold_dated_names(platform):
    platform.send(
        [
            run_event("load", when=at(days=d), inputs=[f"logs_2026030{d}"], outputs=["t"])
            for d in (1, 2)
        ]
    )
    platform.configure(partitions=[{"match": "logs_20[0-9]*", "name": "logs"}])
    platform.send(run_event("load", when=at(days=3), inputs=["logs_20260303"], outputs=["t"]))
    assert platform.edges() == {("logs", "t")}
    assert platform.downstream("logs_20260302") == {"t"}

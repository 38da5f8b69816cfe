import pytest

from tests.support.events import at, column_lineage, dataset, run_event


def names(graph, node_type="dataset"):
    return [node["name"] for node in graph["nodes"] if node["type"] == node_type]


def node(graph, name):
    (found,) = [each for each in graph["nodes"] if each["name"] == name]
    return found


def edges(graph):
    named = {None: None} | {each["id"]: each["name"] for each in graph["nodes"]}
    return {tuple(named[e[end]] for end in ("source", "job_id", "target")) for e in graph["edges"]}


def graph_of(platform, name, route="/graph", **query):
    return platform.get(route, dataset_id=platform.dataset(name)["id"], **query)


def step(source, target, when=None, **facets):
    return run_event(
        f"make_{target}", "COMPLETE", when or at(), [source], [dataset(target, **facets)]
    )


@pytest.fixture
def chain(platform):
    platform.configure(consumers=[{"name": "board", "reads": ["d"], "owners": ["bi"]}])
    platform.send(
        step("a", "b", columnLineage=column_lineage(x="a.x", y="a.y")),
        step("b", "c", columnLineage=column_lineage(total="b.x")),
        step("b", "other", columnLineage=column_lineage(y="b.y")),
        step("c", "d"),
        run_event("export", inputs=["c"]),
    )
    return platform


def test_a_neighbourhood_counts_what_it_leaves_out(chain):
    graph = graph_of(chain, "b")
    assert names(graph) == ["b", "a", "c", "other"]
    assert edges(graph) == {
        ("a", "make_b", "b"),
        ("b", "make_c", "c"),
        ("b", "make_other", "other"),
    }
    assert (node(graph, "a")["depth"], node(graph, "c")["depth"]) == (-1, 1)
    assert node(graph, "c")["downstream"] == {"total": 2, "hidden": 2}
    assert node(graph, "c")["upstream"] == {"total": 1, "hidden": 0}
    deep = graph_of(chain, "c", upstream=0, downstream=2)
    assert edges(deep) == {("c", "make_d", "d"), ("c", "export", None), ("d", None, "board")}
    assert node(deep, "board")["owners"] == ["bi"]


def test_a_graph_starts_from_a_job_or_a_consumer(chain):
    assert edges(chain.get("/graph", job_id=chain.job("make_c")["id"])) == {("b", "make_c", "c")}
    (board,) = chain.items("/consumers")
    assert names(chain.get("/graph", consumer_id=board["id"], upstream=2)) == ["d", "c"]
    assert [each["name"] for each in chain.get(f"/consumers/{board['id']}")["inputs"]] == ["d"]
    assert chain.http.get("/api/v1/graph").status_code == 400


def test_a_column_is_traced_both_ways(chain):
    graph = graph_of(chain, "b", column="x", downstream=2)
    traced = {each["name"]: each["columns"] for each in graph["nodes"] if each["type"] == "dataset"}
    assert traced == {"a": ["x"], "b": ["x"], "c": ["total"], "d": None}
    links = [link for edge in graph["edges"] for link in edge["column_links"]]
    assert sorted((k["input_column"], k["output_column"]) for k in links) == [
        ("x", "total"),
        ("x", "x"),
    ]


def test_the_graph_goes_back_in_time_through_cycles_and_dropped_tables(platform):
    dropped = dataset("tmp", lifecycleStateChange={"lifecycleStateChange": "DROP"})
    platform.send(step("a", "tmp"), step("tmp", "b"), step("b", "a"), step("a", "new", at(days=2)))
    platform.send(run_event("tidy", when=at(days=1), outputs=[dropped]))
    assert edges(graph_of(platform, "a", downstream=9)) == {
        ("a", "make_b", "b"),
        ("b", "make_a", "a"),
        ("a", "make_new", "new"),
    }
    assert names(graph_of(platform, "a", upstream=0, at=at(5).isoformat())) == ["a", "tmp"]


def test_a_hub_is_expanded_a_page_at_a_time_with_the_unhealthy_first(platform):
    failed = {"dataQualityAssertions": {"assertions": [{"assertion": "unique", "success": False}]}}
    platform.send([step("hub", f"child_{n:02}") for n in range(45)], step("side", "child_20"))
    platform.send(run_event("test", inputs=[dataset("child_33") | {"inputFacets": failed}]))
    platform.work(at(5))
    graph = graph_of(platform, "hub", fanout=3)
    assert names(graph) == ["hub", "child_33", "child_00", "child_01"]
    assert graph["nodes"][0]["downstream"] == {"total": 45, "hidden": 42}
    sick = node(graph, "child_33")
    assert (sick["health"], sick["kinds"], sick["state"]) == (
        "failing",
        ["check_failed"],
        "bad_data",
    )
    assert len(names(graph_of(platform, "hub", fanout=30, limit=7))) == 7

    seen, cursor = [], {}
    for _ in range(3):
        page = graph_of(platform, "hub", "/graph/neighbours", **cursor)
        seen += names(page)[1:]
        cursor = {"cursor": page["next"]}
    assert (len(seen), len(set(seen)), page["total"], page["next"]) == (45, 45, 45, None)
    side = platform.dataset("side")["id"]
    found = graph_of(platform, "hub", "/graph/neighbours", q="D_20", shown=side)
    assert names(found) == ["hub", "child_20"]
    assert side in {edge["source"] for edge in found["edges"]}


def test_the_impact_table_filters_pages_and_exports(chain):
    start = {"dataset_id": chain.dataset("a")["id"]}
    rows = chain.items("/impact-rows", **start, limit=2, type=["dataset", "consumer"])
    assert [(row["name"], row["depth"], row["via"] and row["via"]["name"]) for row in rows] == [
        ("board", None, None),
        ("b", 1, "a"),
        ("c", 2, "b"),
        ("other", 2, "b"),
        ("d", 3, "c"),
    ]
    assert chain.get("/impact-rows", **start, limit=1)["total"] == 10
    assert chain.names("/impact-rows", **start, team="bi") == ["board"]
    assert chain.names("/impact-rows", **start, column="y", q="OTH") == ["make_other", "other"]
    assert chain.names("/impact-rows", **start, health="failing") == []
    assert chain.names("/impact-rows", **start, direction="upstream") == []
    csv = chain.http.get("/api/v1/impact-rows", query_string=start | {"format": "csv", "limit": 1})
    assert len(csv.text.splitlines()) == 11

import csv
import io

import pytest
import yaml

from downriver_server.resources.catalog.impact import ImpactSchema
from tests.support.events import at, column_lineage, dataset, run_event


@pytest.fixture
def api(platform):
    platform.send(
        run_event(
            "one",
            inputs=["a"],
            outputs=[dataset("=cmd|100%", owner="@ann", columnLineage=column_lineage(v="a.x"))],
        ),
        run_event("two", inputs=[dataset("twin", "x")], outputs=[dataset("twin", "y")]),
        [run_event("two", when=at(minute)) for minute in range(1, 4)],
    )
    return platform


def refusal(api, path, **query):
    response = api.http.get(f"/api/v1{path}", query_string=query)
    assert response.content_type == "application/problem+json"
    assert response.json["status"] == response.status_code
    return response.json


def test_lists_page_without_gaps_or_repeats(api):
    assert api.items("/datasets", limit=1) == api.get("/datasets")["items"]
    runs = api.items(f"/jobs/{api.job('two')['id']}/runs", limit=3)
    assert [run["ended_at"][11:16] for run in runs] == ["10:03", "10:02", "10:01", "10:00"]


def test_search_takes_its_text_literally(api):
    assert [api.names(q=text) for text in ("%", "_", "TWI", "\x00")] == [
        ["=cmd|100%"],
        [],
        ["twin", "twin"],
        [],
    ]
    assert (api.names(namespace="x"), api.names("/jobs", q="N")) == (["twin"], ["one"])


def test_an_ambiguous_name_lists_its_candidates(api):
    problem = refusal(api, "/impact", name="twin")
    assert (problem["status"], [each["namespace"] for each in problem["candidates"]]) == (
        400,
        ["x", "y"],
    )


@pytest.mark.parametrize(
    ("path", "query", "status", "detail"),
    [
        ("/impact", {"name": "win"}, 404, "Names that hold it: twin"),
        ("/impact", {}, 400, "Give either name"),
        ("/impact", {"name": "a", "at": "noon"}, 400, "at: "),
        ("/impact", {"name": "a", "depth": -1}, 400, "depth: "),
        ("/upstream", {"job": "three"}, 404, "No job is named 'three'"),
        ("/datasets", {"limit": 1001}, 400, "limit: "),
        ("/datasets", {"cursor": "größe"}, 400, "cursor: "),
        ("/datasets", {"cursor": "WyJhIiwiYiJd"}, 400, "cursor: "),
        ("/datasets/nope", {}, 404, "No dataset has the id"),
        ("/jobs/nope/runs", {}, 404, "No job has the id"),
        ("/incidents", {"state": "closed"}, 400, "state: "),
        ("/incidents/99999999999999999999", {}, 404, "No incident"),
        ("/lineage/batch", {}, 405, "not allowed"),
        ("/nothing", {}, 404, "not found"),
    ],
)
def test_a_bad_question_gets_a_problem_document(api, path, query, status, detail):
    problem = refusal(api, path, **query)
    assert (problem["status"], detail in problem["detail"]) == (status, True)


def test_an_offset_whose_plus_was_not_escaped_is_understood(api):
    answers = [
        api.http.get(f"/api/v1/impact?name=a&at=2026-03-02T{t}:30:00+01:00").json for t in (10, 11)
    ]
    assert [len(each["datasets"]) for each in answers] == [0, 1]


def test_an_impact_is_what_its_schema_says(api):
    api.configure(consumers=[{"name": "board", "reads": ["a"]}])
    impact = api.get("/impact", name="a", column="x")
    assert impact["consumers"]
    assert impact["datasets"][0]["column_links"]
    assert ImpactSchema().validate(impact) == {}


def test_csv_carries_no_formula(api):
    asked = api.http.get("/api/v1/impact?name=a&format=csv")
    assert asked.text == api.http.get("/api/v1/impact?name=a", headers={"Accept": "text/csv"}).text
    table, job = csv.DictReader(io.StringIO(asked.text))
    assert (table["name"], table["via"], table["owners"], job["kind"]) == (
        "'=cmd|100%",
        "a",
        "'@ann",
        "job",
    )


def test_the_openapi_document_has_every_route(api):
    documented = set(api.get("/openapi.json")["paths"])
    routes = [rule.rule for rule in api.http.application.url_map.iter_rules()]
    served = {route for route in routes if route.startswith("/api/") and "openapi" not in route}
    assert len(documented) == len(served)
    assert {"/api/v1/lineage", "/api/v1/impact", "/api/v1/jobs/{job_id}/runs"} <= documented


def test_the_openapi_document_says_how_a_bad_parameter_is_refused(api):
    responses = api.get("/openapi.json")["paths"]["/api/v1/jobs"]["get"]["responses"]
    assert str(api.http.get("/api/v1/jobs?limit=0").status_code) in responses
    assert "422" not in responses


def test_every_list_takes_a_limit_of_1000(api):
    document = api.get("/openapi.json")
    limits = {}
    for path, route in document["paths"].items():
        answer = route.get("get", {}).get("responses", {}).get("200", {}).get("content", {})
        name = answer.get("application/json", {}).get("schema", {}).get("$ref", "").split("/")[-1]
        if "next" in document["components"]["schemas"].get(name, {}).get("properties", ()):
            parameters = {
                each["name"]: each["schema"] for each in route["get"].get("parameters", ())
            }
            limits[path] = parameters.get("limit", {}).get("maximum")
    assert len(limits) > 25
    assert {path: most for path, most in limits.items() if most != 1000} == {}


def test_the_doctor_lists_what_is_unowned_unwritten_and_silent(api):
    report = api.get("/doctor")
    assert not report["rebuild_due"]
    assert [each["name"] for each in report["unowned_datasets"]["items"]] == ["a", "twin", "twin"]
    assert [each["name"] for each in report["unwritten_datasets"]["items"]] == ["a", "twin"]
    assert [each["namespace"] for each in report["silent_producers"]["items"]] == ["jobs"]


def test_the_doctor_offers_the_url_for_a_namespace_without_its_scheme(platform):
    written = {"trino://q:8080": "t", "s3://lake": "t", "mysql://sales": "t", "kafka://k": "t"}
    read = {"q:8080": "t", "q:8081": "t", "lake": "t", "sales": "other", "k:9092": "other"}
    inputs, outputs = ([dataset(n, space) for space, n in each.items()] for each in (read, written))
    platform.send(run_event("job", inputs=inputs, outputs=outputs))
    offered = yaml.safe_load(platform.get("/doctor")["aliases_to_add"])
    assert offered["aliases"] == {
        "trino://q:8080": ["q:8080"],
        "s3://lake": ["lake"],
        "kafka://k": ["k:9092"],
    }
    platform.configure(**offered)
    assert platform.get("/doctor")["aliases_to_add"] is None


def test_the_doctor_tells_a_split_database_from_a_second_one(platform):
    def copy(host):
        return run_event(
            host,
            inputs=[dataset("a", f"postgres://{host}")],
            outputs=[dataset("b", f"postgres://{host}")],
        )

    platform.send(copy("prod"), copy("dev"))
    assert platform.get("/doctor")["aliases_to_add"] is None
    platform.send(run_event("report", inputs=[dataset("b", "postgres://prod.internal")]))
    assert (
        platform.get("/doctor")["split_databases"]["items"][0]["other"]
        == "postgres://prod.internal"
    )

"""How the server hands out the UI's files."""

import pytest

from downriver_server import ui


@pytest.fixture
def built(tmp_path, monkeypatch):
    (tmp_path / "assets").mkdir()
    (tmp_path / "index.html").write_text("the index")
    (tmp_path / "assets/index-abc.js").write_text("the script")
    monkeypatch.setattr(ui, "BUILT", tmp_path)
    return tmp_path


def test_every_page_is_the_index_and_is_never_stale(platform, built):
    for path in ("/", "/incidents/7", "/datasets/", "/lineage?dataset=1", "/apiary"):
        response = platform.http.get(path)
        assert (response.status_code, response.text) == (200, "the index")
        assert response.cache_control.no_cache


def test_an_asset_is_cached_for_good(platform, built):
    with platform.http.get("/assets/index-abc.js") as response:
        assert (response.text, response.mimetype) == ("the script", "text/javascript")
        assert response.cache_control.immutable
        assert response.cache_control.max_age >= 365 * 24 * 3600


def test_what_is_no_page_stays_a_problem_document(platform, built):
    unknown = ["/api", "/api/v1/nothing", "/api/v2/datasets", "/assets/gone.js", "/assets/a/b"]
    answers = [platform.http.get(path) for path in [*unknown, "/assets/..%2Findex.html"]]
    answers.append(platform.http.post("/api/v1/nothing"))
    kinds = {(each.status_code, each.mimetype) for each in answers}
    assert kinds == {(404, "application/problem+json")}


def test_a_program_that_asks_for_json_is_pointed_to_the_api(platform, built):
    answer = platform.http.get("/", headers={"Accept": "application/json"}).json
    assert platform.http.get(answer["openapi"]).json["info"]["version"] == answer["version"]


def test_without_a_build_a_page_says_how_to_get_one(platform, built):
    (built / "index.html").unlink()
    response = platform.http.get("/incidents/7")
    assert response.mimetype == "text/html"
    assert "Node.js" in response.text
    assert "make ui" in response.text

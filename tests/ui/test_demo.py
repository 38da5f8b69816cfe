"""An engineer on call, in the real demo. The tests that change it come last."""

import csv
import re
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from downriver.cli.main import main
from downriver.node_status.model import NodeStatus
from tests.support.demo_story import assert_tells_the_demos_story
from tests.support.statuses import LISTS, the_one_status
from tests.ui.browser import PHONE
from tests.ui.demo import incident_of, pages_of, running_demo

pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def demo(browser, tmp_path_factory):
    with running_demo(tmp_path_factory.mktemp("demo")) as demo:
        yield demo


@pytest.fixture
def url(demo):
    return demo.url


def test_the_demo_prints_its_incidents_and_its_alert(demo):
    assert_tells_the_demos_story(demo.log.read_text())


@pytest.mark.integration
def test_every_page_is_sound_in_both_themes_and_asks_for_no_whole_list(demo, tab):
    faults = {}
    for name, address in pages_of(demo).items():
        page = tab.open(address)
        found = tab.violations() + page.get_by_role("alert").all_inner_texts()
        found += re.findall(r"NaN|undefined|\[object", page.locator("main").inner_html())
        faults |= {name: found} if found else {}
    assert faults == {}

    # Whatever can be limited was.
    takes_a_limit = "|".join(
        re.sub(r"{\w+}", "[^/]+", path)
        for path, route in demo.get("/openapi.json")["paths"].items()
        if any(each["name"] == "limit" for each in route.get("get", {}).get("parameters", ()))
    )
    lists = [
        url
        for each in tab.requests
        if re.fullmatch(takes_a_limit, (url := urlsplit(each.url)).path)
    ]
    assert len(lists) > 50
    assert [each.path for each in lists if "limit" not in parse_qs(each.query)] == []


def label_of(status):
    return "Healthy" if status == "ok" else status.replace("_", " ").capitalize()


def rows_by_id(page):
    """The text of each row of the page's table, by the id that its link leads to."""
    rows = page.locator("tbody tr").evaluate_all(
        "rows => rows.map(row => [row.querySelector('a').href, row.innerText])"
    )
    return {re.search(r"[\da-f-]{36}", link)[0]: text for link, text in rows}


@pytest.mark.integration
def test_every_node_has_the_same_status_in_the_api_the_commands_and_the_pages(demo, tab):
    def listed():
        return [each["status"] for path in LISTS.values() for each in demo.items(path)]

    before = listed()
    try:
        assert_one_status_everywhere(demo, tab)
    except AssertionError:
        # The demo's hourly job runs no more, and so turns late once, perhaps during this test.
        if listed() == before:
            raise
        demo.wait_until_idle()
        assert_one_status_everywhere(demo, tab)


def assert_one_status_everywhere(demo, tab):
    nodes = the_one_status(demo)
    statuses = {node["id"]: node["status"] for node in nodes}
    assert {"failing", "bad_data", "not_refreshed", "at_risk", "ok"} <= {*statuses.values()}

    def printed(*arguments):
        done = CliRunner().invoke(main, arguments, env={"DOWNRIVER_URL": demo.url})
        assert done.exit_code == 0, done.output
        return done.output

    for node in nodes:
        kind, label = node["type"], label_of(node["status"])
        page = tab.open(f"{LISTS[kind]}/{node['id']}")
        expect(page.locator("main header [data-tone]").first).to_have_text(label)
        if kind != "consumer":
            named = [node["name"], "--namespace", node["namespace"], *["--job"] * (kind == "job")]
            problem = f"  {label.lower()}" if NodeStatus(node["status"]).is_problem else ""
            assert printed("impact", *named).startswith(
                f"{node['name']}{problem}  {node['namespace']}"
            )
            tab.open(f"{LISTS[kind]}?{urlencode({'q': node['name']})}")
            assert f"\t{label}" in rows_by_id(page)[node["id"]].replace("\n", "")

        tab.open(f"/lineage?{kind}={node['id']}")
        box = page.get_by_role("figure").get_by_title(node["name"], exact=True).first
        expect(box.get_by_role("img", name=label, exact=True)).to_be_visible()
        for key, text in rows_by_id(page).items():
            assert f"\t{label_of(statuses[key])}" in text.replace("\n", "")


def test_a_token_is_refused_with_the_reason_while_the_demo_runs(demo):
    home = str(demo.folder / "home")
    demo.run("token", "create", "ci", "--scope", "read", "--home", home, exit_code=2)
    assert "Stop what runs there" in demo.run("token", "list", "--home", home, exit_code=2).stderr


def test_what_an_incident_has_reached_never_looks_well(demo, tab):
    page = tab.open(f"/datasets/{demo.dataset('shop.analytics.daily_revenue')['id']}")
    expect(page.locator("main header").first).to_contain_text("Bad data")
    expect(page.locator("main")).not_to_contain_text(re.compile("Healthy|Health score"))

    tab.open(f"/lineage?dataset={demo.dataset('web/campaign_visits')['id']}")
    expect(page.get_by_title("campaign_dashboard", exact=True)).to_contain_text("Bad data")

    tab.open(f"{page.url}&column=nope")
    expect(page.get_by_text("has no column named nope")).to_be_visible()

    tab.open("/?team=growth")
    expect(tab.region("Unresolved incidents").get_by_role("listitem").first).to_be_visible()


def test_a_late_table_shows_its_age_and_a_tested_one_its_failure(demo, tab):
    page = tab.open(f"/datasets/{demo.dataset('shop.landing.tickets')['id']}")
    expect(tab.region("Freshness")).to_contain_text(re.compile(r"Freshness\dd.* at .*no new rows"))
    expect(tab.region("Freshness").get_by_role("img", name="Failing")).to_be_visible()

    tab.open(f"/datasets/{demo.dataset('shop.staging.stg_refunds')['id']}?tab=checks")
    expect(page.locator("tbody tr").first).to_contain_text("Failed")


@pytest.mark.parametrize(
    ("kind", "dataset", "evidence"),
    [
        ("code_change", "", r"-\s+round\(amount_cents / 100.0, 2\).*\+\s+round\(amount_cents, 2\)"),
        ("schema_change", "", r"- carrier\s+text\+ carrier_code\s+text"),
        ("run_failed", "", "OutOfMemoryError: Java heap space"),
        ("check_failed", "invoices", "Missing from the copy"),
    ],
)
def test_an_incident_shows_its_evidence(demo, tab, kind, dataset, evidence):
    tab.open(f"/incidents/{incident_of(demo, kind, dataset)}")
    expect(tab.region("Root cause")).to_contain_text(re.compile(evidence))
    if kind == "code_change":
        expect(tab.page.locator("mark")).to_have_text("/ 100.0")


def test_a_column_is_found_by_keyboard_and_traced(tab):
    page = tab.open("/")
    page.keyboard.press("/")
    page.keyboard.type("amount_cents")
    results = page.get_by_role("listbox").get_by_role("option")
    expect(results).to_have_count(4)
    for _ in range(2):
        page.keyboard.press("ArrowDown")
    expect(results.and_(page.locator("[aria-selected=true]"))).to_contain_text("raw.payments")
    assert tab.violations() == []
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Trace this column").click()

    graph = page.get_by_role("figure", name="Lineage graph")
    expect(
        graph.get_by_title("shop.staging.stg_payments", exact=True).locator("code")
    ).to_have_text("amount")
    expect(graph.get_by_title("shop.exports.ledger", exact=True).locator("code")).to_have_text(
        "collected"
    )

    page.get_by_label("Trace a column").select_option("method")
    expect(
        graph.get_by_title("shop.staging.stg_payments", exact=True).locator("code")
    ).to_have_text("method")
    expect(graph).not_to_contain_text("amount")


def test_the_impact_table_is_filtered_and_exported(demo, tab):
    page = tab.open(f"/lineage?dataset={demo.dataset('shop.public.orders')['id']}")
    page.get_by_label("Type").select_option("dataset")
    page.get_by_label("Team").select_option("finance")
    names = ["shop.analytics.daily_revenue", "shop.analytics.weekly_executive_dashboard"]
    expect(page.get_by_role("table").get_by_role("link")).to_have_text(names)

    tab.open(page.url)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    rows = csv.DictReader(download.value.path().read_text().splitlines())
    assert [row["name"] for row in rows] == names


def test_the_overview_leads_to_what_is_wrong_for_a_team(demo, tab):
    page = tab.open("/")
    page.get_by_label("Team").select_option("logistics")
    incidents = tab.region("Unresolved incidents")
    expect(incidents).to_contain_text("carrier_code")
    expect(incidents).not_to_contain_text("raw.invoices")

    page.get_by_role("button", name=re.compile("^Run failed, ")).last.click()
    (finding,) = (
        tab.wait_until_idle().get_by_role("region", name="Anomaly timeline").locator("li").all()
    )
    expect(finding).to_contain_text('column "carrier" does not exist')


def test_what_is_stale_is_one_click_away(demo, tab):
    page = tab.open("/datasets")
    page.get_by_role("link", name="Stale now").click()
    stale = demo.names(stale=True)
    assert "shop.landing.tickets" in stale
    expect(page.get_by_role("table").get_by_role("link")).to_have_text(stale)


def test_the_alerts_link_leads_to_the_cause_which_is_acknowledged_from_a_phone(demo, tab):
    alert = demo.log.read_text().partition("Alert to checkout")[2]
    link, incident_id = re.search(r"(http://\S+/incidents/(\d+))", alert).groups()
    tab.page.set_viewport_size(PHONE)
    page = tab.open(link)

    cause = tab.region("Root cause")
    expect(cause.get_by_role("link", name="shop.landing.orders").first).to_be_visible()
    segment, rest = (cause.get_by_role("figure", name=n) for n in ("country = DE", "The rest"))
    segment.focus()
    expect(segment).to_contain_text("UTC0Failing")
    rest.focus()
    expect(rest).to_contain_text(re.compile(r"UTC3\d\d$"))
    expect(cause).to_contain_text("""WHERE "country" = 'DE'""")
    expect(tab.region("From cause to symptoms")).to_contain_text("weekly_executive_dashboard")
    expect(tab.region("Who was told")).to_contain_text("They own shop.landing.orders")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert tab.violations() == []

    tab.button("Acknowledge").click()
    expect(tab.region("Timeline")).to_contain_text("Acknowledged")
    assert demo.get(f"/incidents/{incident_id}")["state"] == "acknowledged"


def test_an_incident_is_silenced_and_the_silence_ended(demo, tab):
    incident_id = incident_of(demo, "freshness")
    page = tab.open(f"/incidents/{incident_id}")
    tab.button("Silence").click()
    page.get_by_label("Reason").fill("The vendor is down")
    assert tab.violations() == []
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(tab.button("Silence")).to_be_focused()
    assert demo.items("/silences")[0]["match"] == {"incident": [incident_id]}

    tab.open("/operations?tab=silences")
    row = page.get_by_role("row").filter(has_text="The vendor is down")
    row.get_by_role("button", name="End now").click()
    expect(row).to_have_count(0)


def test_an_incident_is_assigned_discussed_and_resolved(demo, tab):
    incident_id = incident_of(demo, "run_failed")
    page = tab.open(f"/incidents/{incident_id}")
    tab.button("Assign").click()
    page.get_by_role("dialog").get_by_label("Name").fill("ml-on-call")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Assigned to ml-on-call").first).to_be_visible()
    page.get_by_label("Comment").fill("Raised the executors' memory")
    tab.button("Comment").click()
    expect(page.get_by_label("Comment")).to_be_empty()
    tab.button("Resolve").click()
    page.get_by_role("dialog").get_by_role("button", name="Resolve").click()
    expect(tab.region("Timeline")).to_contain_text(re.compile("Raised the executors.*Resolved"))
    assert demo.get(f"/incidents/{incident_id}")["state"] == "resolved"


def test_an_anomaly_is_marked_as_the_new_normal(demo, tab):
    page = tab.open(f"/incidents/{incident_of(demo, 'distribution')}")
    tab.button("Mark as expected").click()
    tab.button("The new normal").click()
    page.get_by_role("dialog").get_by_role("button", name="Mark as expected").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    (made,) = demo.items(f"/datasets/{demo.dataset('shop.raw.customers')['id']}/adjustments")
    assert (made["action"], made["column"]) == ("new_normal", "email")

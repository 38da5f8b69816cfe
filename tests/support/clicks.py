"""The truth about examples/spark, for its live run and for its recordings."""

LANDING, LAKE = "landing/clicks", "lake/clicks"
CUSTOMERS, VISITS, ATTENTION = "shop.raw.customers", "web.visits", "shop.reporting.attention"
CLEAN = "clicks.execute_insert_into_hadoop_fs_relation_command.lake_clicks"


def assert_true_graph(downriver, folder):
    """After one good day or more, run in `folder`."""
    landing, lake = f"{folder}/{LANDING}", f"{folder}/{LAKE}"

    # No partition, temporary view, renamed table or dropped table is among them.
    owners = {each["name"]: each["owners"] for each in downriver.items("/datasets")}
    written = {name: ["team-web"] for name in (lake, VISITS, ATTENTION)}
    assert owners == {landing: [], CUSTOMERS: [], **written}
    # The last three pass through web.visits_new, since renamed, or web.scratch, since dropped.
    assert downriver.edges() == {
        (landing, lake),
        (lake, VISITS),
        (CUSTOMERS, VISITS),
        (VISITS, ATTENTION),
    }
    aliases = [each["name"] for each in downriver.dataset(VISITS)["aliases"]]
    assert aliases == [f"{folder}/spark-warehouse/web.db/visits"]

    assert downriver.reached(name=landing, column="page", depth=1) == {lake: ["page"]}
    assert downriver.reached(name=VISITS, column="customer_id") == {}
    assert downriver.reached(name=VISITS, column="seconds") == {ATTENTION: ["attention"]}
    # Only filtered on.
    assert downriver.reached(name=landing, column="agent") == dict.fromkeys(written)
    # The listener tells nothing of `pages`, a count(*), so any column may affect it.
    assert downriver.reached(name=CUSTOMERS, column="email", depth=1) == {VISITS: ["pages"]}

    application = downriver.job("clicks")
    queries = [job for job in downriver.names("/jobs") if job != "clicks"]
    assert CLEAN in queries
    assert {downriver.job(query)["parent_id"] for query in queries} == {application["id"]}
    states = {run["state"] for query in queries for run in downriver.runs(query)}
    assert states == {"completed", "unknown"}
    assert downriver.incidents() == []


def assert_cleaning_failed(downriver, folder):
    """After a day whose clicks cannot be cast."""
    (incident,) = downriver.incidents()
    cause = incident["root_cause"]
    assert (cause["kind"], cause["job"]["name"]) == ("run_failed", CLEAN)
    assert cause["dataset"]["name"] == f"{folder}/{LAKE}"
    (finding,) = incident["findings"]
    assert "[CAST_INVALID_INPUT] The value '12s'" in finding["message"]
    assert incident["owners"] == ["team-web"]
    assert {VISITS, ATTENTION} <= {each["name"] for each in incident["impact"]["datasets"]}

"""The truth about examples/shop, and how to ask a Downriver for the same."""

from tests.support.events import shop_truth

_TRUTH = shop_truth()

OWNERS = {table: sorted(truth["owners"]) for table, truth in _TRUTH["owners"].items()}
EDGES = {(edge["from"], edge["to"]) for edge in _TRUTH["edges"]}
DBT_EDGES = {(edge["from"], edge["to"]) for edge in _TRUTH["edges"] if edge["built_by"] == "dbt"}
DBT_OWNERS = {table: OWNERS[table] for edge in DBT_EDGES for table in edge}
CONSUMERS = {(each["name"], each["type"], each["owner"]) for each in _TRUTH["exposures"]}

USES_OF_AMOUNT = {
    "shop.analytics.stg_payments": ["amount"],
    "shop.analytics.fct_orders": ["amount_paid"],
    "shop.analytics.daily_revenue": ["revenue"],
    "shop.analytics.customer_ltv": ["lifetime_value"],
    "shop.analytics.churn_features": ["lifetime_value"],
}


def owners(downriver):
    return {each["name"]: each["owners"] for each in downriver.items("/datasets")}


def consumers(impact):
    return {(each["name"], each["type"], *each["owners"]) for each in impact["consumers"]}


def ancestors(downriver, job_name):
    """The names of a job's parent, its parent's parent, and so on."""
    names, job = [], downriver.job(job_name)
    while job["parent_id"]:
        job = downriver.get(f"/jobs/{job['parent_id']}")
        names.append(job["name"])
    return names


def states(downriver, job_name):
    """Oldest first."""
    return [run["state"] for run in reversed(downriver.runs(job_name))]

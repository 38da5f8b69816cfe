"""The OpenLineage listener for Spark."""

from downriver.ingest.producers.generic import Producer


class Spark(Producer):
    url_parts = ("/integration/spark",)
    integration = "spark"

    # Its SQL names temporary views as it does tables, and its plans have found the real ones.
    sql_names_datasets = False

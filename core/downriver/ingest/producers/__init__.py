"""Each producer's quirks, in a module of its own. An unknown producer gets the generic path."""

from downriver.ingest.event import Event
from downriver.ingest.facets import JobType
from downriver.ingest.producers.airflow import Airflow
from downriver.ingest.producers.dbt import Dbt
from downriver.ingest.producers.dbt_artifacts import DbtArtifacts
from downriver.ingest.producers.flink import Flink
from downriver.ingest.producers.generic import Producer
from downriver.ingest.producers.spark import Spark
from downriver.ingest.producers.sql_files import SqlFiles

_KNOWN = (DbtArtifacts(), SqlFiles(), Dbt(), Airflow(), Spark(), Flink())
_GENERIC = Producer()


def producer_of(event: Event) -> Producer:
    for producer in _KNOWN:
        if any(part in event.producer for part in producer.url_parts):
            return producer
    job_type = JobType.read(event.job_facets)
    integration = (job_type.integration or "").lower() if job_type else None
    return next((each for each in _KNOWN if each.integration == integration), _GENERIC)

"""Each producer's quirks, in a module of its own. An unknown producer gets the generic path."""

from functools import lru_cache

import msgspec

from downriver.ingest.event import Event
from downriver.ingest.facets import JobType
from downriver.ingest.producers.airflow import Airflow
from downriver.ingest.producers.dbt import Dbt
from downriver.ingest.producers.dbt_artifacts import DbtArtifacts
from downriver.ingest.producers.flink import Flink
from downriver.ingest.producers.generic import Producer
from downriver.ingest.producers.spark import Spark
from downriver.ingest.producers.sql_files import SqlFiles

_BY_INTEGRATION = (Dbt(), Airflow(), Spark(), Flink())
_KNOWN = (DbtArtifacts(), SqlFiles(), *_BY_INTEGRATION)
_GENERIC = Producer()


def producer_of(event: Event) -> Producer:
    return _recognised(event.producer, bytes(event.job_facets.get(JobType.key, b"null")))


@lru_cache(maxsize=256)
def _recognised(url: str, job_type_facet: bytes) -> Producer:
    for producer in _KNOWN:
        if any(part in url for part in producer.url_parts):
            return producer
    job_type = JobType.read({JobType.key: msgspec.Raw(job_type_facet)})
    integration = (job_type.integration or "").lower() if job_type else None
    return next((each for each in _BY_INTEGRATION if each.integration == integration), _GENERIC)

"""An impact in the shape that the API and the alerts share."""

from typing import Any

from downriver.lineage.columns import ColumnLink
from downriver.lineage.impact import Impact
from downriver.lineage.owners import Owners
from downriver.lineage.walk import Reached


def impact_document(impact: Impact, owners: Owners) -> dict[str, Any]:
    of_datasets = owners.of_datasets([dataset.id for dataset, _ in impact.datasets])
    of_jobs = owners.of_jobs([job.id for job in impact.jobs])
    of_consumers = owners.of_consumers([consumer.id for consumer in impact.consumers])
    all_owners = [
        *(name for ownership in of_datasets.values() for name in ownership.names),
        *(name for names in (*of_jobs.values(), *of_consumers.values()) for name in names),
    ]
    return {
        "datasets": [
            {**dataset._asdict(), **_how_reached(reached), "owners": of_datasets[dataset.id].names}
            for dataset, reached in impact.datasets
        ],
        "jobs": [
            {"id": job.id, "namespace": job.namespace, "name": job.name, "owners": of_jobs[job.id]}
            for job in impact.jobs
        ],
        "consumers": [
            {**consumer._asdict(), "owners": of_consumers[consumer.id]}
            for consumer in impact.consumers
        ],
        "owners": list(dict.fromkeys(all_owners)),
        "truncated": impact.truncated,
        "goes_deeper": impact.goes_deeper,
    }


def _how_reached(reached: Reached) -> dict[str, Any]:
    return {
        "depth": reached.depth,
        "via": reached.via,
        "via_job": reached.job_id,
        "origins": sorted(reached.origins),
        "held_up": reached.held_up,
        "columns": None if reached.columns is None else sorted(reached.columns),
        "column_links": [
            {"via": near, **link_document(link)} for near, link in dict.fromkeys(reached.links)
        ],
    }


def link_document(link: ColumnLink) -> dict[str, Any]:
    return {
        "input_column": link.source,
        "output_column": link.target,
        "type": link.type,
        "subtype": link.subtype,
        "origin": link.origin,
    }

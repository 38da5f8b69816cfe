"""An impact in the shape that the API and the alerts share."""

from itertools import chain
from typing import Any

from downriver.lineage.columns import ColumnLink
from downriver.lineage.impact import Impact
from downriver.lineage.owners import Owners
from downriver.lineage.walk import Reached


def impact_document(impact: Impact, owners: Owners) -> dict[str, Any]:
    owners.take_from(impact)
    owned = owners.of_all(*impact.ids)
    return {
        "datasets": [
            {
                "id": key,
                "namespace": namespace,
                "name": name,
                "depth": how.depth,
                "via": how.via,
                "via_job": how.job_id,
                "origins": list(how.origins),
                "held_up": how.held_up,
                "columns": None if how.columns is None else sorted(how.columns),
                "column_links": _links(how) if how.links else [],
                "owners": owned[key],
            }
            for (key, namespace, name), how in impact.datasets
        ],
        "jobs": [
            {"id": job.id, "namespace": job.namespace, "name": job.name, "owners": owned[job.id]}
            for job in impact.jobs
        ],
        "consumers": [each._asdict() | {"owners": owned[each.id]} for each in impact.consumers],
        "owners": list(dict.fromkeys(chain.from_iterable(dict.fromkeys(owned.values())))),
        "truncated": impact.truncated,
        "goes_deeper": impact.goes_deeper,
    }


def _links(how: Reached) -> list[dict[str, Any]]:
    return [{"via": near, **link_document(link)} for near, link in dict.fromkeys(how.links)]


def link_document(link: ColumnLink) -> dict[str, Any]:
    return {
        "input_column": link.source,
        "output_column": link.target,
        "type": link.type,
        "subtype": link.subtype,
        "origin": link.origin,
    }

"""Whether a dataset is fit to publish: no open incident on it, or on anything upstream."""

from typing import Any

from sqlalchemy import Connection

from downriver.config.model import Config
from downriver.contracts.stored import suites_of
from downriver.findings.model import Level, Severity
from downriver.findings.queries import open_findings
from downriver.incidents.records import State, incident_of, incidents_by_id
from downriver.lineage.datasets import find_dataset
from downriver.lineage.pipelines import upstream_graph
from downriver.metrics.states import source_id, tables_of
from downriver.views.incidents import incident_summary


def data_gate(
    db: Connection, config: Config, name: str, namespace: str | None, least: Severity
) -> dict[str, Any]:
    """An acknowledged incident still counts. One whose findings here have resolved does not."""
    dataset = find_dataset(db, name, namespace)
    upstream = set(upstream_graph(db, [dataset.id]))
    # While a source is out of reach, its tables' checks vouch for nothing.
    sources = {suite.source for suite in suites_of(db, upstream) if suite.main_id and suite.source}
    sources |= {table.source for _, table, monitor in tables_of(db, upstream) if monitor}
    findings = open_findings(db, upstream | set(map(source_id, sources)))
    grouped = incident_of(db, [finding.id for finding in findings])
    # These are about to become an incident, and must not slip through in the meantime.
    waiting = [
        finding.message
        for finding in findings
        if finding.id not in grouped and (finding.level is Level.FAILING or least is Severity.LOW)
    ]
    blocking = [
        incident_summary(db, config, incident)
        for incident in incidents_by_id(db, set(grouped.values())).values()
        if incident.state != State.RESOLVED and Severity(incident.severity).rank <= least.rank
    ]
    return {
        "dataset": dataset._asdict(),
        "passed": not blocking and not waiting,
        "incidents": blocking,
        "new_findings": waiting,
    }

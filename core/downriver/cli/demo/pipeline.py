"""Reports the shop's runs through OpenLineage's own Python client."""

from datetime import datetime, timedelta

from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.facet_v2 import JobFacet, ownership_job, sql_job
from openlineage.client.transport.http import HttpConfig, HttpTransport
from openlineage.client.uuid import generate_new_uuid
from requests import Session

from downriver.cli.demo.shop import DAYS_OF_HISTORY, MODELS, NAMESPACE, dataset_name

_PRODUCER = "urn:downriver:demo"
_RUN_TIME = timedelta(seconds=40)


class Pipeline:
    def __init__(self, url: str) -> None:
        session = Session()
        session.trust_env = False  # no proxy leads to our own port
        self._client = OpenLineageClient(transport=HttpTransport(HttpConfig(url, session=session)))
        self.events = 0

    def report_history(self, last_run: datetime) -> None:
        # Newest first, or every table would look late until its history had caught up.
        for days_ago in range(DAYS_OF_HISTORY + 1):
            at = last_run - timedelta(days=days_ago)
            self.report_load(at)
            for model in MODELS:
                if days_ago % model.every_days == 0:
                    at += _RUN_TIME
                    self._report(
                        f"build_{model.name}", model.owner, at, model.reads, model.name, model.query
                    )

    def report_load(self, ended_at: datetime) -> None:
        self._report("load_orders", "team-checkout", ended_at, None, "orders", None)

    def _report(
        self,
        name: str,
        owner: str,
        ended_at: datetime,
        reads: str | None,
        writes: str,
        sql: str | None,
    ) -> None:
        facets: dict[str, JobFacet] = {
            "ownership": ownership_job.OwnershipJobFacet([ownership_job.Owner(owner)])
        }
        if sql:
            facets["sql"] = sql_job.SQLJobFacet(sql)
        run = Run(str(generate_new_uuid(ended_at)))
        for state, at in ((RunState.START, ended_at - _RUN_TIME), (RunState.COMPLETE, ended_at)):
            event = RunEvent(
                eventType=state,
                eventTime=at.isoformat(),
                producer=_PRODUCER,
                run=run,
                job=Job("shop", name, facets),
                inputs=[InputDataset(NAMESPACE, dataset_name(reads))] if reads else [],
                outputs=[OutputDataset(NAMESPACE, dataset_name(writes))],
            )
            self._client.emit(event)
            self.events += 1

"""Collects the attributes, names and assertions that a batch of events reports.

Each event contributes by itself, without the other events of its run. Unlike a run's state or
edges, these updates are never withdrawn when more events arrive.
"""

from dataclasses import dataclass, field
from datetime import datetime

from downriver.ingest.extract.event import JobName
from downriver.ingest.extract.facets import Facets
from downriver.lineage.attributes import Attributes, Key
from downriver.lineage.names import DatasetName
from downriver.lineage.runs.assertions import Assertion
from downriver.store.ids import stable_id


@dataclass
class Updates:
    """The attributes, names and assertions of one batch, ready to be stored."""

    datasets: Attributes = field(default_factory=Attributes)
    jobs: Attributes = field(default_factory=Attributes)
    consumers: Attributes = field(default_factory=Attributes)
    # The names that events list as their datasets, and those that they only refer to, as in a
    # symlink.
    listed: set[DatasetName] = field(default_factory=set)
    referenced: set[DatasetName] = field(default_factory=set)
    # Pairs of a job's id and the hash of a name that it was sent under.
    job_names: set[tuple[str, str]] = field(default_factory=set)
    assertions: list[Assertion] = field(default_factory=list)
    # The time of the newest run event, by (producer's name, job namespace).
    producers: dict[tuple[str, str], datetime] = field(default_factory=dict)
    _last_facets: dict[str, tuple[datetime, object, Facets]] = field(default_factory=dict)
    _last_named: dict[tuple[str, str, str], datetime] = field(default_factory=dict)

    def record_facets_if_new(
        self, subject_id: str, at: datetime, producer: object, given: Facets
    ) -> bool:
        """Records a job's or dataset's facets as seen, and says whether they need to be read.

        They do not if they are empty, or if this producer gave the same facets at `at` or later.
        """
        last = self._last_facets.get(subject_id)
        if last and at <= last[0] and (producer, given) == last[1:]:
            return False
        self._last_facets[subject_id] = (at, producer, given)
        return bool(given)

    def forget_events(self) -> None:
        self._last_facets, self._last_named = {}, {}

    def add_job(self, job: JobName, at: datetime) -> str:
        """Records a job's namespace and name, and returns its id."""
        last_at = self._last_named.get(named := (job.id, job.namespace, job.name))
        if last_at and at <= last_at:
            return job.id
        self._last_named[named] = at
        self.add_job_name(job.id, job.name)
        self.jobs.set(job.id, Key.NAMESPACE, job.namespace, at)
        self.jobs.set(job.id, Key.NAME, job.name, at)
        return job.id

    def add_job_name(self, job_id: str, name: str) -> None:
        """Records a name under which a job can be found."""
        self.job_names.add((job_id, stable_id(name)))

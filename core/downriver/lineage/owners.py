"""Who owns a dataset, job or consumer, and why."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, select, text

from downriver.config.fields import matches
from downriver.config.model import Config
from downriver.lineage.claims import ClaimOrigin, replace_claims
from downriver.lineage.datasets import names_of
from downriver.lineage.tables import datasets, jobs, owner_claims
from downriver.store.columns import among

__all__ = ["ClaimOrigin", "Owners", "Ownership", "replace_claims", "team_named"]

# The first origin with a claim wins.
_REASONS = {
    ClaimOrigin.CONTRACT: "its contract says so",
    ClaimOrigin.FACET: "its producer says so",
    ClaimOrigin.GROUP: "it is in that dbt group",
}


class Ownership(NamedTuple):
    # Team names where a team claims the spelling, otherwise as they were sent.
    names: tuple[str, ...] = ()
    reason: str | None = None


class Owners:
    def __init__(self, db: Connection, config: Config) -> None:
        self._db = db
        self._teams = config.teams
        self._team_by_spelling = _spellings(config)

    def of_datasets(self, main_ids: Collection[str]) -> dict[str, Ownership]:
        """In order: configuration, contract, facet or manifest, the writing job, its parents."""
        found = self._configured(main_ids)
        claims = self._dataset_claims([each for each in main_ids if each not in found])
        for origin, reason in _REASONS.items():
            for dataset, names in claims[origin].items():
                found.setdefault(dataset, Ownership(self.teams(names), reason))
        writers = self._writers([each for each in main_ids if each not in found])
        of_jobs = self.of_jobs({job for each in writers.values() for job in each})
        for dataset, job_ids in writers.items():
            if names := [name for job in job_ids for name in of_jobs[job]]:
                found[dataset] = Ownership(self.teams(names), "they own the job that writes it")
        return {each: found.get(each, Ownership()) for each in main_ids}

    def of_jobs(
        self, job_ids: Collection[str], *, inherit: bool = True
    ) -> dict[str, tuple[str, ...]]:
        """A job without owners of its own has those of its nearest owned parent."""
        claims: dict[str, tuple[str, ...]] = {}
        parents: dict[str, str | None] = {}
        asking = set(job_ids)
        while asking:
            parents |= dict.fromkeys(asking)
            rows = self._db.execute(
                select(jobs.c.id, jobs.c.parent_id, owner_claims.c.owners)
                .outerjoin(owner_claims, owner_claims.c.subject_id == jobs.c.id)
                .where(among(jobs.c.id, asking))
            ).all()
            claims |= {row.id: self.teams(row.owners) for row in rows if row.owners}
            if not inherit:
                break
            parents |= {row.id: row.parent_id for row in rows}
            asking = {r.parent_id for r in rows if r.parent_id and not r.owners} - parents.keys()
        return {job: _inherited(job, claims, parents) for job in job_ids}

    def of_consumers(self, ids: Collection[str]) -> dict[str, tuple[str, ...]]:
        rows = self._db.execute(select(owner_claims).where(among(owner_claims.c.subject_id, ids)))
        return dict.fromkeys(ids, ()) | {row.subject_id: self.teams(row.owners) for row in rows}

    def of_all(
        self, main_ids: Collection[str], job_ids: Collection[str], consumer_ids: Collection[str]
    ) -> dict[str, tuple[str, ...]]:
        datasets = self.of_datasets(main_ids) if main_ids else {}
        names = {dataset: ownership.names for dataset, ownership in datasets.items()}
        return (
            names
            | self.of_jobs(job_ids)
            | (self.of_consumers(consumer_ids) if consumer_ids else {})
        )

    def contract_consumers(self, main_ids: Collection[str]) -> tuple[str, ...]:
        claims = self._dataset_claims(main_ids)[ClaimOrigin.CONTRACT_CONSUMER]
        return self.teams(name for names in claims.values() for name in names)

    def teams(self, spellings: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._team_by_spelling.get(s.casefold(), s) for s in spellings))

    def _configured(self, main_ids: Collection[str]) -> dict[str, Ownership]:
        patterns = [(name, each) for name, team in self._teams.items() for each in team.datasets]
        if not patterns:
            return {}
        found = {}
        for dataset, names in names_of(self._db, main_ids).items():
            teams = [team for team, p in patterns if any(matches(n.name, p) for n in names)]
            if teams:
                found[dataset] = Ownership(tuple(dict.fromkeys(teams)), "downriver.yml says so")
        return found

    def _dataset_claims(self, main_ids: Collection[str]) -> Mapping[str, dict[str, list[str]]]:
        rows = self._db.execute(
            select(datasets.c.main_id, owner_claims.c.origin, owner_claims.c.owners)
            .join(owner_claims, owner_claims.c.subject_id == datasets.c.id)
            .where(among(datasets.c.main_id, main_ids))
            .order_by(datasets.c.id)
        )
        claims: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for dataset, origin, owners in rows:
            claims[origin].setdefault(dataset, []).extend(owners)
        return claims

    def _writers(self, main_ids: Collection[str]) -> dict[str, list[str]]:
        """A job that merely lists the dataset, as an Airflow outlet does, counts only if alone."""
        rows = self._db.execute(
            text("""
                SELECT m.main_id, coalesce(
                    array_agg(DISTINCT job_id) FILTER (WHERE input_id IS NOT NULL),
                    array_agg(DISTINCT job_id)) AS job_ids
                FROM datasets m JOIN edges ON output_id = m.id AND valid_to IS NULL
                WHERE m.main_id = ANY(CAST(:ids AS uuid[])) GROUP BY 1"""),
            {"ids": list(main_ids)},
        )
        return {row.main_id: row.job_ids for row in rows}


def team_named(config: Config, spelling: str) -> str:
    return _spellings(config).get(spelling.casefold(), spelling)


def _spellings(config: Config) -> dict[str, str]:
    claimed = {each: name for name, team in config.teams.items() for each in team.owners}
    own = {name: name for name in config.teams}
    return {spelling.casefold(): name for spelling, name in (*own.items(), *claimed.items())}


def _inherited(
    job: str, claims: Mapping[str, tuple[str, ...]], parents: Mapping[str, str | None]
) -> tuple[str, ...]:
    visited = set()
    current: str | None = job
    while current and current not in visited:
        if current in claims:
            return claims[current]
        visited.add(current)
        current = parents.get(current)
    return ()

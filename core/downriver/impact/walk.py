"""Walks the lineage graph breadth first, with one query for each level.

It follows whole datasets, or single columns where the start names one.
"""

from collections.abc import Mapping
from datetime import datetime

import msgspec
from sqlalchemy import Connection

from downriver.lineage.columns import ColumnLink, Columns, union
from downriver.lineage.traverse.column_steps import ColumnSteps, far_columns
from downriver.lineage.traverse.name_resolver import NameResolver
from downriver.lineage.traverse.steps import Direction, steps_from, without_redundant_dead_ends


class Reached(msgspec.Struct, gc=False):
    """How a walk got to one dataset."""

    depth: int
    columns: Columns = None
    # The live dataset one step nearer the start, and the job between the two.
    via: str | None = None
    job_id: str | None = None
    # Dropped and ephemeral datasets are passed through and count as no step.
    live: bool = True
    # Where the edges from `via` came from, sorted.
    origins: tuple[str, ...] = ()
    # True if no data flows here, and the dataset's job only waits for one that failed.
    held_up: bool = False
    # The column links that lead here, each with the id of the dataset at its nearer end.
    links: tuple[tuple[str, ColumnLink], ...] = ()

    def add_origin(self, origin: str) -> None:
        if origin not in self.origins:
            self.origins = tuple(sorted((*self.origins, origin)))


class Walk:
    """The state of one walk: the datasets and jobs that it has reached so far."""

    def __init__(self, db: Connection, direction: Direction, at: datetime | None = None) -> None:
        self._db = db
        self._direction = direction
        self._at = at
        self.names = NameResolver(db)
        self.reached: dict[str, Reached] = {}
        # For each job on the way, the depth of the step that it makes.
        self.jobs: dict[str, int] = {}
        self._live_count = 0
        self.by_column = False

    def expand(self, seeds: Mapping[str, Reached], depth: int | None, limit: int) -> None:
        """Walks on from `seeds` until it is past `depth`, or has more than `limit` datasets."""
        new = {dataset: seed for dataset, seed in seeds.items() if dataset not in self.reached}
        self.reached |= new
        self.by_column |= any(seed.columns is not None for seed in new.values())
        self._live_count += sum(seed.live and seed.depth > 0 for seed in new.values())
        frontier = set(new)
        while frontier and self._live_count <= limit:
            if depth is not None:
                # One level past `depth` tells whether the walk was cut short.
                frontier = {each for each in frontier if self._next_depth(each) <= depth + 1}
            frontier = self._level(frontier)

    def _level(self, frontier: set[str]) -> set[str]:
        """Returns the live datasets one step on, passing through dropped and ephemeral ones."""
        following = set()
        while frontier:
            grown = self._step(frontier)
            frontier = {each for each in grown if not self.reached[each].live}
            following |= grown - frontier
        return following

    def _next_depth(self, dataset: str) -> int:
        """Returns the depth of the datasets that follow this one."""
        near = self.reached[dataset]
        return near.depth + 1 if near.live else near.depth

    def _step(self, frontier: set[str]) -> set[str]:
        """Follows one edge from each dataset of the frontier.

        Returns the datasets that are new, or of which more columns are now affected.
        """
        reached, jobs, direction = self.reached, self.jobs, self._direction
        steps, not_live = steps_from(
            self._db, frontier, direction, self._at, by_column=self.by_column, names=self.names
        )
        column_steps = None
        if self.by_column:
            steps = without_redundant_dead_ends(steps)
            traced = [step for step in steps if reached[step.near].columns is not None]
            column_steps = ColumnSteps(self._db, traced, direction)
        # Where several edges lead to a dataset, the first sets `via`, so the order must be
        # repeatable.
        steps.sort(key=lambda step: step.near + step.job_id)
        depths = {each: self._next_depth(each) for each in frontier}
        if len(set(depths.values())) > 1:
            steps.sort(key=lambda step: depths[step.near])

        grown = set()
        for step in steps:
            near_id, job_id, far_id, origin = step.near, step.job_id, step.far, step.origin
            near = reached[near_id]
            links = column_steps.links(step, near.columns) if column_steps else None
            if links == []:
                continue
            if job_id not in jobs:
                jobs[job_id] = depths[near_id]
            if far_id is None:
                continue
            via = near_id if near.live else near.via
            columns = far_columns(links, direction) if links else None
            if (far := reached.get(far_id)) is None:
                is_live = far_id not in not_live
                far = Reached(
                    depths[near_id], columns, via, job_id, is_live, (origin,), near.held_up
                )
                reached[far_id] = far
                self._live_count += is_live
                grown.add(far_id)
            else:
                if (
                    far.columns is not None
                    and (wider := union(far.columns, columns)) != far.columns
                ):
                    far.columns = wider
                    grown.add(far_id)
                if via == far.via:
                    far.add_origin(origin)
            if links:
                far.links += tuple([(near_id, link) for link in links])
        return grown

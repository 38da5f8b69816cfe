"""Walks the graph level by level, whole datasets or single columns at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection

from downriver.lineage.column_steps import ColumnSteps, far_columns
from downriver.lineage.columns import ColumnLink, Columns, union
from downriver.lineage.steps import Direction, Step, steps_from, without_loose_ends


@dataclass(slots=True)
class Reached:
    depth: int
    columns: Columns = None
    # The live dataset one step nearer the start, and the job between the two.
    via: str | None = None
    job_id: str | None = None
    # Dropped and ephemeral datasets are passed through and count as no step.
    live: bool = True
    origins: set[str] = field(default_factory=set)
    links: list[tuple[str, ColumnLink]] = field(default_factory=list)
    # Not refreshed because its job waits for a failed one, although no data flows there.
    held_up: bool = False


class Walk:
    def __init__(self, db: Connection, direction: Direction, at: datetime | None = None) -> None:
        self._db = db
        self._direction = direction
        self._at = at
        self.reached: dict[str, Reached] = {}
        # For each job on the way, the depth of the step that it makes.
        self.jobs: dict[str, int] = {}
        self._live_count = 0
        self._by_column = False

    def spread(self, seeds: Mapping[str, Reached], depth: int | None, limit: int) -> None:
        """Goes on from the seeds until it is past `depth` or has more than `limit` datasets."""
        new = {dataset: seed for dataset, seed in seeds.items() if dataset not in self.reached}
        self.reached |= new
        self._by_column |= any(seed.columns is not None for seed in new.values())
        self._live_count += sum(seed.live and seed.depth > 0 for seed in new.values())
        frontier = set(new)
        while frontier and self._live_count <= limit:
            # One level past `depth` tells whether the walk was cut short.
            frontier = {each for each in frontier if depth is None or self._next(each) <= depth + 1}
            frontier = self._level(frontier)

    def _level(self, frontier: set[str]) -> set[str]:
        following = set()
        while frontier:
            grown = {
                far for step, links in self._steps(frontier) if (far := self._take(step, links))
            }
            frontier = {each for each in grown if not self.reached[each].live}
            following |= grown - frontier
        return following

    def _next(self, dataset: str) -> int:
        near = self.reached[dataset]
        return near.depth + 1 if near.live else near.depth

    def _steps(self, frontier: set[str]) -> Iterator[tuple[Step, list[ColumnLink] | None]]:
        """The steps that carry the affected columns on, with the links by which they do."""
        by_column = self._by_column
        steps = steps_from(self._db, frontier, self._direction, self._at, by_column=by_column)
        steps.sort(key=lambda step: (self._next(step.near), step.near, step.job_id))
        if not by_column:
            yield from ((step, None) for step in steps)
            return
        carrying = ColumnSteps(self._db, steps, self._direction)
        for step in without_loose_ends(steps):
            links = carrying.links(step, self.reached[step.near].columns)
            if links != []:
                yield step, links

    def _take(self, step: Step, links: list[ColumnLink] | None) -> str | None:
        """Returns the far dataset if it is new, or more of its columns are now affected."""
        depth = self._next(step.near)
        self.jobs.setdefault(step.job_id, depth)
        if step.far is None:
            return None
        columns = far_columns(links, self._direction)
        near = self.reached[step.near]
        via = step.near if near.live else near.via
        far = self.reached.get(step.far)
        grew = far is None or union(far.columns, columns) != far.columns
        if far is None:
            far = Reached(depth, columns, via, step.job_id, bool(step.far_is_live))
            far.held_up = near.held_up
            self.reached[step.far] = far
            self._live_count += far.live
        far.columns = union(far.columns, columns)
        if via == far.via:
            far.origins.add(step.origin)
        far.links += [(step.near, link) for link in links or ()]
        return step.far if grew else None

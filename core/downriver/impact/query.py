"""Finds the blast radius of a dataset, column or job, or everything upstream of it."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol, TypeVar

from sqlalchemy import Connection

from downriver.impact.walk import Reached, Walk
from downriver.lineage.consumers import Consumer, consumers_of
from downriver.lineage.datasets import Dataset, datasets_by_id, views_among
from downriver.lineage.jobs import downstream_jobs, upstream_jobs, with_descendants
from downriver.lineage.traverse.steps import Direction, edges_of_jobs
from downriver.lineage.write.liveness import live_at
from downriver.warehouse_lineage.usage_queries import Usage, most_used_first, usage_of

DEFAULT_LIMIT = 10_000


class _HasAName(Protocol):
    """Anything with an id and a name, such as a dataset or a node summary."""

    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str: ...


Named = TypeVar("Named", bound=_HasAName)


@dataclass(frozen=True, kw_only=True)
class Start:
    """Where a walk begins."""

    dataset_id: str | None = None
    column: str | None = None
    # The datasets of these jobs are the first step. With `follows_order`, so are those of the jobs
    # that wait for them.
    job_ids: Collection[str] = ()
    follows_order: bool = True
    # If given, only these outputs of `job_ids` count.
    outputs: Collection[str] = ()
    # Jobs whose own datasets do not count, but which hold up the jobs that wait for them.
    blocking_job_ids: Collection[str] = ()

    def includes(self, dataset_id: str, seed: Reached) -> bool:
        """Says whether a dataset that one of the start's jobs writes belongs to the walk."""
        return not self.outputs or seed.job_id not in self.job_ids or dataset_id in self.outputs


@dataclass(frozen=True)
class Extent:
    """The ids of everything that a walk reached, in no order and without its start."""

    reached: dict[str, Reached]
    # An edge that a dataset event declared has no job, and has that dataset's id here.
    job_depths: dict[str, int]
    consumers: list[Consumer]
    # Whether `limit` cut the walk short, and whether `depth` did.
    truncated: bool
    goes_deeper: bool

    @property
    def ids(self) -> set[str]:
        return {*self.reached, *self.job_depths, *(each.id for each in self.consumers)}

    @property
    def depths(self) -> dict[str, int]:
        return {key: each.depth for key, each in self.reached.items()}


@dataclass(frozen=True)
class Impact(Extent):
    """An extent together with the names of its datasets."""

    # Sorted by depth and then by name.
    datasets: list[tuple[Dataset, Reached]]


def impact_of(
    db: Connection,
    start: Start,
    direction: Direction = Direction.DOWNSTREAM,
    *,
    depth: int | None = None,
    at: datetime | None = None,
) -> Impact:
    """Walks from a start, and returns what it reached with the names of the datasets."""
    extent = extent_of(db, start, direction, depth=depth, at=at)
    datasets = nearest_first(extent.depths, datasets_by_id(db, extent.reached))
    return Impact(**vars(extent), datasets=[(each, extent.reached[each.id]) for each in datasets])


def extent_of(
    db: Connection,
    start: Start,
    direction: Direction = Direction.DOWNSTREAM,
    *,
    depth: int | None = None,
    at: datetime | None = None,
    limit: int = DEFAULT_LIMIT,
) -> Extent:
    """Walks from a start, and returns the ids of what it reached.

    `depth` limits the steps from dataset to dataset, and `limit` the number of datasets, of which
    the nearest are kept. `at` walks the graph as it stood then.
    """
    walk = Walk(db, direction, at)
    downstream = direction is Direction.DOWNSTREAM
    order_from = {*(start.job_ids if start.follows_order else ()), *start.blocking_job_ids}
    # Only a walk to the end can tell a dataset that is merely held up from one that the data
    # reaches.
    walk_depth = None if order_from else depth
    if start.dataset_id:
        columns = None if start.column is None else frozenset([start.column])
        walk.expand({start.dataset_id: Reached(0, columns)}, walk_depth, limit)
    if order_from or start.job_ids:
        own = with_descendants(db, start.job_ids)
        waiting = downstream_jobs(db, order_from) if downstream else upstream_jobs(db, order_from)
        for job_ids, held_up in ((own, False), (waiting, True)):
            seeds = _datasets_of(db, job_ids, downstream, at, held_up)
            seeds = {key: seed for key, seed in seeds.items() if start.includes(key, seed)}
            walk.expand(seeds, walk_depth, limit)
            walk.jobs = dict.fromkeys(job_ids, 1) | walk.jobs

    found = {key: each for key, each in walk.reached.items() if each.live and each.depth > 0}
    within = (
        found if depth is None else {k: each for k, each in found.items() if each.depth <= depth}
    )
    kept, deepest = within, depth
    if len(within) > limit:
        depths = {key: each.depth for key, each in within.items()}
        nearest = nearest_first(depths, datasets_by_id(db, within), usage_of(db, within))[:limit]
        kept, deepest = {each.id: within[each.id] for each in nearest}, depths[nearest[-1].id]
    job_depths = {
        job: job_depth
        for job, job_depth in walk.jobs.items()
        if job not in start.job_ids and (deepest is None or job_depth <= deepest)
    }
    read = [*kept, *filter(None, [start.dataset_id])]
    return Extent(
        reached=kept,
        job_depths=job_depths,
        consumers=_consumers_reached(db, walk, read) if downstream else [],
        truncated=len(kept) < len(within),
        goes_deeper=len(within) < len(found),
    )


def _consumers_reached(db: Connection, walk: Walk, main_ids: Collection[str]) -> list[Consumer]:
    """Returns the consumers that may read what a walk has reached of these datasets."""
    ids = walk.names.with_aliases(main_ids)
    only_columns = {
        key: columns
        for key in (ids if walk.by_column else ())
        if (columns := walk.reached[walk.names.main_id(key)].columns) is not None
    }
    return consumers_of(db, ids, only_columns)


def nearest_first(
    depths: Mapping[str, int], named: Mapping[str, Named], usage: Mapping[str, Usage] | None = None
) -> list[Named]:
    """Sorts nodes by depth, then by any `usage`, then by name. Drops the ids that `named` lacks."""
    levels = defaultdict(list)
    for key, depth in depths.items():
        if each := named.get(key):
            levels[depth].append(each)
    for level in levels.values():
        # Strings are sorted faster than tuples, and no stored name has a NUL.
        level.sort(key=lambda each: f"{each.name}\0{each.id}")
        if usage:
            level.sort(key=lambda each: most_used_first(usage.get(each.id)))
    return [each for depth in sorted(levels) for each in levels[depth]]


def _datasets_of(
    db: Connection, job_ids: Collection[str], downstream: bool, at: datetime | None, held_up: bool
) -> dict[str, Reached]:
    """Returns what some jobs write or, going upstream, read, as the first step of a walk."""
    seeds: dict[str, Reached] = {}
    for edge in edges_of_jobs(db, job_ids, at):
        if dataset := edge.output_id if downstream else edge.input_id:
            seed = seeds.setdefault(dataset, Reached(1, job_id=edge.job_id, held_up=held_up))
            seed.add_origin(edge.origin)
    if held_up and downstream:
        # A view shows its inputs' data whether or not its job runs.
        seeds = {key: seeds[key] for key in seeds.keys() - views_among(db, seeds)}
    live = live_at(db, seeds, at) if at else datasets_by_id(db, seeds, live_only=True)
    for dataset, seed in seeds.items():
        seed.live = dataset in live
    return seeds

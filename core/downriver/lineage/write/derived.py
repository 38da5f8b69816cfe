"""Turns changed attributes into the rows that queries join."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, text

from downriver.lineage import consumers
from downriver.lineage.attributes import Key, Values
from downriver.lineage.edges import EdgeOrigin
from downriver.lineage.names import parse_namespace
from downriver.lineage.owners import PROPOSED, OwnershipOrigin, set_owners
from downriver.lineage.tables import datasets, job_dependencies, jobs
from downriver.lineage.write.aliases import LinkOrigin, relink
from downriver.store import bulk
from downriver.store.columns import among
from downriver.store.lookup import Ids

Changed = Mapping[str, Values]

_ADD_JOB_NAMES = """
    INSERT INTO job_names (job_id, name_id)
    SELECT * FROM unnest(CAST(:jobs AS uuid[]), CAST(:names AS uuid[])) ON CONFLICT DO NOTHING"""


def update_datasets(db: Connection, changed: Changed) -> set[str]:
    """Stores datasets' owners, consumers, ephemeral flags and symlinks.

    Returns the ids whose liveness must be recomputed.
    """
    set_owners(db, OwnershipOrigin.FACET, _each(changed, Key.OWNERS))
    for origin in {key for each in changed.values() for key in each if key.startswith(PROPOSED)}:
        set_owners(db, origin, _each(changed, origin))
    set_owners(db, OwnershipOrigin.IMPORT, _each(changed, Key.IMPORTED_OWNERS))
    set_owners(db, OwnershipOrigin.GROUP, _each(changed, Key.GROUP))
    consumers.replace_readers(db, EdgeOrigin.EVENT, _each(changed, Key.CONSUMERS))
    ephemeral = _each(changed, Key.EPHEMERAL)
    for flag in set(ephemeral.values()):
        ids = [dataset for dataset, value in ephemeral.items() if value == flag]
        differs = datasets.c.ephemeral != flag
        db.execute(
            datasets.update().where(among(datasets.c.id, ids), differs).values(ephemeral=flag)
        )
    return {*ephemeral, *relink(db, LinkOrigin.SYMLINK, _each(changed, Key.SYMLINK))}


def update_jobs(db: Connection, changed: Changed, names: set[tuple[str, str]]) -> None:
    """Stores jobs with their owners and dependencies.

    `names` pairs each job's id with the hash of every name that it was sent under.
    """
    if names:
        job_ids, name_ids = zip(*names, strict=True)
        db.execute(text(_ADD_JOB_NAMES), {"jobs": Ids(job_ids), "names": Ids(name_ids)})
    if not changed:
        return
    bulk.upsert(db, jobs, [_job_row(job, values) for job, values in changed.items()])
    set_owners(db, OwnershipOrigin.FACET, _each(changed, Key.OWNERS))
    set_owners(db, OwnershipOrigin.IMPORT, _each(changed, Key.IMPORTED_OWNERS))
    link = job_dependencies.c
    db.execute(
        job_dependencies.delete().where(
            (among(link.job_id, changed) & ~link.from_upstream)
            | (among(link.upstream_id, changed) & link.from_upstream)
        )
    )
    links = [
        {"job_id": job, "upstream_id": upstream, "from_upstream": False}
        for job, values in changed.items()
        for upstream in {*_linked(values, Key.TRIGGER), *values.get(Key.AFTER, ())} - {job}
    ]
    links += [
        {"job_id": downstream, "upstream_id": job, "from_upstream": True}
        for job, values in changed.items()
        for downstream in _linked(values, Key.TRIGGERS) - {job}
    ]
    bulk.insert(db, job_dependencies, links)


def update_consumers(db: Connection, changed: Changed) -> None:
    """Stores consumers with their owners and inputs."""
    given = [
        consumers.Consumer(
            key, v[Key.NAMESPACE], v[Key.NAME], v[Key.TYPE], v.get(Key.URL), v.get(Key.TIER)
        )
        for key, v in changed.items()
    ]
    consumers.store_consumers(db, given)
    set_owners(db, OwnershipOrigin.FACET, _each(changed, Key.OWNERS))
    columns = _each(changed, Key.COLUMNS_READ)
    inputs = {
        key: dict.fromkeys(ids) | columns.get(key, {})
        for key, ids in _each(changed, Key.INPUTS).items()
    }
    consumers.replace_inputs(db, EdgeOrigin.MANIFEST, inputs)


def _each(changed: Changed, key: str) -> dict[str, Any]:
    """Returns one attribute's value for each subject that has it."""
    return {subject: values[key] for subject, values in changed.items() if key in values}


def _job_row(job_id: str, values: Values) -> dict[str, Any]:
    integration, job_type, streaming = values.get(Key.TYPE) or (None, None, False)
    return {
        "id": job_id,
        "namespace": values[Key.NAMESPACE],
        "name": values[Key.NAME],
        "namespace_id": parse_namespace(values[Key.NAMESPACE]).id,
        "parent_id": values.get(Key.PARENT),
        "integration": integration,
        "type": job_type,
        "streaming": streaming,
    }


def _linked(values: Values, prefix: Key) -> set[str]:
    """Returns the ids of the jobs that follow a prefix in a job's attributes."""
    return {key.removeprefix(prefix) for key in values if key.startswith(prefix)}

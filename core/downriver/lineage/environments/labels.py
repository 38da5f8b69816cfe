"""Works out and stores the environment of each dataset and job.

A dataset's is the first of: what downriver.yml says of one of its names; that of the dbt schema it
lies in; that of the jobs that write it. A job's is the first of: what downriver.yml says of it;
that of its dbt schema; that of its outputs, or else its inputs, or else its children. Where several
disagree, production wins, because a wrong label elsewhere would hide alerts.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import Connection, Table, select, text

from downriver.config.environments import PRODUCTION
from downriver.lineage.changed import ChangedSubjects
from downriver.lineage.environments.dbt_schemas import main_environment, schemas_where
from downriver.lineage.environments.tables import dbt_jobs, dbt_schemas
from downriver.lineage.graph_rules import GraphRules, stored_rules
from downriver.lineage.names import DatasetName, parse_namespace
from downriver.lineage.tables import IS_REPORTED, datasets, edges, jobs
from downriver.store.columns import among
from downriver.store.lookup import ANY_ID, rows_of

# A label passes from a job to its parent in each round. Jobs can be each other's parents.
_MOST_ROUNDS = 20

_IS_IN_USE = text("""
    SELECT EXISTS (SELECT FROM graph_rules WHERE rules -> 'environments' <> '[]')
        OR EXISTS (SELECT FROM dbt_schemas WHERE environment <> 'production')
        OR EXISTS (SELECT FROM jobs WHERE environment <> 'production')
        OR EXISTS (SELECT FROM datasets WHERE environment <> 'production')""")


def environments_of(db: Connection, ids: Collection[str]) -> dict[str, str]:
    """Returns the environment of each dataset or job. Anything else is in production."""
    outside = f"WHERE environment <> 'production' AND id = {ANY_ID}"
    query = f"""
        SELECT id, environment FROM datasets {outside}
        UNION ALL SELECT id, environment FROM jobs {outside}"""
    return dict.fromkeys(ids, PRODUCTION) | dict(rows_of(db, query, ids))


def relabel(
    db: Connection, dataset_ids: Collection[str], job_ids: Collection[str]
) -> ChangedSubjects:
    """Works out the labels of some datasets and jobs again, and those that depend on them."""
    changed = ChangedSubjects()
    if not (dataset_ids or job_ids) or not db.scalar(_IS_IN_USE):
        return changed
    rules = stored_rules(db)
    parents = _parents(db, job_ids)
    for _ in range(_MOST_ROUNDS):
        new_jobs = _store(db, jobs, _job_labels(db, rules, job_ids))
        dataset_ids = {*dataset_ids, *_across_edges(db, "job_id", new_jobs, "output_id")}
        new_datasets = _store(db, datasets, _dataset_labels(db, rules, dataset_ids))
        changed.jobs.update(new_jobs)
        changed.datasets.update(new_datasets)
        job_ids = parents | _parents(db, new_jobs)
        for end in ("input_id", "output_id"):
            job_ids |= _across_edges(db, end, new_datasets, "job_id")
        dataset_ids, parents = (), set()
        if not job_ids:
            break
    return changed


def relabel_with_datasets(db: Connection, job_ids: Collection[str]) -> ChangedSubjects:
    """Works out again the labels of some jobs, and of all that they read and write."""
    ends = [_across_edges(db, "job_id", job_ids, end) for end in ("input_id", "output_id")]
    return relabel(db, ends[0] | ends[1], job_ids)


def _job_labels(db: Connection, rules: GraphRules, ids: Collection[str]) -> dict[str, str]:
    if not ids:
        return {}
    of_schema = select(dbt_jobs.c.job_id, dbt_schemas.c.environment).join(
        dbt_schemas, dbt_schemas.c.id == dbt_jobs.c.schema_id
    )
    outside = among(dbt_jobs.c.job_id, ids) & (dbt_schemas.c.environment != PRODUCTION)
    by_schema = dict(db.execute(of_schema.where(outside)).all())
    outputs, inputs = (_current(db, "job_id", ids, end) for end in ("output_id", "input_id"))
    # An output's stored label may have come from this very job, so only a stated one counts.
    of_outputs = _stated_labels(db, rules, set().union(*outputs.values()))
    of_inputs = environments_of(db, set().union(*inputs.values()))
    of_children = defaultdict(list)
    children = select(jobs.c.parent_id, jobs.c.environment).distinct()
    for parent, environment in db.execute(children.where(among(jobs.c.parent_id, ids))):
        of_children[parent].append(environment)
    of_warehouse_jobs = _warehouse_job_labels(db, ids)
    named = select(jobs.c.id, jobs.c.namespace, jobs.c.name).where(among(jobs.c.id, ids))
    return {
        key: of_warehouse_jobs.get(key)
        or rules.configured.of_job(namespace, name)
        or by_schema.get(key)
        or main_environment(of_outputs[each] or PRODUCTION for each in outputs[key])
        or main_environment(of_inputs[each] for each in inputs[key])
        or main_environment(of_children[key])
        or PRODUCTION
        for key, namespace, name in db.execute(named)
    }


def _warehouse_job_labels(db: Connection, ids: Collection[str]) -> dict[str, str]:
    """Returns the label of each job that stands for a view or a table's writes: that dataset's."""
    query = f"""
        SELECT DISTINCT job_id, environment FROM edges JOIN datasets d ON d.id = output_id
        WHERE job_id = {ANY_ID} AND NOT {IS_REPORTED}"""
    return dict(rows_of(db, query, ids))


def _dataset_labels(db: Connection, rules: GraphRules, ids: Collection[str]) -> dict[str, str]:
    """Returns the label of every name of these datasets. The names of one dataset share it."""
    names = _all_names(db, ids)
    every_id = [name.id for group in names for name in group]
    stated = _stated_labels_of_names(db, rules, names)
    writers = _current(db, "output_id", every_id, "job_id")
    of_jobs = environments_of(db, set().union(*writers.values()))
    labels = {}
    for group in names:
        by_writers = main_environment(of_jobs[job] for name in group for job in writers[name.id])
        for name in group:
            labels[name.id] = stated[name.id] or by_writers or PRODUCTION
    return labels


def _stated_labels(
    db: Connection, rules: GraphRules, ids: Collection[str]
) -> dict[str, str | None]:
    """Returns what the configuration or a dbt schema says of each dataset, if either does."""
    return dict.fromkeys(ids) | _stated_labels_of_names(db, rules, _all_names(db, ids))


def _stated_labels_of_names(
    db: Connection, rules: GraphRules, groups: Collection[list[DatasetName]]
) -> dict[str, str | None]:
    if not groups:
        return {}
    prefixes = {_schema_of(name) for group in groups for name in group}
    schemas = schemas_where(db, among(dbt_schemas.c.name, prefixes - {""}))
    of_place = defaultdict(list)
    for schema in schemas.values():
        place = parse_namespace(schema.namespace).id, schema.name
        of_place[place].append(schemas[schema.main_id].environment)
    labels: dict[str, str | None] = {}
    for group in groups:
        configured = (rules.configured.of_dataset(name.namespace, name.name) for name in group)
        by_schema = (
            each for name in group for each in of_place[name.namespace_id, _schema_of(name)]
        )
        # A schema is in production by default, which says less than a table's writers do.
        outside = _outside_production(main_environment(by_schema))
        labels |= dict.fromkeys(
            (name.id for name in group), main_environment(filter(None, configured)) or outside
        )
    return labels


def _outside_production(environment: str | None) -> str | None:
    return None if environment == PRODUCTION else environment


def _schema_of(table: DatasetName) -> str:
    return table.name.rpartition(".")[0].lower()


def _all_names(db: Connection, ids: Collection[str]) -> list[list[DatasetName]]:
    """Returns the names of these datasets, grouped by dataset."""
    query = f"""
        SELECT main_id, {", ".join(DatasetName._fields)} FROM datasets
        WHERE main_id IN (SELECT main_id FROM datasets WHERE id = {ANY_ID})"""
    groups = defaultdict(list)
    for main_id, *name in rows_of(db, query, ids):
        groups[main_id].append(DatasetName(*name))
    return list(groups.values())


def _current(db: Connection, near: str, ids: Collection[str], far: str) -> Mapping[str, set[str]]:
    """Returns the far ends of each id's open edges, or of its closed ones if none is open.

    A dev job that is retired does not become production's by losing its edges.
    """
    query = f"""
        SELECT DISTINCT {near}, {far}, valid_to IS NULL FROM edges
        WHERE {near} = {ANY_ID} AND {far} IS NOT NULL AND {IS_REPORTED}"""
    ends: dict[tuple[str, bool], set[str]] = defaultdict(set)
    for key, end, is_open in rows_of(db, query, ids):
        ends[key, is_open].add(end)
    return {key: ends[key, True] or ends[key, False] for key in ids}


def _across_edges(db: Connection, near: str, ids: Collection[str], far: str) -> set[str]:
    query = select(edges.c[far]).distinct().where(among(edges.c[near], ids))
    return set(filter(None, db.scalars(query))) if ids else set()


def _parents(db: Connection, job_ids: Collection[str]) -> set[str]:
    query = select(jobs.c.parent_id).distinct().where(among(jobs.c.id, job_ids))
    return set(filter(None, db.scalars(query))) if job_ids else set()


def _store(db: Connection, table: Table, labels: Mapping[str, str]) -> set[str]:
    """Stores labels, and returns the ids of the rows that had another."""
    by_label: dict[str, list[str]] = defaultdict(list)
    for key, label in labels.items():
        by_label[label].append(key)

    def update(label: str, ids: Iterable[str]) -> Iterable[str]:
        differing = table.update().where(among(table.c.id, ids), table.c.environment != label)
        return db.scalars(differing.values(environment=label).returning(table.c.id))

    return {key for label, ids in by_label.items() for key in update(label, ids)}

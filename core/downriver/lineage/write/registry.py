"""Stores the names of datasets, and applies the configuration's graph rules to them."""

from collections.abc import Collection, Iterable, Mapping
from typing import Literal

from sqlalchemy import Connection

from downriver.config.model import Config
from downriver.lineage import consumers
from downriver.lineage.bigquery_names import undecorated
from downriver.lineage.changed import ChangedSubjects
from downriver.lineage.datasets import main_ids
from downriver.lineage.edges import EdgeOrigin
from downriver.lineage.environments.labels import relabel
from downriver.lineage.graph_rules import GraphRules, store_rules, stored_rules
from downriver.lineage.names import DatasetName
from downriver.lineage.tables import datasets
from downriver.lineage.write import liveness
from downriver.lineage.write.aliases import LinkOrigin, relink
from downriver.lineage.write.name_links import link_bigquery_names, link_spellings, stored_names
from downriver.lineage.write.replaced import refresh_replaced_edges
from downriver.store import bulk, locks
from downriver.store.lookup import ANY_ID, rows_of

# Why a name is stored. Each value is the column of `datasets` that it sets.
RegistrationSource = Literal["in_events", "declared"]


def register(
    db: Connection, names: Iterable[DatasetName], source: RegistrationSource | None
) -> set[str]:
    """Stores names, and returns the ids whose liveness must be recomputed.

    A name without a source is live only while an edge has it. The caller holds the graph's lock.
    """
    changed, is_first = _changed_names(db, names, source)
    if not changed:
        return set()
    _store(db, changed, source)
    first_seen = [name for name in changed if is_first[name.id]]
    regrouped = _apply_rules(db, stored_rules(db), first_seen) if first_seen else set()
    # A name that is not new may be stored in another case now, which matters within quotes.
    regrouped |= link_spellings(db, changed) | _link_parts(db, first_seen)
    return {name.id for name in changed} | regrouped


def link_all_names(db: Connection) -> None:
    """Links all stored names by their form, also those that an earlier version stored."""
    names = stored_names(db)
    link_spellings(db, names)
    _link_parts(db, names)


def declare(db: Connection, names: Iterable[DatasetName]) -> dict[str, str]:
    """Registers tables that a source or contract has as live datasets. Returns their main ids."""
    names = list(names)
    if _changed_names(db, names, "declared")[0]:
        locks.hold(db, locks.Lock.GRAPH)
        registered = register(db, names, "declared")
        liveness.recompute(db, registered)
        relabel(db, registered, ())
    return main_ids(db, [name.id for name in names])


def declare_aliases(db: Connection, targets: Mapping[DatasetName, DatasetName]) -> ChangedSubjects:
    """Makes each name an alias of a stored one that a source has given the same table."""
    main = main_ids(db, [name.id for pair in targets.items() for name in pair])
    apart = {name: to for name, to in targets.items() if main.get(name.id) != main.get(to.id)}
    if not apart:
        return ChangedSubjects()
    locks.hold(db, locks.Lock.GRAPH)
    regrouped = register(db, apart, None)
    regrouped |= relink(db, LinkOrigin.SOURCE, {name.id: to.id for name, to in apart.items()})
    replaced_ends, replaced_jobs = refresh_replaced_edges(db, reviewed=regrouped)
    liveness.recompute(db, regrouped | replaced_ends)
    return ChangedSubjects(regrouped | replaced_ends, replaced_jobs) | relabel(db, regrouped, ())


def apply_graph_rules(db: Connection, config: Config) -> ChangedSubjects | None:
    """Applies the aliases, partitions and consumers of downriver.yml, to past events too.

    Returns what that changed, or None if the rules are those that were applied last.
    """
    locks.hold(db, locks.Lock.GRAPH)
    consumers.store_declared(db, config.consumers)
    rules = GraphRules.of(config)
    if rules == stored_rules(db):
        return None
    store_rules(db, rules)
    regrouped = _apply_rules(db, rules, stored_names(db))
    replaced_ends, replaced_jobs = refresh_replaced_edges(db, reviewed=regrouped)
    liveness.recompute(db, regrouped | replaced_ends)
    return ChangedSubjects(regrouped | replaced_ends, replaced_jobs)


def _changed_names(
    db: Connection, names: Iterable[DatasetName], source: RegistrationSource | None
) -> tuple[list[DatasetName], Mapping[str, bool]]:
    """Returns the names that would change their row, and for each id whether it has no row yet."""
    given = _least_spellings(names)
    if not given:
        return [], {}
    query = f"SELECT id, namespace, name, {source or 'true'} FROM datasets WHERE id = {ANY_ID}"
    stored, changed = set(), dict(given)
    for key, namespace, name, has_source in rows_of(db, query, given):
        stored.add(key)
        if has_source and namespace <= given[key].namespace and name <= given[key].name:
            del changed[key]
    return list(changed.values()), {each: each not in stored for each in given}


def _least_spellings(names: Iterable[DatasetName]) -> dict[str, DatasetName]:
    """Picks for each id the spelling that sorts first, whichever one arrived first."""
    least: dict[str, DatasetName] = {}
    for name in set(names):
        other = least.get(name.id, name)
        least[name.id] = name._replace(
            namespace=min(name.namespace, other.namespace), name=min(name.name, other.name)
        )
    return least


def _store(
    db: Connection, names: Collection[DatasetName], source: RegistrationSource | None
) -> None:
    flags = {"in_events": source == "in_events", "declared": source == "declared"}
    # Nearly every such name is live, so recomputing that need not write the row a second time.
    flags["live"] = source is not None
    bulk.insert(
        db,
        datasets,
        [{**name._asdict(), "main_id": name.id, **flags} for name in names],
        """ON CONFLICT (id) DO UPDATE SET
            namespace = least(datasets.namespace COLLATE "C", excluded.namespace),
            name = least(datasets.name COLLATE "C", excluded.name),
            in_events = datasets.in_events OR excluded.in_events,
            declared = datasets.declared OR excluded.declared""",
    )


def _link_parts(db: Connection, names: Collection[DatasetName]) -> set[str]:
    """Stores the tables of partitions, and links BigQuery's names. Returns the changed ids."""
    tables = filter(None, map(undecorated, names))
    return register(db, tables, None) | link_bigquery_names(db, names)


def _apply_rules(db: Connection, rules: GraphRules, names: Collection[DatasetName]) -> set[str]:
    """Gives names their configured aliases and consumers. Returns the ids that this changed."""
    targets = {name.id: rules.target(name) for name in names}
    regrouped = register(db, filter(None, targets.values()), None)
    readers = {name.id: rules.consumers_of(name) for name in names}
    consumers.replace_readers(db, EdgeOrigin.DECLARATION, readers)
    links = {name: target.id if target else None for name, target in targets.items()}
    return regrouped | relink(db, LinkOrigin.CONFIGURATION, links)

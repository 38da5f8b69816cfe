"""Resolves a column's name to its table. In doubt, it names every table that may have it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from downriver.lineage.columns import DIRECT
from downriver.lineage.sql.limits import spend
from downriver.lineage.sql.relation import (
    Ambiguity,
    ColumnUse,
    Relation,
    StarredTable,
    TableRef,
    Uses,
)
from downriver.lineage.sql.schemas import Schemas

# Common table expressions, by their case-folded names.
Ctes = Mapping[str, Relation]


@dataclass(eq=False)
class Source:
    """One item of a FROM clause."""

    relation: Relation
    # The case-folded alias, or else the last part of the table's name.
    name: str = ""
    # The table, if the item is one and not a query.
    table: TableRef | None = None
    is_aliased: bool = False

    def answers_to(self, qualifier: Sequence[str]) -> bool:
        """Returns whether the parts before the item's name, as in `db.s.t.x`, fit it."""
        if not qualifier or not self.table:
            return not qualifier
        pairs = zip(reversed(qualifier), reversed(self.table[:-1]), strict=False)
        fits = all(ours.casefold() == theirs.casefold() for ours, theirs in pairs)
        return fits and not self.is_aliased


@dataclass
class QueryScope:
    """The names that one SELECT can refer to, and the result that is being built for it."""

    schemas: Schemas
    ctes: Ctes
    outer: "QueryScope | None" = None
    sources: list[Source] = field(default_factory=list)
    # What `*` selects.
    everything: Relation = field(default_factory=Relation)
    # The columns that USING has merged, and the aliases of expressions, by case-folded name.
    merged: dict[str, Uses] = field(default_factory=dict)
    aliases: dict[str, Uses] = field(default_factory=dict)
    result: Relation = field(default_factory=Relation)
    _by_name: dict[str, list[Source]] = field(default_factory=dict, init=False)

    def add(self, source: Source) -> None:
        self.sources.append(source)
        self.add_name(source.name, source)
        self.result.absorb_rows(source.relation)

    def add_name(self, name: str, source: Source) -> None:
        """Lets qualified columns reach a source under a name."""
        self._by_name.setdefault(name, []).append(source)

    def own_source(self, parts: Sequence[str]) -> Source | None:
        """Returns the source of this scope that has the given, possibly qualified, name."""
        for each in reversed(self._by_name.get(parts[-1].casefold(), ())):
            if each.answers_to(parts[:-1]):
                return each
        return None

    def source(self, parts: Sequence[str]) -> Source | None:
        """Returns the nearest source, in this scope or around it, that has the given name."""
        return self.own_source(parts) or (self.outer.source(parts) if self.outer else None)

    def resolve(self, parts: Sequence[str], *, stays_inside: bool = False) -> Uses:
        """Returns the uses behind a column reference, which is given as its dotted parts.

        With `stays_inside`, a name that this scope may have is not looked for around it.
        """
        # A table's name or alias may follow a database and a schema, and precede nested fields.
        for end in range(1, len(parts)):
            if source := self.source(parts[:end]):
                path = parts[end:]
                if path[0] == "*":
                    return source.relation.all_uses()
                return column_of(source.relation, _without_star(path), self.schemas)
        # Most databases refuse a table's own name once it has an alias, but some allow it.
        for each in self.sources if parts[1:] and parts[-1] != "*" else ():
            is_named = each.table and each.table[-1].casefold() == parts[0].casefold()
            if is_named and not self.surely_has(parts[0]):
                return column_of(each.relation, parts[1:], self.schemas)
        return self._unqualified(_without_star(parts), stays_inside=stays_inside)

    def surely_has(self, name: str) -> bool:
        """Returns whether a source of this scope is known to have a column."""
        return any(_has(each.relation, name, self.schemas) for each in self.sources)

    def may_have(self, name: str) -> bool:
        """Returns whether a source of this scope has a column, or has unknown columns."""
        return self.surely_has(name) or bool(self._unknown_tables(name))

    def _unqualified(self, path: Sequence[str], *, stays_inside: bool) -> Uses:
        """Resolves a column that names no table, in this scope and then in the enclosing ones."""
        name = path[0].casefold()
        # Each entry holds only if the columns of those before it do not exist.
        meanings: list[Uses] = []
        for scope in self._outwards():
            if name in scope.merged:
                return _in_order([*meanings, scope.merged[name]], name)
            spend(len(scope.sources))
            relations = [each.relation for each in scope.sources]
            if sure := [each for each in relations if _has(each, name, self.schemas)]:
                uses = set().union(*(column_of(each, path, self.schemas) for each in sure))
                return _in_order([*meanings, uses], name)
            if possible := _candidates(scope._unknown_tables(name), path):
                meanings.append(possible)
            if name in scope.aliases:
                return _in_order([*meanings, scope.aliases[name]], name)
            # `FROM t, UNNEST(items)` puts the fields of the items beside the columns of t.
            sources = [each for each in scope.sources if not (possible and each.is_aliased)]
            if unnamed := {use for each in sources for use in each.relation.unnamed}:
                meanings.append(unnamed)
            if meanings and stays_inside:
                break
        if meanings:
            return _in_order(meanings, name)
        # The schemas that lack it may just be out of date.
        stars = [star.tables for each in self.sources for star in each.relation.stars]
        return _candidates(stars, path)

    def _unknown_tables(self, name: str) -> list[Sequence[StarredTable]]:
        """Returns, for each star of the sources, the tables that may have a column."""
        stars = [star for each in self.sources for star in each.relation.stars]
        return [
            star.tables
            for star in stars
            if any(
                name.casefold() not in each.left_out and not self.schemas.is_known(_namer(each))
                for each in star.tables
            )
        ]

    def _outwards(self) -> Iterator["QueryScope"]:
        scope: QueryScope | None = self
        while scope:
            yield scope
            scope = scope.outer


def column_of(relation: Relation, path: Sequence[str], schemas: Schemas) -> Uses:
    """Returns the uses behind a relation's column, even if its schemas lack it."""
    spend(1 + len(relation.stars))
    if table := relation.as_table():
        return {ColumnUse(table, ".".join(path))}
    named = relation.named(path[0])
    stars = [star.tables for star in relation.stars]
    sure = [each for each in stars if _star_has(each, path[0], schemas)]
    if named is not None or sure:
        fields = {_field(use, path[1:]) for use in named or ()} if path[1:] else named or set()
        return fields | _candidates(sure, path) if sure else fields
    unknown = [each for each in stars if not all(schemas.is_known(_namer(t)) for t in each)]
    return _candidates(unknown or stars, path) | relation.unnamed


def with_fallback(uses: Uses) -> set[ColumnUse]:
    """Returns uses of columns that need not exist."""
    return {use._replace(ambiguity=use.ambiguity._replace(has_fallback=True)) for use in uses}


def _has(relation: Relation, name: str, schemas: Schemas) -> bool:
    return relation.named(name) is not None or any(
        _star_has(star.tables, name, schemas) for star in relation.stars
    )


def _star_has(tables: Sequence[StarredTable], name: str, schemas: Schemas) -> bool:
    return any(
        name.casefold() not in each.left_out and schemas.has(_namer(each), name) for each in tables
    )


def _namer(starred: StarredTable) -> TableRef:
    """Returns the table whose columns give their names to a star's."""
    return starred.named_like.table if starred.named_like else starred.table


def _candidates(stars: Sequence[Sequence[StarredTable]], path: Sequence[str]) -> set[ColumnUse]:
    """Returns a column of each table behind some stars, only one of which need have it."""
    name, column = path[0].casefold(), ".".join(path)
    stars = [[each for each in tables if name not in each.left_out] for tables in stars]
    everyone = frozenset(_namer(each) for tables in stars for each in tables)
    found = set()
    for tables in stars:
        spend(len(everyone) + len(tables))
        namers = set(map(_namer, tables))
        # In a UNION BY NAME, any of the tables may lack the column.
        ambiguity = Ambiguity(everyone - namers, has_fallback=len(namers) > 1)
        found |= {
            ColumnUse(each.table, column, ambiguity=ambiguity, found_by=each.named_like and each)
            for each in tables
        }
    return found


def _in_order(meanings: Sequence[Uses], name: str) -> Uses:
    """Returns the uses of a name that has the first of its meanings whose column exists."""
    if len(meanings) == 1:
        return meanings[0]
    found: set[ColumnUse] = set()
    earlier: frozenset[tuple[TableRef, str]] = frozenset()
    for meaning in meanings:
        spend(len(meaning) * (1 + len(earlier)))
        for use in meaning if meaning is meanings[-1] else with_fallback(meaning):
            # In `trim(x) AS x`, the alias leads to the very column that would hide it.
            unless = use.ambiguity.unless | (earlier - {(use.table, (use.column or "").casefold())})
            found.add(use._replace(ambiguity=use.ambiguity._replace(unless=unless)))
        earlier |= {(use.table, name) for use in meaning}
    return found


def _field(use: ColumnUse, path: Sequence[str]) -> ColumnUse:
    """Returns the use of a nested field, if the whole column is passed on unchanged."""
    if use.column and (use.type, use.subtype) == (DIRECT, "IDENTITY"):
        return use._replace(column=".".join([use.column, *path]))
    return use


def _without_star(path: Sequence[str]) -> Sequence[str]:
    return path[:-1] if path[-1] == "*" and len(path) > 1 else path

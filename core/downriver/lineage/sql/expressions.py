"""Finds the columns that an expression depends on, and how."""

import re
from collections.abc import Callable, Iterator

from sqlglot import exp

from downriver.lineage.columns import DIRECT, INDIRECT
from downriver.lineage.sql.limits import spend
from downriver.lineage.sql.names import is_function
from downriver.lineage.sql.relation import ColumnUse, Relation, Uses, through
from downriver.lineage.sql.scope import QueryScope, Source, with_fallback
from downriver.lineage.sql.session import Session

# What sqlglot takes for a column, although no schema lists it.
_PSEUDO_COLUMN = re.compile(
    r"""nextval | currval | rownum | rowid | ctid | tableoid | sysdate | systimestamp | default
      | current_(catalog|role|schema|user) | session_user | metadata\$\w+ | _metadata
      | _partition(time|date) | _table_suffix | _file_name | input__file__name | \$\w+""",
    re.I | re.X,
)
# Besides the functions that sqlglot does not know, these are given whole rows.
_TAKE_ROWS = (
    *(exp.Anonymous, exp.AnyValue, exp.ArrayAgg, exp.JSONArrayAgg, exp.JSONFormat),
    *(exp.Dot, exp.PropertyEQ, exp.Struct),
)
# Every class that `_leaf` handles apart from columns. One test rules them all out for most nodes.
_OTHER_LEAVES = (
    *(exp.Parameter, exp.Placeholder, exp.Star, exp.Columns, exp.PositionalColumn),
    *(exp.Query, exp.Table),
)


class ExpressionTracer:
    """Traces expressions. `subquery` gives the relation of a query or table inside one."""

    def __init__(
        self, session: Session, subquery: Callable[[exp.Expr, QueryScope], Relation]
    ) -> None:
        self._session = session
        self._subquery = subquery

    def uses(
        self, node: exp.Expr, scope: QueryScope, *, stays_inside: bool = False
    ) -> set[ColumnUse]:
        """Returns the columns of real tables that an expression depends on."""
        found: set[ColumnUse] = set()
        steps = 0
        # This uses a stack, because a long chain of AND or + is deeper than Python may recurse.
        waiting = [(node, DIRECT, "IDENTITY")]
        while waiting:
            part, kind, subtype = waiting.pop()
            leaf = self._leaf(part, scope, stays_inside)
            steps += 1
            if leaf is None:
                waiting += _children(part, kind, subtype)
            else:
                found |= through(leaf, kind, subtype)
        spend(steps)
        return found

    def _leaf(self, node: exp.Expr, scope: QueryScope, stays_inside: bool) -> Uses | None:
        """Returns the uses of a column, star or subquery, or None for any other expression."""
        if path := dotted(node):
            if isinstance(node, exp.Column) and self._is_table(node):
                table = exp.Table(this=node.this, db=node.args.get("table"))
                return self._leaf(table, scope, stays_inside)
            return self._column(node, path, scope, stays_inside)
        if not isinstance(node, _OTHER_LEAVES):
            return None
        if isinstance(node, exp.Parameter | exp.Placeholder):
            if node.name.isdigit() and self._session.dialect.family == "snowflake":
                return scope.everything.all_uses()
            return self._variable(node.name, scope) or self._variable(f"@{node.name}", scope)
        if isinstance(node, exp.Star):
            return set() if isinstance(node.parent, exp.Count) else scope.everything.all_uses()
        if isinstance(node, exp.Columns | exp.PositionalColumn):
            return scope.everything.all_uses()
        if isinstance(node, exp.Table) and is_function(node):
            self._session.accounted.add(id(node))
        elif isinstance(node, exp.Query | exp.Table):
            inner = self._subquery(node, scope)
            spend(len(inner.tables))
            scope.result.tables |= inner.tables
            is_tested = isinstance(node.parent, exp.Exists)
            return inner.rows if is_tested else inner.rows | inner.all_uses()
        return None

    def _column(
        self, node: exp.Expr, path: list[str], scope: QueryScope, stays_inside: bool
    ) -> Uses:
        name = path[0]
        if path[-1].isdigit():  # Snowflake's t.$1
            return scope.resolve([*path[:-1], "*"])
        if _is_pseudo_column(node, path) and not scope.surely_has(path[-1]):
            return set()
        if len(path) == 1:
            if self._session.dialect.family == "duckdb" and _is_loop_variable(node, name):
                return set()
            source = scope.source(path)
            if source and not scope.surely_has(name) and self._is_row(node, source, scope):
                return source.relation.all_uses()
        if name.casefold() in self._session.variables and not scope.source([name]):
            column = scope.resolve(path) if scope.may_have(name) else set()
            if scope.surely_has(name):
                return column
            return with_fallback(column) | self._variable(name, scope)
        return scope.resolve(path, stays_inside=stays_inside)

    def _is_table(self, column: exp.Column) -> bool:
        """Returns whether a name is a table's, as in `TABLE(t)` and ClickHouse's `x IN t`."""
        parent = column.parent
        if isinstance(parent, exp.Anonymous):
            return (
                parent.name.lower() in ("table", "stream")
                and self._session.dialect.family != "oracle"
            )
        return column.arg_key == "field" and self._session.dialect.family == "clickhouse"

    def _is_row(self, node: exp.Expr, source: Source, scope: QueryScope) -> bool:
        """Returns whether a source's name means its whole row, and not a column of that name."""
        if source.name in scope.aliases or not self._session.dialect.has_row_values:
            return False
        if source.relation.named(source.name) is not None:
            return False
        parent = node.parent
        while isinstance(parent, exp.Paren | exp.Ordered | exp.Order | exp.Limit | exp.Distinct):
            if isinstance(parent, exp.Ordered):
                return not scope.may_have(source.name)
            parent = parent.parent
        is_passed_on = source.is_aliased and isinstance(parent, exp.Select | exp.Alias | exp.Cast)
        return is_passed_on or isinstance(parent, _TAKE_ROWS) or not scope.may_have(source.name)

    def _variable(self, name: str, scope: QueryScope) -> set[ColumnUse]:
        value = self._session.variables.get(name.casefold(), Relation())
        scope.result.tables |= value.tables
        return value.rows | value.all_uses()


def dotted(node: exp.Expr) -> list[str] | None:
    """Returns the parts of a path such as (a.b).c, or None if the expression is not a path."""
    if isinstance(node, exp.Column):
        return [part.name for part in node.parts]
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier | exp.Star):
        start = dotted(node.this.unnest() if isinstance(node.this, exp.Paren) else node.this)
        return start and [*start, node.expression.name]
    return None


def _is_pseudo_column(node: exp.Expr, path: list[str]) -> bool:
    if path[-1].lower() == "level":
        select = node.parent_select
        return bool(select and select.args.get("connect"))
    if not _PSEUDO_COLUMN.fullmatch(path[-1]):
        return False
    return path[-1][0] == "$" or not (isinstance(node.this, exp.Identifier) and node.this.quoted)


def _is_loop_variable(node: exp.Expr, name: str) -> bool:
    """Returns whether a name is the x of DuckDB's `[f(x) FOR x IN list]`."""
    parent = node.parent
    for _ in range(10):
        if isinstance(parent, exp.Comprehension) and parent.expression.name == name:
            return node is not parent.args.get("iterator")
        parent = parent and parent.parent
    return False


def _children(node: exp.Expr, kind: str, subtype: str) -> Iterator[tuple[exp.Expr, str, str]]:
    """Yields each child of an expression, with the type and subtype of its effect on the result."""
    if isinstance(node, exp.Window) and node.alias and (select := node.parent_select):
        # A named window may build only on one that is defined before it.
        earlier = (select.args.get("windows") or [])[
            : node.index if node.arg_key == "windows" else None
        ]
        yield from (
            (w, INDIRECT, "WINDOW") for w in earlier if w.name.lower() == node.alias.lower()
        )
    for child in node.iter_expressions():
        if isinstance(node, exp.Kwarg) and child is node.this:
            continue
        if kind == INDIRECT or isinstance(node, exp.Alias | exp.Paren):
            yield child, kind, subtype
        elif isinstance(node, exp.Window) and child is not node.this:
            yield child, INDIRECT, "WINDOW"
        elif (isinstance(node, exp.If | exp.Case) and child is node.this) or (
            isinstance(node, exp.Filter) and child is not node.this
        ):
            yield child, INDIRECT, "CONDITIONAL"
        elif isinstance(node, exp.AggFunc | exp.WithinGroup) or subtype == "AGGREGATION":
            yield child, DIRECT, "AGGREGATION"
        else:
            yield child, DIRECT, "TRANSFORMATION"

import pytest

from downriver.lineage.sql.code import mask_literals
from downriver.lineage.sql.links import column_maps
from downriver.lineage.sql.script import UnreadableSqlError, read_script

COLUMNS = {("a",): ["id", "x", "y"], ("b",): ["id", "z"], ("t",): ["p", "q"]}


def traced(sql, dialect="postgres"):
    """Links as "a.x>p", with ~ for indirect ones. ? is any column, and * every row."""
    found = {}
    for target, relation in read_script(sql, dialect, COLUMNS.get).flows:
        links = found.setdefault(target and ".".join(target), set())
        for table, column_map in column_maps(relation, COLUMNS.get).items():
            name = ".".join(table)
            links |= {f"{name}.*"} if column_map.passes_through else set()
            for link in column_map.links:
                arrow = ">" if link.type == "DIRECT" else "~"
                links.add(f"{name}.{link.source or '?'}{arrow}{link.target or '*'}")
    return found


@pytest.mark.parametrize(
    ("sql", "links"),
    [
        ("select x as p, y + 1 as q, count(*) as n from a", "a.x>p a.y>q"),
        ("select x, z from a join b on a.id = b.id where y > 0", "a.x>x b.z>z a.id~* b.id~* a.y~*"),
        ("select x from a join b using (id)", "a.x>x a.id~* b.id~*"),
        ("select x from a natural join b", "a.x>x a.?~* b.?~*"),
        ("select v from u, w", "u.v>v w.v>v"),
        ("select v from a, w", "w.v>v"),
        ("select stale from a", "a.stale>stale"),
        ("select x, sum(y) s from a group by 1 having max(id) > 1", "a.x>x a.y>s a.x~* a.id~*"),
        ("select x + 1 as k from a order by k limit 1", "a.x>k a.x~*"),
        ("select case when y > 0 then x end as c from a", "a.x>c a.y~c"),
        ("select sum(x) over (partition by y) as s from a", "a.x>s a.y~s"),
        ("with c as (select x as k, y from a where id > 0) select k from c", "a.x>k a.id~*"),
        ("with a as (select z as x from b) select x from a", "b.z>x"),
        ("with c(k) as (select z from b) select * from c", "b.z>k"),
        ("with c as (select * from u) select v from c", "u.v>v"),
        (
            "with recursive r as (select x n from a union all select n + z from r, b) "
            "select n from r",
            "a.x>n b.z>n",
        ),
        ("select u.*, z from u, b", "u.* b.z>z"),
        ("select x from a union all select z from b union select v from u", "a.x>x b.z>x u.v>x"),
        ("select x from a union all select * from u", "a.x>x u.?~*"),
        ("select x from a except select z from b", "a.x>x a.x~* b.z~*"),
        (
            "select x from a where id in (select id from b where z = y)",
            "a.x>x a.id~* b.id~* b.z~* a.y~*",
        ),
        ("select x from a where exists (select * from b where b.id = a.id)", "a.x>x a.id~* b.id~*"),
        ("select (select max(z) from b) as m from a", "b.z>m"),
        ("select to_json(a) as j from a", "a.?>j"),
        ("select e from a, unnest(x) as items(e)", "a.x>e a.x~*"),
        ("select k from a, lateral (select y as k) l", "a.y>k"),
        ("select x from (a join b on y = z)", "a.x>x a.y~* b.z~*"),
        ("select db.s.u.v from db.s.U", "db.s.u.v>v"),
        ('select X from "A"', "A.X>X"),
    ],
)
def test_a_query(sql, links):
    assert traced(sql) == {None: set(links.split())}


@pytest.mark.parametrize(
    ("sql", "dialect", "links"),
    [
        ("insert into t select x, y from a", "postgres", "a.x>p a.y>q"),
        ("insert into t (q) select x from a", "postgres", "a.x>q"),
        ("insert into t select * from b", "postgres", "b.id>p b.z>q"),
        ("insert into t (p, q) select * from u", "postgres", "u.?>p u.?>q"),
        ("with c as (select x from a) insert into t (p) select x from c", "postgres", "a.x>p"),
        ("create view t as select x from a", "postgres", "a.x>x"),
        ("select x into t from a", "postgres", "a.x>x"),
        (
            "create temp table s as select x, y from a; "
            "insert into t (p) select y from s; drop table s",
            "postgres",
            "a.y>p",
        ),
        ("update t set p = z from b where b.id = t.q", "postgres", "b.z>p b.id~* t.q~*"),
        ("delete from t using b where z = p", "postgres", "b.z~* t.p~*"),
        (
            "merge into t using b on q = id when matched then update set p = z "
            "when not matched then insert (q) values (id)",
            "postgres",
            "b.z>p b.id>q b.id~* t.q~*",
        ),
        (
            "merge into t using u on t.q = u.k when matched then update set *",
            "spark",
            "u.* u.k~* t.q~*",
        ),
        (
            "insert overwrite table t select u.address.city, home.zip from u",
            "spark",
            "u.address.city>p u.home.zip>q",
        ),
        (
            "create table t as select * except (y), 1 as n from (select x, y from a)",
            "bigquery",
            "a.x>x",
        ),
        (
            "create table t as select i.sku from u, unnest(u.items) i",
            "bigquery",
            "u.items>sku u.items~*",
        ),
    ],
)
def test_a_statement_that_writes(sql, dialect, links):
    assert traced(sql, dialect) == {"t": set(links.split())}


def test_long_generated_sql_is_no_deeper_than_python_allows():
    conditions = " and ".join(f"x <> {n}" for n in range(3000))
    unions = " union all ".join("select y from a" for _ in range(1500))
    assert traced(f"select y from a where {conditions} union all {unions}") == {
        None: {"a.y>y", "a.x~*"}
    }


@pytest.mark.parametrize(
    "sql", ["select (", "select * from {{ ref('a') }}", "select 'open", "not sql", "(" * 5000]
)
def test_what_is_not_sql_says_so(sql):
    with pytest.raises(UnreadableSqlError):
        read_script(sql, "postgres")


def test_code_is_the_same_whatever_its_literals_comments_and_spacing():
    first = "select x from t1 where d = '2026-01-01' and k in (1, 2) -- it's run 1\n"
    second = "/* run 2 */ SELECT  x\r\nFROM t1 where d='it''s' and k in (3.5,4,5)"
    assert mask_literals(first) == mask_literals(second)
    others = [
        "select x from t2",
        'select "1" from t1',
        'select "2" from t1',
        "select x, y group by 1",
        "select x, y group by 2",
    ]
    assert len(set(map(mask_literals, [first, *others]))) == 6

import pytest

from governance import InputError
from governance.tables.stores.statements import single_select


@pytest.mark.parametrize(
    ("backend", "query"),
    [
        ("postgresql", "-- drop it;\n/* a /* nested; */ one */ (select 1) union (select 2)"),
        (
            "postgresql",
            r"""select 'a;delete', $x$;$x$, "update", t.delete, 1 as insert where a like 'b' escape '\'""",
        ),
        ("postgresql", "with a as (select updated_at, merge, commit from t) table a"),
        ("mysql", r"select truncate(a, 1), insert(b, 1, 2, 'x'), `into`, 'it\'s;' from t # drop;"),
        ("mssql", "select top 5 [delete;], replace(a, 'b', 'c') from t with (nolock)"),
        ("oracle", "select q'[it's;]' from dual"),
        ("duckdb", "from t"),
        ("snowflake", "select event:update from t"),
        ("unheard_of", "select 1"),
    ],
)
def test_a_select_is_passed_on_without_its_semicolon(backend, query):
    assert single_select(query, backend, "query") == query
    assert single_select(f"{query}\n; -- done", backend, "query") == f"{query}\n"


@pytest.mark.parametrize(
    ("backend", "query", "reason"),
    [
        ("oracle", "truncate table t", "Start it with SELECT"),
        ("mariadb", "/* select */ rename table t to u", "Start it with SELECT"),
        ("mysql", "call refresh()", "Start it with SELECT"),
        ("postgresql", "explain analyze delete from t", "Start it with SELECT"),
        ("duckdb", "copy (select 1) to 'rows.csv'", "Start it with SELECT"),
        ("sqlite", "-- nothing", "Start it with SELECT"),
        ("postgresql", r"select 'a\'; drop table t; -- '", "several statements"),
        ("mysql", "select 1--1; drop table t", "several statements"),
        ("postgresql", "with gone as (delete from t returning *) select * from gone", "DELETE"),
        ("mysql", "with a as (select 1) update t set b = 1", "UPDATE"),
        ("postgresql", "select * from t for update", "UPDATE"),
        ("mysql", "select 1. into outfile 'rows.csv'", "INTO"),
        ("mysql", "select 1 /*!50000 into outfile 'rows.csv' */", "MySQL would run"),
        ("mssql", "select * into copy from t", "INTO"),
        ("mssql", "select 1 drop table t", "DROP"),
        ("mssql", "select 1 exec('drop table t')", "EXEC"),
        ("mssql", "select 1 begin print 1 delete t end", "BEGIN"),
        ("sqlite", "select 'a", "never closed"),
    ],
)
def test_anything_else_is_refused(backend, query, reason):
    with pytest.raises(InputError, match=reason):
        single_select(query, backend, "query")

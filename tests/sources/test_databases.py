import json
import traceback
from datetime import UTC, date, datetime
from pathlib import Path

import duckdb
import polars as pl
import psycopg
import pytest
import sqlalchemy

from governance import InputError
from governance.tables.stores import database, waiting
from governance.tables.stores.database_url import public_name, read_url
from tests.sources import servers
from tests.sources.conftest import POLICY

ALL = "select * from scored"


def bank(query=ALL, **keys):
    return {"url_from": "BANK", "query": query} | keys


def refusal(read, *query, **keys):
    """Return all that a traceback would show."""
    with pytest.raises(InputError) as caught:
        read(database=bank(*query, **keys))
    assert not list(Path("tmp").iterdir())
    return "".join(traceback.format_exception(caught.value))


@pytest.fixture(scope="module")
def url(rows):
    if not servers.postgres_programs():
        pytest.skip("PostgreSQL is not installed")
    with servers.postgres() as url:
        with psycopg.connect(url) as connection:
            connection.execute(
                "create table scored (label smallint, score float8, amount numeric(12, 2), region text, "
                "id varchar(9), booked timestamp)"
            )
            with connection.cursor().copy("copy scored from stdin (format csv)") as copy:
                copy.write(rows.write_csv(include_header=False))
        yield url


@pytest.fixture
def postgres(url, monkeypatch):
    monkeypatch.setenv("BANK", url)
    return url


@pytest.fixture(scope="module")
def mariadb_url(rows):
    if not servers.mariadb_program():
        pytest.skip("MariaDB is not installed")
    with servers.mariadb() as url:
        with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as link:
            link.exec_driver_sql(
                "create table scored (label smallint, score double, amount decimal(12, 2), region text, "
                "id varchar(9), booked datetime) engine = MyISAM"  # which cannot roll back
            )
            link.exec_driver_sql("insert into scored values (%s, %s, %s, %s, %s, %s)", rows.rows())
            link.exec_driver_sql(
                "create function purge_all() returns int begin delete from scored; return 1; end"
            )
        yield url


@pytest.fixture
def mariadb(mariadb_url, monkeypatch):
    monkeypatch.setenv("BANK", mariadb_url)
    return mariadb_url


@pytest.fixture
def duck(rows, monkeypatch):
    with duckdb.connect("bank.duckdb") as connection:
        connection.from_arrow(rows.to_arrow()).create("scored")
    monkeypatch.setenv("BANK", "duckdb:///bank.duckdb")


@pytest.fixture(params=["sqlite", "postgres", "mariadb", "duck"])
def either(request):
    return request.getfixturevalue(request.param)


def test_a_query_gives_the_values_of_the_file(either, run, expected):
    record = run(database=bank(f"{ALL} where id like 't%';"))
    assert record.measurements == expected.measurements
    assert record.input("holdout").query == f"{ALL} where id like 't%';"
    assert record.input("holdout").snapshot


def test_where_filters_a_query(either, read, rows):
    kept = read(database=bank(), where="region = 'east' and booked >= '2026-02-01'")
    assert kept["id"].equals(rows.filter(pl.col("booked") >= date(2026, 2, 1), region="east")["id"])


def test_a_query_that_returns_nothing_is_refused(either, read):
    assert "returned no rows" in refusal(read, f"{ALL} where 1 = 0")


def count(read):
    return read(database=bank("select count(*) as n from scored")).item()


WRITES = (
    "delete from scored returning *",
    "truncate scored",
    "drop table scored",
    "delete from scored; commit",
)


def test_a_query_that_would_write_is_refused(either, read, rows):
    for query in (*WRITES, "select 1; commit; delete from scored", "commit; drop table scored"):
        assert "must be one SELECT" in refusal(read, query)
    assert count(read) == rows.height


def test_the_connection_is_read_only_too(either, read, rows, monkeypatch):
    monkeypatch.setattr(database, "single_select", lambda query, *_: query)
    for query in WRITES:
        assert "cannot be read" in refusal(read, query)
    assert count(read) == rows.height


@pytest.mark.parametrize(
    ("server", "sleep", "running"),
    [
        ("postgres", "pg_sleep(50)", "pg_stat_activity where wait_event = 'PgSleep'"),
        ("mariadb", "sleep(50)", "information_schema.processlist where state = 'User sleep'"),
    ],
)
def test_a_query_that_times_out_is_stopped_on_the_server(request, read, monkeypatch, server, sleep, running):
    request.getfixturevalue(server)
    monkeypatch.setattr(database, "_PREPARATIONS", {})  # PostgreSQL's own limit would stop it too.
    monkeypatch.setattr(waiting, "CLOSING_SECONDS", 20)
    assert "timeout_seconds" in refusal(read, f"select {sleep}", timeout_seconds=1)
    assert read(database=bank(f"select count(*) as n from {running}")).item() == 0


def test_a_function_in_a_select_cannot_write(mariadb, read, rows):
    assert "READ ONLY" in refusal(read, "select purge_all()")
    assert count(read) == rows.height


def test_duckdb_reads_files_without_a_database(read, rows, monkeypatch):
    rows.write_parquet("rows.parquet")
    monkeypatch.setenv("BANK", "duckdb:///:memory:")
    assert read(database=bank("from 'rows.parquet'")).equals(rows)


@pytest.mark.parametrize("server", ["postgres", "mariadb"])
@pytest.mark.parametrize("trigger", [b"", b"from scored"], ids=["connecting", "querying"])
def test_a_frozen_server_times_out(request, read, monkeypatch, server, trigger):
    monkeypatch.setattr(waiting, "CLOSING_SECONDS", 0)
    with servers.freezing(request.getfixturevalue(server), trigger) as url:
        monkeypatch.setenv("BANK", url)
        assert "gave no rows within 1 s" in refusal(read, timeout_seconds=1)


@pytest.mark.parametrize("server", ["postgres", "duck"])
def test_a_refusal_shows_no_cell(request, read, server):
    request.getfixturevalue(server)
    query = "select cast(id || chr(39) || region as integer) from scored where region = 'east'"
    message = refusal(read, query).splitlines()[-1]
    assert "east" not in message
    assert "invalid input syntax" in message or "Could not convert" in message


def test_a_refusal_names_a_missing_column_or_table(either, read):
    assert "no_such" in refusal(read, "select no_such from scored").splitlines()[-1]
    assert "no_such" in refusal(read, "select * from no_such").splitlines()[-1]


def test_a_repeated_column_is_refused(either, read):
    assert "repeats the column 'id'" in refusal(read, "select id, id from scored")


def test_a_slow_query_times_out(either, read, request):
    endless = "with recursive r(n) as (select 1 union all select n + 1 from r) select max(n) from r"
    if "mariadb" in request.node.name:  # It stops a recursion by itself.
        endless = "select sleep(3)"
    assert "timeout" in refusal(read, endless, timeout_seconds=1)


def test_postgres_types_keep_their_values(postgres, read):
    query = """select true as b, 12345678901234567890123::numeric as long, 0.1::float8 + 0.2 as f, null as no,
        date '2026-01-31' as d, timestamptz '2026-01-01 00:30+01' as tz, '{"a": 1}'::jsonb as j, '50%:x' as t,
        'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid as u, 'DE'::char(4) as padded"""
    assert read(database=bank(query)).row(0) == (
        *(True, "12345678901234567890123", 0.1 + 0.2, None, date(2026, 1, 31)),
        *(datetime(2025, 12, 31, 23, 30, tzinfo=UTC), '{"a": 1}', "50%:x"),
        *("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "DE"),
    )


def test_a_columns_type_holds_the_values_of_every_batch(sqlite, read, monkeypatch):
    monkeypatch.setattr(database, "FETCH_CELLS", 1)
    query = "values (null, 1, 7), (9007199254740993, 2.5, 'x'), (2, 3, 8.0)"
    assert read(database=bank(query)).rows() == [(None, 1, "7"), (2**53 + 1, 2.5, "x"), (2, 3, "8")]


@pytest.mark.parametrize(
    "late", ["1 / (1200 - n)", "case when n = 1200 then pg_terminate_backend(pg_backend_pid()) end"]
)
def test_a_query_that_breaks_off_gives_no_verdict(postgres, command, plan_for, monkeypatch, late):
    monkeypatch.setattr(database, "FETCH_CELLS", 700)
    query = f"select *, {late} as late from (select *, row_number() over () as n from scored) as numbered"
    Path("plan.yaml").write_text(json.dumps(plan_for(database=bank(query)) | {"policy": "policy.yaml"}))
    Path("policy.yaml").write_text(json.dumps(POLICY))
    done = command("validate", "plan.yaml", "--out", "run", "--format", "json")
    assert done.code == 2
    assert "No row of it was used" in " ".join(done.err.split())
    assert not Path("run").exists()


def test_no_output_holds_the_password(postgres, plan_for, command):
    Path("plan.yaml").write_text(json.dumps(plan_for(database=bank()) | {"policy": "policy.yaml"}))
    Path("policy.yaml").write_text(json.dumps(POLICY))
    done = command("validate", "plan.yaml", "--out", "run", "--format", "json,md")
    assert done.code == 0
    written = done.out + done.err + "".join(file.read_text() for file in Path("run").iterdir())
    assert "postgresql://127.0.0.1" in written
    assert "ss-word" not in written


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("postgresql://analyst:hunter2@{host}/postgres", "password authentication failed"),
        ("postgres://analyst@{host}/postgres?password=hunter2", "password authentication failed"),
        ("postgresql://analyst:hunter2@127.0.0.1:{closed}/postgres", "refused"),
        ("postgresql://analyst:a@hunter2@{host}/postgres", "%40"),
        ("host=127.0.0.1 password=hunter2", "does not hold a URL"),
        ("nosuch://analyst:hunter2@{host}/postgres", "nosuch"),
        ("postgresql+pg8000://analyst:hunter2@{host}/postgres", "needs the driver 'pg8000'"),
        ("postgresql://{host}/postgres?user=analyst&password=zz&hunter2=yy", "invalid connection option"),
        ("sqlite:///absent.db", "there is no file"),
        ("duckdb:///absent.db", "there is no file"),
        ("", "BANK is not set"),
    ],
)
def test_a_refusal_says_why_without_the_password(postgres, read, monkeypatch, address, message):
    host = postgres.split("@")[1].split("/")[0]
    monkeypatch.setenv("BANK", address.format(host=host, closed=servers.free_port()))
    shown = refusal(read)
    assert message in shown
    assert "hunter2" not in shown
    assert not Path("absent.db").exists()


@pytest.mark.parametrize("password", ["hunter2", "hunter2€"])
def test_mariadb_refuses_a_password_without_showing_it(mariadb, read, monkeypatch, password):
    monkeypatch.setenv("BANK", f"mysql+pymysql://analyst:{password}@{mariadb.partition('@')[2]}")
    shown = refusal(read).splitlines()[-1]
    assert "Access denied" in shown or "encoding" in shown
    assert not any(part in shown for part in ("hunter2", "€", "20ac"))


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://db:5432/bank?user=analyst&password=a@hunter2",
        "postgresql://analyst@db:5432/bank?password=a@hunter2",
        "postgresql://[::1]:5432/bank?password=a@hunter2",
        "postgresql://db?password=a@hunter2",
        "postgresql://db/bank&password=hunter2",
        "postgresql://analyst:a@hunter2/b@db/bank",
        "postgresql://analyst:a@hunter2?b@db/bank",
        "postgresql://analyst:hunter2/bank",
        "mssql://db:1433;user=analyst;password=a@hunter2",
        "oracle://analyst/hunter2@db",
        "oracle://analyst/hunter2?b@db",
    ],
)
def test_an_address_that_would_be_misread_is_refused(monkeypatch, address):
    monkeypatch.setenv("BANK", address)
    with pytest.raises(InputError, match="does not hold a URL") as caught:
        read_url("BANK", "holdout")
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("postgresql://analyst:a%40b%3Fc%3D@db:5432/bank?sslmode=require", "postgresql://db:5432/bank"),
        ("postgresql://analyst@firm:a/b+c==@db/bank", "postgresql://db/bank"),
        ("postgresql://analyst:a?b#c:d@db:5432/bank", "postgresql://db:5432/bank"),
        ("postgresql://db/bank?password=a@b", "postgresql://db/bank"),
        ("postgresql://analyst@/bank?host=/run/postgresql", "postgresql:///bank"),
        ("duckdb:///day=1/a@b.duckdb", "duckdb:///day=1/a@b.duckdb"),
    ],
)
def test_a_sound_address_is_named_without_its_password(monkeypatch, address, name):
    monkeypatch.setenv("BANK", address)
    assert public_name(read_url("BANK", "holdout")) == name


@pytest.mark.parametrize("key", ["url_from", "path", "url"])
def test_a_password_in_the_plan_is_refused_and_not_repeated(read, key):
    given = {key: "postgresql://analyst:" + "hunter2@127.0.0.1/bank"}
    with pytest.raises(InputError) as caught:
        read(**given if key == "path" else {"database": bank() | given})
    assert "hunter2" not in str(caught.value)

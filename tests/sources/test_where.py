from datetime import UTC, date, datetime
from pathlib import Path

import polars as pl
import pytest

from governance import InputError
from governance.plan import FileOptions
from governance.run.setup import Setup
from governance.tables import open_table
from governance.tables.table import Raw
from governance.tables.where.condition import SqlCondition

TABLE = pl.DataFrame(
    {
        "n": [1, 2, 3, 4],
        "Market": ["DE", "NA", "DE", None],
        "amount": [9.5, 100.0, None, 1000.25],
        "day": [date(2026, 1, 31), date(2026, 2, 1), date(2026, 2, 13), date(2025, 12, 1)],
        "seen": [datetime(2026, 2, day, 12) for day in (1, 2, 3, 14)],
        "online": [True, False, True, None],
        "post code": ["007", "7", "010", "007"],
    }
)


@pytest.mark.parametrize(
    ("where", "wanted"),
    [
        ("market = 'DE'", [1, 3]),
        ("Market = 'NA'", [2]),
        ("market is null and n > 2", [4]),
        ("market not in ('DE', 'NA') or n = 1", [1]),
        ("amount > 20", [2, 4]),
        ("20 < amount", [2, 4]),
        ("amount between 9 and 100 -- small", [1, 2]),
        ("amount is null", [3]),
        ("day >= '2026-02-01'", [2, 3]),
        ("day between date '2026-01-01' and date '2026-02-01'", [1, 2]),
        ("day = '2026-02-01'", [2]),
        ("day in ('2026-02-01', '2025-12-01')", [2, 4]),
        ("seen < '2026-02-03'", [1, 2]),
        ("seen >= '2026-02-03 12:00:00'", [3, 4]),
        ("extract(year from day) = 2025", [4]),
        ("online", [1, 3]),
        ("online = false", [2]),
        ("\"post code\" = '007'", [1, 4]),
        ("date_trunc('month', seen) = '2026-02-01' and day + 1 > '2026-02-01'", [2, 3]),
        ("datediff('day', day, seen) > 30", [4]),
        ("seen - day > 30", [4]),
        ("(seen::date - day) between 1 and 10", [1, 2]),
        ("day >= date '2026-02-14' - 13", [2, 3]),
        ("amount - n > '50'", [2, 4]),
        ("amount > '20'", [2, 4]),
        ("amount = '100'", [2]),
        ("online = 1", [1, 3]),
        ("online = 'true'", [1, 3]),
        ("online is not true", [2, 4]),
        ("day > '30/01/2026' and seen::date <> '2026-02-02'", [1, 3]),
        ("seen > day + interval '1 day'", [1, 2, 4]),
        ("seen < '2026-02-02 12:30:00+01:00'", [1]),
        ("strftime(day, '%Y-%m') = '2026-02'", [2, 3]),
        ("date_part('month', seen) = 2 and abs(amount) > .5e3", [4]),
        ("case market when 'DE' then amount else 0 end > 5", [1]),
        ("`post code` like '0%' and market is distinct from 'DE'", [4]),
        pytest.param(f"n in ({', '.join(map(str, range(-2000, 2)))})", [1], id="a long list"),
        ("lower(market) like 'd%' and n % 3 = 0", [3]),
    ],
)
def test_a_condition_means_the_same_in_every_format(read, where, wanted):
    TABLE.write_parquet("t.parquet")
    TABLE.write_csv("t.csv")
    TABLE.write_csv(
        "de.csv", separator=";", decimal_comma=True, date_format="%d.%m.%Y", datetime_format="%d.%m.%Y %H:%M"
    )
    for path in ("t.parquet", "t.csv", "de.csv"):
        assert read(path=path, where=where)["n"].cast(int).to_list() == wanted, path


@pytest.mark.parametrize(
    ("where", "wanted"),
    [
        ("id = 9007199254740993", [2]),
        ("id in ('9007199254740993')", [2]),
        ("id % 2 = 0", [1]),
        ("version = '1.10'", [2]),
        ("vintage <= '2026-02'", [1]),
        ("limit > 5 and default = 1", [2]),
    ],
)
def test_ids_codes_months_and_keywords(read, where, wanted):
    table = pl.DataFrame({"n": [1, 2], "id": [2**53, 2**53 + 1], "version": ["1.1", "1.10"]}).with_columns(
        vintage=pl.Series(["Feb 2026", "Apr 2026"]), limit=pl.col("n") * 5, default=1
    )
    table.write_parquet("t.parquet")
    table.write_csv("t.csv")
    for path in ("t.parquet", "t.csv"):
        assert read(path=path, where=where)["n"].cast(int).to_list() == wanted, path


def test_dates_whose_order_is_in_doubt_are_refused(read):
    pl.DataFrame({"day": ["01/02/2026", "02/01/2026"]}).write_parquet("t.parquet")
    with pytest.raises(InputError, match=r"holdout\.date_format"):
        read(path="t.parquet", where="day >= '2026-02-01'")
    kept = read(path="t.parquet", where="day >= '2026-02-01'", date_format="day_first")
    assert kept.rows() == [("01/02/2026",)]


def test_a_word_that_may_be_a_value_is_asked_about_only_if_it_matters(read):
    TABLE.write_csv("t.csv")
    assert read(path="t.csv", where="market = 'DE'").height == 2
    with pytest.raises(InputError, match=r"holdout\.missing"):
        read(path="t.csv", where="market <> 'DE'")
    assert read(path="t.csv", where="market <> 'DE'", missing=[])["n"].to_list() == ["2"]


def test_a_condition_is_an_expression_over_a_batch():
    rows = TABLE.cast({"day": pl.String})
    table = open_table(rows, FileOptions())
    condition = SqlCondition("day >= '1 Feb 2026' and amount > '20'", table, "holdout.where", None)
    assert condition.columns == ["day", "amount"]
    batch = rows.hstack(condition.typed(Raw(rows)))
    assert batch.select(condition.expression).to_series().to_list() == [False, True, False, False]


def test_nan_is_missing(read):
    pl.DataFrame({"n": [1, 2], "x": [float("nan"), 5]}).write_parquet("t.parquet")
    assert read(path="t.parquet", where="x > 1")["n"].to_list() == [2]


def test_a_day_is_that_of_the_plans_time_zone(read):
    late = [datetime(2026, 1, 31, hour, 30, tzinfo=UTC) for hour in (22, 23)]
    table = pl.DataFrame({"n": [1, 2], "at": late})
    table.write_parquet("t.parquet")
    table.write_csv("t.csv")
    table.write_delta("delta")
    for path in ("t.parquet", "t.csv", "delta"):
        kept = read(path=path, where="\"at\" >= '2026-02-01'", time="at", time_zone="Europe/Berlin")
        assert kept["n"].cast(int).to_list() == [2], path


def test_a_filtered_run_equals_a_run_on_the_filtered_file(rows, run, expected):
    others = rows.with_columns(region=pl.lit("west"), score=pl.lit(7.0))
    pl.concat([rows, others]).sort("booked").write_parquet("all.parquet", row_group_size=700)
    record = run(path="all.parquet", where="region <> 'west'")
    assert record.measurements == expected.measurements
    assert record.input("holdout").where == "region <> 'west'"
    assert record.holdout.reading["rows that met the condition"] == "1,500 of 3,000"


def test_a_fault_is_placed_in_the_file(run):
    lines = ["id,label,score,amount,region,booked", "a,0,9,1,west,2026-01-01", "b,0,9,1,east,2026-01-01"]
    Path("t.csv").write_text("\n".join(lines))
    with pytest.raises(InputError, match=r"score.*line 3"):
        run(path="t.csv", where="region = 'east'")


def test_a_frame_is_filtered(cells):
    table = Setup({"holdout": {"where": "n > 2"}}).table("holdout", TABLE)
    assert cells(table).equals(TABLE.tail(2))


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("market = 'de'", "no row meets holdout.where"),
        ("markt = 'DE'", "no column 'markt'.* Did you mean 'Market'"),
        ('market = "DE"', "single quotes"),
        ("market = ", "Write one SQL condition"),
        ("market > 3", "holdout.where"),
        ("n in (select 1)", "its own values"),
        ("amount > avg(amount)", "aggregate"),
        ("amount", "needs true or false in column 'amount'"),
        ("n < quantile_cont(n, 0.5)", "aggregate"),
        ("seen at time zone 'UTC' > '2026-01-01'", "holdout.time_zone"),
        ("(seen - day) / 30 > 1", "unit is not clear"),
        ("seen - day > n", "unit is not clear"),
        ("n + 1", "Boolean"),
        ("day >= 2026-03-01", "without its single quotes"),
        ("day >= 1/3/2026", "without its single quotes"),
        ("day >= 20260301", "compares a date with a number"),
        ("day >= '01/02/2026'", "could be two"),
        ("day = '2026-02-30'", "not a date"),
        ("day <= '2026-02'", "not a whole date"),
        ("amount > 'ten'", "compares a number with the text"),
        pytest.param(" or ".join(f"n = {n}" for n in range(2000)), "over the limit", id="alternatives"),
        pytest.param(f"n in ({'n, ' * 2000}1)", "over the limit", id="columns"),
        pytest.param(f"n in ({'1, ' * 70_000}1)", "characters, over the limit", id="characters"),
        pytest.param(f"{'(' * 5000}n{')' * 5000} = 1", "nested too deeply", id="brackets"),
        pytest.param(f"{'not ' * 290}online", "Write one SQL condition", id="negations"),
        ("n = 1) or (n = 2) order by (n", "closes a bracket"),
    ],
)
def test_a_bad_condition_is_refused(read, where, message):
    TABLE.write_parquet("t.parquet")
    with pytest.raises(InputError, match=message):
        read(path="t.parquet", where=where)

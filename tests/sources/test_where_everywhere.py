"""One table, in every source, keeps the same rows under random conditions. Plain Python says which."""

import operator
import random
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import polars as pl
import pyarrow.parquet as pq
import pyreadstat
import pytest

from governance import InputError

BERLIN = ZoneInfo("Europe/Berlin")
OPERATORS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
DAYS = [date(2026, 1, 15), date(2026, 1, 28), date(2026, 2, 3), date(2026, 2, 14), date(9999, 12, 31)]
VALUES = {
    "amount": [-3.0, 0.1, 9.5, 20.0, 100.0, 1000.25],
    "term": [2, 12, 36, 120],
    "market": ["DE", "FR", "O'Hare", "de"],
    "code": ["007", "7", "010"],
    "opened": DAYS,
    "closed": DAYS,
    # Berlin's clocks show 02:00 to 03:00 twice in these hours.
    "seen": [datetime(2026, 10, 24, 21, 30, tzinfo=UTC) + timedelta(minutes=40 * step) for step in range(9)],
}
_choose = random.Random(0).choice
ROWS = [{"n": n} | {name: _choose([*values, None]) for name, values in VALUES.items()} for n in range(60)]
TABLE = pl.DataFrame(ROWS)


def as_text(days, times):
    return TABLE.with_columns(pl.col("opened", "closed").dt.strftime(days), pl.col("seen").dt.strftime(times))


def write(source, monkeypatch):
    """Write the table, and return the keys that read it."""
    day_first = as_text("%d/%m/%Y", "%d/%m/%Y %H:%M +00:00")
    match source:
        case "parquet":
            TABLE.cast({"amount": pl.Float32, "market": pl.Categorical}).write_parquet("t")
        case "parquet of text":
            day_first.cast({"amount": pl.String, "term": pl.Decimal(9, 2)}).write_parquet("t")
        case "spark":
            pq.write_table(TABLE.to_arrow(), "t", use_deprecated_int96_timestamps=True, store_schema=False)
        case "arrow":
            TABLE.cast({"amount": pl.Decimal(9, 2), "term": pl.Int8}).write_ipc("t")
        case "csv":
            TABLE.write_csv("t")
        case "german csv":
            as_text("%d.%m.%Y", "%d.%m.%Y %H:%M UTC").write_csv("t", separator=";", decimal_comma=True)
        case "json lines":
            TABLE.write_ndjson("t")
        case "xlsx":
            day_first.write_excel("t.xlsx")
            return {"path": "t.xlsx"}
        case "delta":
            TABLE.write_delta("t", delta_write_options={"partition_by": ["market", "opened"]})
        case "delta of text":
            day_first.write_delta("t", delta_write_options={"partition_by": ["term"]})
        case "sas":
            numbers = TABLE.with_columns(
                pl.col("opened", "closed").cast(pl.Float64) + 3653,
                pl.col("seen").dt.epoch("s") + 3653 * 86400.0,
            )
            formats = {"opened": "DDMMYYP10.", "closed": "WORDDATE18.", "seen": "E8601DZ20."}
            pyreadstat.write_xport(numbers, "t", variable_format=formats)
        case "sqlite":
            with closing(sqlite3.connect("bank.db")) as bank, bank:
                bank.execute(f"create table t ({', '.join(TABLE.columns)})")
                rows = as_text("%F", "%FT%TZ").rows()
                bank.executemany(f"insert into t values ({', '.join('?' * TABLE.width)})", rows)
            monkeypatch.setenv("BANK", "sqlite:///bank.db")
            return {"database": {"url_from": "BANK", "query": "select * from t"}}
    return {"path": "t"}


def literal(value, rng):
    if isinstance(value, datetime):
        zone = timezone(timedelta(minutes=rng.choice([0, 60, -300, 330])))
        return f"{rng.choice(['', 'timestamp '])}'{value.astimezone(zone).isoformat(rng.choice('T '))}'"
    if isinstance(value, date):
        return rng.choice([f"'{value}'", f"date '{value}'", f"'{value} 00:00'", f"'{value:%d %b %Y}'"])
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return rng.choice([f"{value}", f"{value:.2f}", f"'{value}'"])


def comparison(rng):
    """Return SQL, and a function of a row that gives True, False or, for SQL's unknown, None."""
    name = rng.choice(list(VALUES))
    first, second = rng.sample(VALUES[name], 2)
    sign = rng.choice(["=", "<>"] if name == "code" else list(OPERATORS))
    one, other, holds = literal(first, rng), literal(second, rng), OPERATORS[sign]

    def known(test, *names):
        return lambda row: None if any(row[each] is None for each in names) else test(*map(row.get, names))

    choices = [
        (f"{name} {sign} {one}", known(lambda value: holds(value, first), name)),
        (f"{one} {sign} {name.upper()}", known(lambda value: holds(first, value), name)),
        (f"{name} in ({one}, {other})", known(lambda value: value in (first, second), name)),
        (f"coalesce({name}, {other}) {sign} {one}", lambda row: holds(row[name] or second, first)),
        (f"{name} is null", lambda row: row[name] is None),
        rng.choice(
            [
                (f"closed {sign} opened", known(holds, "closed", "opened")),
                (f"amount {sign} term / 8", known(lambda a, b: holds(a, b / 8), "amount", "term")),
                ("extract(month from opened) = 2", known(lambda day: day.month == 2, "opened")),
                ("date(seen) = '2026-10-25'", known(lambda at: at.astimezone(BERLIN).day == 25, "seen")),
                ("seen < '2026-10-25'", known(lambda at: at.astimezone(BERLIN).day < 25, "seen")),
                ("term like '12%'", known(lambda term: term in (12, 120), "term")),
            ]
        ),
    ]
    if name != "code":
        choices.append(
            (f"{name} between {one} and {other}", known(lambda value: first <= value <= second, name))
        )
    return rng.choice(choices)


def condition(rng, depth=2):
    if not depth or rng.random() < 0.4:
        return comparison(rng)
    (left, first), (right, second) = condition(rng, depth - 1), condition(rng, depth - 1)
    word = rng.choice(["and", "or", "not"])
    if word == "not":
        return f"not ({left})", lambda row: None if first(row) is None else not first(row)
    decisive = word == "or"

    def joined(row):
        sides = first(row), second(row)
        return decisive if decisive in sides else None if None in sides else not decisive

    return f"({left}) {word} ({right})", joined


@pytest.mark.parametrize(
    "source",
    [
        *("parquet", "parquet of text", "spark", "arrow", "csv", "german csv", "json lines", "xlsx"),
        *("delta", "delta of text", "sas", "sqlite"),
    ],
)
def test_every_source_keeps_the_same_rows(read, monkeypatch, source):
    keys = write(source, monkeypatch) | {"time": "seen", "time_zone": "Europe/Berlin"}
    rng = random.Random(source)
    for where, holds in (condition(rng) for _ in range(12)):
        if wanted := [row["n"] for row in ROWS if holds(row)]:
            assert sorted(read(where=where, **keys)["n"].cast(float)) == wanted, where
        else:
            with pytest.raises(InputError, match="no row meets"):
                read(where=where, **keys)

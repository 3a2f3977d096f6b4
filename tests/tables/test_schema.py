import os
import subprocess
import sys
from datetime import date

import polars as pl
import pytest

from governance import table_schema
from governance.errors import InputError
from governance.tables.rules.schema import pandera

PLAN = {
    "model": {"score": "score"},
    "holdout": {
        "path": "not written yet.parquet",
        "label": "label",
        "id": "id",
        "amount": "amount",
        "time": "day",
        "segments": ["zone"],
        "columns": {"age": {"min": 18, "max_null_share": 0.4}, "zone": {"allowed": ["a", "b"]}},
    },
}
ROWS = {
    "score": [0.1, 0.9, 1.0],
    "label": ["no", "Yes", "no"],
    "id": [1, 2, 3],
    "amount": [-5, 10, 0],
    "day": [date(2026, 1, 1), None, date(2026, 2, 1)],
    "zone": ["a", None, "b"],
    "age": [18, None, 70],
    "unused": [[1], [], [2]],
}


@pytest.fixture(scope="module")
def schema():
    return table_schema(PLAN)


def test_a_good_frame_comes_back_as_it_was(schema):
    assert schema.validate(pl.DataFrame(ROWS)).equals(pl.DataFrame(ROWS))
    assert set(schema.columns) == set(ROWS) - {"unused"}


@pytest.mark.parametrize(
    ("column", "values", "words"),
    [
        ("score", [0.1, 1.5, 0.2], "must be from 0 to 1"),
        ("score", [0.1, float("nan"), 0.2], "must be present"),
        ("label", [0, None, 1], "must be present"),
        ("amount", [5, -10, 0], "at least 0 on an event"),
        ("zone", ["a", "c", "b"], "one of 'a', 'b'"),
        ("age", [18, 17.5, 70], "at least 18"),
    ],
)
def test_a_bad_row_is_named(schema, column, values, words):
    with pytest.raises(pandera().errors.SchemaErrors) as caught:
        schema.validate(pl.DataFrame(ROWS | {column: values}, strict=False), lazy=True)
    ((name, check, index),) = caught.value.failure_cases.select("column", "check", "index").rows()
    assert (name, index) == (column, 1)
    assert words in check


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"label": [0, 1, 2]}, "two labels"),
        ({"id": [1, 2, 1]}, "unique"),
        ({"age": [None, None, 70]}, "at most 40%"),
        ({"score": ["0.1", "0.2", "0.3"]}, "wrong type"),
    ],
)
def test_the_rules_of_the_whole_table(schema, change, words):
    with pytest.raises(pandera().errors.SchemaError, match=words):
        schema.validate(pl.DataFrame(ROWS | change))


def test_a_refusal_carries_each_problem_as_data(read, tmp_path):
    with pytest.raises(InputError) as caught:
        read("t;y\n01/02/2026;good\n03/04/2026;bad\n", {"t": "time", "y": "label"})
    assert [problem.key for problem in caught.value.problems] == ["holdout.date_format", "holdout.positive"]
    assert all(one.remedy and one.place == str(tmp_path / "holdout.csv") for one in caught.value.problems)


def test_reading_leaves_the_process_as_it_was(tmp_path):
    (tmp_path / "a.csv").write_text('x;y,z\n1,5;"' + "a" * 200_000 + '\nb"\n')
    script = """
import csv, logging, os, pathlib, sys, polars
def state():
    levels = {n: l.level for n, l in logging.root.manager.loggerDict.items() if getattr(l, "level", 0)}
    return csv.field_size_limit(), dict(os.environ), levels, logging.root.level, logging.root.handlers[:]
before = state()
from governance.columns import Need
from governance.plan import FileOptions
from governance.tables import Reader, open_table
table = open_table(pathlib.Path(sys.argv[1]), FileOptions(separator=";"))
assert Reader(table, {"x": Need(table.columns[0], "category")}).check_all().rows_used == 1
assert state() == before
"""
    run = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "a.csv"],
        env={k: v for k, v in os.environ.items() if not k.startswith(("SPARK", "PYARROW"))},
    )
    assert run.returncode == 0

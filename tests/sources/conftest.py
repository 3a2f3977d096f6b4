import os
import sqlite3
import tempfile
from contextlib import closing
from datetime import datetime, timedelta

import polars as pl
import pytest

import governance
from governance.run.setup import Setup
from tests.sources import servers

POLICY = {"requirements": [{"id": "auc", "metric": "roc_auc", "at_least": 0.7}]}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """Work in the test's folder, with a temporary folder of its own and none of the machine's credentials."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    for name in list(os.environ):
        if name.startswith(("AWS_", "AZURE_", "GOOGLE_", "PG")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def rows(make_rows):
    made = make_rows(1500, offset=-2).select("label", "score", "amount", "region")
    booked = [datetime(2026, 1, 1) + timedelta(hours=hour) for hour in range(made.height)]
    return made.with_columns(id=pl.format("t{}", pl.int_range(pl.len())), booked=pl.Series(booked))


@pytest.fixture(scope="session")
def plan_for():
    def plan(**holdout):
        keys = {"label": "label", "id": "id", "amount": "amount", "time": "booked", "segments": ["region"]}
        return {"model": {"score": "score", "threshold": 0.3}, "holdout": keys | holdout}

    return plan


@pytest.fixture(scope="session")
def run(plan_for):
    return lambda **holdout: governance.validate(plan_for(**holdout), policy=POLICY)


@pytest.fixture(scope="session")
def expected(rows, run, tmp_path_factory):
    """The record of the same rows in one Parquet file."""
    path = tmp_path_factory.mktemp("expected") / "rows.parquet"
    rows.write_parquet(path)
    return run(path=str(path))


@pytest.fixture(scope="session")
def same_values(expected):
    """Rows in another order may differ in the last digits of a sum."""

    def numbers(record):
        return {
            (one.metric, str(one.parameters), str(one.segment), key): getattr(one, key)
            for one in record.measurements
            for key in ("value", "low", "high")
            if getattr(one, key) is not None
        }

    def check(record):
        assert len(record.measurements) > 50
        assert numbers(record) == pytest.approx(numbers(expected), rel=1e-9, abs=1e-12)

    return check


@pytest.fixture(scope="session")
def cells():
    def read(table):
        return pl.concat(raw.cells for part in table.parts() for raw in table.batches(part, table.columns))

    return read


@pytest.fixture(scope="session")
def read(cells):
    """Return a holdout's cells, without measuring them."""

    def read(**holdout):
        with Setup({"holdout": holdout}) as setup:
            return cells(setup.table("holdout"))

    return read


@pytest.fixture
def sqlite(rows, monkeypatch):
    with closing(sqlite3.connect("bank.db")) as connection, connection:
        connection.execute(f"create table scored ({', '.join(rows.columns)})")
        stored = rows.cast({"booked": pl.String}).rows()
        connection.executemany("insert into scored values (?, ?, ?, ?, ?, ?)", stored)
    monkeypatch.setenv("BANK", "sqlite:///bank.db")


@pytest.fixture(scope="session")
def _store_server():
    with servers.store() as server:
        yield server


@pytest.fixture
def store(_store_server, here, tmp_path, monkeypatch):
    """The bucket `bank` is the test's folder of that name, under s3://, gs:// and az:// alike."""
    _store_server.serve(tmp_path)
    (tmp_path / "bank").mkdir()
    for name, value in _store_server.environment().items():
        monkeypatch.setenv(name, value)
    yield _store_server
    assert all(path.startswith("/bank") for path in _store_server.asked), "credentials were looked up"

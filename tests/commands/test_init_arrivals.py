from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import governance
from benchmarks.payments import System
from governance import yamlfile
from governance.commands.init import init
from governance.plan import Plan

SYSTEM = System(days=154, per_day=40, fraud_rate=0.08, decline_rate=0)


@pytest.fixture
def rows():
    rows = SYSTEM.draw(np.random.default_rng(0)).labelled(SYSTEM.last_day)
    return rows.select("paid_at", "arrived_at", "amount", score="live", fraud="label")


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(rows):
        rows.write_csv("rows.csv")
        sentences = init(Path("rows.csv"), None, Path("out"))
        return yamlfile.load(Path("out/plan.yaml"), Plan).content.holdout, " ".join(sentences)

    return run


@pytest.mark.parametrize("name", ["chargeback_date", "dt2"])
def test_arrival_dates_are_known_by_name_or_by_their_gaps(start, rows, name):
    holdout, _ = start(rows.rename({"arrived_at": name}))
    assert (holdout.time, holdout.arrived, holdout.label) == ("paid_at", name, "fraud")
    assert governance.validate("out/plan.yaml").late_labels.curve


def test_a_closed_cohort_is_only_offered_them(start, rows):
    """Every loan was made on one day, and its outcome taken a year later."""
    booked = date(2024, 1, 1)
    defaulted = pl.when(fraud=1).then(booked + timedelta(1) * (pl.int_range(pl.len()) % 365))
    holdout, said = start(rows.with_columns(paid_at=booked, arrived_at=defaulted))
    assert (holdout.time, holdout.arrived) == ("paid_at", None) and "set holdout.arrived" in said


def test_the_amount_is_kept_when_some_labels_are_missing(start, rows):
    holdout, _ = start(
        rows.drop("arrived_at").with_columns(fraud=pl.when(pl.col("amount") > 10).then("fraud"))
    )
    assert holdout.amount == "amount"

"""Unlabelled and immature rows, local time, and the roles of a credit review."""

from datetime import UTC, date, datetime

import pandas as pd
import polars as pl
import pytest
from pydantic import ValidationError

from governance.plan import HoldoutSpec
from governance.tables import IMMATURE, open_table

ROLES = {"id": "id", "day": "time", "y": "label", "s": "score", "x": "number"}
MATURITY = {"time": "day", "maturity_days": 30, "as_of": date(2026, 3, 1)}
LATE = """id,day,y,s,x
1,2026-01-01,1,0.9,1
2,2026-01-02,0,0.1,2
3,2026-01-03,,0.2,3
4,2026-02-20,1,0.8,
5,2026-02-21,pending,0.3,5
6,2026-02-22,0,7,6
"""


def test_kept_rows_arrive_without_a_label(read, small_batches):
    rules = {"y": {"allowed": ["0", "1"]}, "x": {"max_null_share": 0}}
    rows, facts = read(LATE, ROLES, keep=["unlabelled", "immature"], columns=rules, **MATURITY)
    assert rows["y"].to_list() == [True, False, None, None, None]
    assert rows[IMMATURE].to_list() == [False, False, False, True, True]
    assert (facts.rows_used, facts.unlabelled_rows, facts.set_aside_rows, facts.breaches) == (3, 1, 0, [])
    assert (facts.immature_rows, facts.immature_events, facts.immature_breaches) == (3, 1, 1)
    assert (facts.last_time, facts.latest_time) == (datetime(2026, 1, 3), datetime(2026, 2, 22))


def test_keeping_immature_rows_excuses_no_mature_one_and_no_repeated_id(refusal):
    message = refusal(LATE.replace("5,2026", "1,2026"), ROLES, keep=["immature"], **MATURITY)
    assert "1 row is not (line 4)" in message
    assert "holdout.unlabelled" in message
    assert "must be unique, but 1 row is not (line 6: '1')" in message


def test_a_table_may_have_no_mature_row_or_no_label(read):
    rows, facts = read(LATE, ROLES, keep=["immature"], **MATURITY | {"maturity_days": 300})
    assert (rows.height, rows["y"].count(), facts.rows_used, facts.first_time) == (5, 0, 0, None)
    _, facts = read(LATE, {"s": "rank"}, keep=["unlabelled"])
    assert (facts.unlabelled_rows, facts.event_label) == (6, None)


def test_a_set_aside_row_keeps_its_null_label(reader):
    opened = reader("y,s\n1,0.5\n,2\n", {"y": "label", "s": "score"}, keep=["unlabelled"], max_bad_share=0.5)
    [(_, audit)] = opened.check(opened.parts[0])
    assert audit.aside.select("y", "s").rows() == [(None, 2)]


@pytest.mark.parametrize(
    ("kind", "cell"), [("exposure", "-1"), ("exposure", ""), ("rank", "inf"), ("rank", "")]
)
def test_an_exposure_or_a_rank_is_refused_with_its_place(refusal, kind, cell):
    assert "(line 3" in refusal(f"k,x\na,640\nb,{cell}\n", {"x": kind})


def test_a_rank_keeps_its_precision(read):
    frame = pl.DataFrame({"r": [-0.1], "e": [5]}, schema={"r": pl.Float32, "e": pl.Float32})
    assert read(frame, {"r": "rank", "e": "exposure"})[0].dtypes[:2] == [pl.Float32, pl.Float64]


@pytest.mark.parametrize(
    ("cell", "date_format"),
    [
        (datetime(2026, 2, 28, 23, tzinfo=UTC), None),
        (datetime(2026, 3, 1), None),
        (date(2026, 3, 1), None),
        ("2026-03-01 00:00:00", None),
        ("2026-03-01T00:00:00+01:00", None),
        ("2026-02-28T23:00:00Z", None),
        ("2026-02-28 23:00:00 UTC", None),
        ("28.02.2026 18:00 -0500", "%d.%m.%Y %H:%M %z"),
        ("20260228T2300Z", "%Y%m%dT%H%MZ"),
        (int(datetime(2026, 2, 28, 23, tzinfo=UTC).timestamp()), "epoch_seconds"),
    ],
)
def test_local_midnight_is_in_its_own_month(read, cell, date_format):
    plan = {"time": "t", "time_zone": "europe/berlin", "date_format": date_format}
    assert read(pl.DataFrame({"t": [cell]}), {"t": "time"}, **plan)[0]["t"][0] == datetime(2026, 3, 1)


def test_an_unknown_zone_is_refused_with_a_near_one():
    with pytest.raises(ValidationError, match="Asia/Tokyo"):
        HoldoutSpec(time="t", time_zone="Tokyo")


def test_a_stored_index_is_known(tmp_path):
    frame = pd.DataFrame({"a": [1, 2, 3], "Unnamed: 0": [0, 1, 2]}, index=[7, 3, 9])
    frame.to_parquet(tmp_path / "plain.parquet")
    frame.rename_axis("n").to_parquet(tmp_path / "named.parquet")
    frame.rename_axis("n").to_feather(tmp_path / "named.arrow")
    frame.to_csv(tmp_path / "plain.csv")
    found = {path.name: open_table(path, HoldoutSpec()).index_columns for path in tmp_path.iterdir()}
    assert found == {
        "plain.parquet": {"Unnamed: 0", "__index_level_0__"},
        "named.parquet": {"Unnamed: 0", "n"},
        "named.arrow": {"Unnamed: 0", "n"},
        "plain.csv": {"Unnamed: 0"},
    }

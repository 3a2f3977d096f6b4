import os
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime

import polars as pl
import pytest
from pydantic import ValidationError

from governance.columns import Need
from governance.errors import InputError
from governance.plan import HoldoutSpec
from governance.tables import ROW, Audit

SCORED = {"y": "label", "s": "score"}


def frame(**columns):
    return pl.DataFrame(columns, strict=False)


@pytest.mark.parametrize(
    ("kind", "bad", "words"),
    [
        ("score", float("nan"), "must be present (not empty, null or NaN)"),
        ("score", 1.0000001, "must be from 0 to 1"),
        ("score", -1e-9, "must be from 0 to 1"),
        ("score", float("inf"), "must be a finite number"),
        ("number", float("-inf"), "must be a finite number"),
        ("weight", 0.0, "must be above 0"),
        ("amount", -1.0, "must be at least 0 on an event"),
        ("amount", None, "must be present on an event"),
    ],
)
def test_the_rules_of_a_role(refusal, kind, bad, words):
    message = refusal(frame(y=[0, 1, 0], x=[0.5, bad, 1.0]), {"y": "label", "x": kind})
    assert f"column 'x' {words}, but 1 row is not (row 2" in message


def test_only_the_plan_lets_a_non_event_lack_a_required_amount(read, refusal):
    rows, kinds = (
        frame(y=[0, 0, 1], a=[None, -5, 3]),
        {"y": "label", "a": Need("a", "amount", nullable=False)},
    )
    assert "holdout.columns.a.nullable" in refusal(rows, kinds)
    assert read(rows, kinds, columns={"a": {"nullable": True}})[0]["a"].to_list() == [None, -5, 3]
    feature = kinds | {"f": Need("a", "number", nullable=False)}
    assert "must be present" in refusal(rows, feature, columns={"a": {"nullable": True}})


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(
    ("rule", "good", "bad", "words"),
    [
        ({"type": "integer"}, [1.0, None], 1.5, "a whole number"),
        ({"type": "boolean"}, ["yes", "0"], "maybe", "true or false"),
        ({"type": "datetime"}, ["2026-01-02"], "later", "a date"),
        ({"min": 0}, [0, None], -1, "at least 0"),
        ({"max": 0.1}, [0.1], 0.11, "at most 0.1"),
        ({"allowed": ["a", "NA"]}, ["a", "NA", None], "A", "one of 'a', 'NA'"),
        ({"allowed": ["1", "2.0"]}, [1.0, 2.0], 3.0, "one of"),
        ({"allowed": ["1", "2"], "type": "integer"}, [1, 2], 3, "one of"),
        ({"allowed": ["true"], "type": "boolean"}, [True], False, "one of"),
        ({"allowed": ["2026-01-02"], "type": "datetime"}, [date(2026, 1, 2)], date(2026, 1, 3), "one of"),
        ({"pattern": r"\d{3}|x"}, ["007", "x"], "0071", "a match for"),
        ({"nullable": False}, ["a"], None, "present"),
        ({"unique": True}, ["a", None, None], "a", "unique"),
    ],
)
def test_the_plans_rules_hold_for_a_column_that_nothing_needs(read, refusal, as_text, rule, good, bad, words):
    def table(cells):
        rows = frame(y=[0] * len(cells), x=cells)
        return rows.write_csv() if as_text else rows

    assert read(table(good), {"y": "label"}, columns={"x": rule})[1].rows_used == len(good)
    assert f"column 'x' must be {words}" in refusal(table([*good, bad]), {"y": "label"}, columns={"x": rule})


def test_a_float32_on_its_limit_passes(read):
    rows = pl.Series("x", [0.1], dtype=pl.Float32).to_frame()
    assert read(rows, {"x": "number"}, columns={"x": {"max": 0.1, "allowed": ["0.1"]}})[1].rows_used == 1


def test_the_share_of_nulls_is_of_the_whole_table(read, refusal, small_batches):
    rows = frame(x=[None] * 3 + [1.0] * 7)
    assert read(rows, {"x": "number"}, columns={"x": {"max_null_share": 0.3}})[1].columns[0].nulls == 3
    assert "is in 3 rows (30.0%" in refusal(rows, {"x": "number"}, columns={"x": {"max_null_share": 0.29}})


def test_a_category_that_the_model_never_saw(refusal):
    assert "unseen_categories" in refusal(frame(x=["a", "z"]), {"x": Need("x", "category", allowed=("a",))})


def test_one_refusal_lists_every_problem(refusal):
    kinds = SCORED | {"ammount": "amount", "zone": "any", "f": "number", "id": "id"}
    message = refusal(frame(y=[0, 1, 2], s=[2, 0.5, None], amount=[1] * 3, f=["a"] * 3, id=[1, 2, 1]), kinds)
    assert "has 7 problems" in message
    for words in ("Did you mean 'amount'?", "'zone' is missing", "wrong type", "two labels", "(row 3: '1')"):
        assert words in message


def test_an_audit_stays_small_however_many_cells_fail(reader):
    opened = reader(frame(s=[2.0] * 200_000), {"s": "score"})
    ((rows, audit),) = opened.check(opened.parts[0])
    assert (rows.height, rows.schema["s"]) == (0, pl.Float64)
    assert len(pickle.dumps(audit)) < 1_000
    with pytest.raises(InputError, match=r"200,000 rows are not \(first rows 1, 2, 3, 4, 5:"):
        opened.conclude(audit)


def test_the_message_does_not_depend_on_workers(reader, refusal, tmp_path, small_batches):
    rng = random.Random(0)
    rows = frame(
        y=rng.choices(range(12), k=60), s=rng.choices([0.5, 2], k=60), i=rng.choices(range(50), k=60)
    )
    rows.write_parquet(tmp_path / "a.parquet", row_group_size=4)
    opened = pickle.loads(pickle.dumps(reader(tmp_path / "a.parquet", SCORED | {"i": "id"})))
    with ThreadPoolExecutor(4) as pool:
        audits = [a for found in pool.map(lambda p: list(opened.check(p)), opened.parts) for _, a in found]
    rng.shuffle(audits)
    halves = (pickle.loads(pickle.dumps(sum(audits[side::2], Audit()))) for side in (0, 1))
    with pytest.raises(InputError) as caught:
        pickle.loads(pickle.dumps(opened)).conclude(sum(halves, Audit()))
    assert str(caught.value) == refusal(tmp_path / "a.parquet", SCORED | {"i": "id"})
    assert f"unique, but {60 - rows['i'].n_unique()} rows" in str(caught.value)


def test_another_process_checks_alike_whatever_panderas_settings(reader, tmp_path):
    frame(s=[0.5, 7.0], i=["a" * 30, "b"]).write_parquet(tmp_path / "a.parquet")
    opened = reader(tmp_path / "a.parquet", {"s": "score", "i": "id"})
    script = (
        "import pickle, sys; r = pickle.load(sys.stdin.buffer); "
        "pickle.dump(next(r.check(r.parts[0]))[1], sys.stdout.buffer)"
    )
    off = os.environ | {"PANDERA_VALIDATION_ENABLED": "False", "PANDERA_VALIDATION_DEPTH": "SCHEMA_ONLY"}
    run = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(opened), env=off, capture_output=True
    )
    there, here = pickle.loads(run.stdout), next(opened.check(opened.parts[0]))[1]
    assert there.counts["set_aside_rows"] == 1
    assert there.hashes[0][1].tolist() == here.hashes[0][1].tolist()


def test_rows_set_aside_are_counted(read, refusal, small_batches):
    rows = frame(y=[1, None, 0, 1, *[0] * 6], s=[2, 2, None, *[0.5] * 7])
    kept, facts = read(rows, SCORED, max_bad_share=0.3)
    assert kept[ROW].to_list() == [4, 5, 6, 7, 8, 9, 10]
    assert (facts.set_aside_rows, facts.set_aside_events, facts.set_aside_unlabelled) == (3, 1, 1)
    assert [(breach.column, breach.rows) for breach in facts.breaches] == [("y", 1), ("s", 1), ("s", 2)]
    assert "3 of 10 rows (30.0%) break a rule" in refusal(rows, SCORED, max_bad_share=0.299)


def test_a_third_label_or_a_repeated_id_is_never_set_aside(refusal):
    assert "two labels" in refusal(frame(y=[0, 1, 2, 0], s=[0, 0, 9, 0]), SCORED, max_bad_share=0.5)
    assert "unique" in refusal(frame(i=[1, 2, 3, 3]), {"i": "id"}, max_bad_share=0.5)


DATED = "y,t\n1,2026-01-01\n0,2026-01-21 23:59:59\n1,2026-01-22\n,2026-01-31\npending,2026-01-30\n"


def test_immature_rows_are_left_out_and_counted(read, small_batches):
    rows, facts = read(DATED, {"y": "label"}, time="t", maturity_days=10)
    assert rows.rows() == [(True, 1), (False, 2)]
    assert (facts.rows_read, facts.immature_rows, facts.immature_events) == (5, 3, 1)
    assert facts.mature_until == date(2026, 1, 21)
    assert (facts.first_time, facts.last_time) == (datetime(2026, 1, 1), datetime(2026, 1, 21, 23, 59, 59))


def test_maturity_counts_back_from_as_of(read, refusal):
    kinds, plan = {"y": "label", "t": "time"}, {"time": "t", "maturity_days": 10}
    assert read(DATED, kinds, as_of="2026-02-01", **plan)[1].rows_used == 3
    assert "column 'y' must be present" in refusal(DATED, kinds, as_of="2026-03-01", **plan)
    assert "no mature rows" in refusal(DATED, kinds, as_of="2026-01-05", **plan)


def test_a_time_may_be_missing_only_without_maturity(read, refusal):
    text, kinds = "y,t\n1,2026-01-01\n0,\n0,2026-03-01\n", {"y": "label", "t": "time"}
    assert read(text, kinds, time="t")[1].rows_used == 3
    assert "column 't' must be present" in refusal(text, kinds, time="t", maturity_days=1)


def test_one_column_serves_several_aliases(reader):
    needs = {"a": Need("Amount", "amount", asked_by="holdout.amount"), "c": Need("Amount", "category")}
    rows, facts = reader("AMOUNT,place\n2.0,x\n", needs).read_all()
    assert rows.rows(named=True) == [{"a": 2.0, "c": "2", ROW: 1}]
    assert [(c.name, c.used_by) for c in facts.columns] == [("Amount", ["holdout.amount", "the model"])]


@pytest.mark.parametrize("name", ["*", "^a.*$", ROW, "event", "a\x1b[0m"])
@pytest.mark.parametrize("form", ["csv", "parquet", "ndjson", "ipc"])
def test_names_are_never_patterns(read, tmp_path, name, form):
    getattr(pl.DataFrame({name: [0.5], "ab": [9.0]}), f"write_{form}")(tmp_path / "table")
    assert read(tmp_path / "table", {"s": Need(name, "score")})[0].rows() == [(0.5, 1)]


def test_an_empty_frame(refusal):
    assert "no rows" in refusal(pl.DataFrame(schema={"y": pl.Int8, "s": pl.Float64}), SCORED)


@pytest.mark.parametrize(
    "plan",
    [
        {"separator": ";;"},
        {"date_format": "dd/mm/yyyy"},
        {"date_format": "%Y-%m-%Q"},
        {"date_format": "%Y-%m-%d %H"},
        {"columns": {"x": {"pattern": "(a"}}},
        {"columns": {"x": {"pattern": "a)|(b"}}},
        {"columns": {"x": {"type": "text", "min": 0}}},
    ],
)
def test_options_that_cannot_work(plan):
    with pytest.raises(ValidationError):
        HoldoutSpec(**plan)


def test_a_one_hot_column_is_not_taken_for_a_misspelling(refusal):
    message = refusal("JOB,x\nMgr,1\n", {"JOB_Mgr": "number"})
    assert "one-hot column made from 'JOB'" in message and "Did you mean 'JOB'" not in message

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import governance
from governance import InputError
from tests.report.reading import body, html_of

MARKET = "=<b>BR"
SPOT = (pl.col("market") == MARKET) & (pl.col("age") < 30)


def payments(planted=100, size=20_000, seed=1):
    """The score is the true probability, but for the events planted among the young of one market."""
    random = np.random.default_rng(seed)
    x = random.standard_normal((2, size))
    score = expit(-5.5 + 2.2 * x[0])
    rows = pl.DataFrame(
        {
            "key": [f"pay-{number}" for number in range(size)],
            "score": score,
            "x": x[0],
            "noise": x[1],
            "age": random.integers(18, 80, size),
            "market": random.choice([MARKET, "DE", "FR", "US"], size),
            "amount": random.lognormal(4, 1, size).round(2),
        }
    )
    labels = random.random(size) < score
    labels[random.choice(rows.select(SPOT).to_series().arg_true(), planted, replace=False)] = True
    return rows.with_columns(label=labels)


HOLDOUT = {"id": "key", "amount": "amount"}


def test_a_blind_spot_is_named_with_what_is_at_stake_and_no_row(run_plan):
    rows = payments()
    record = run_plan(rows, holdout=HOLDOUT, diagnose={})
    (found,), inside = record.weak_segments, rows.filter(SPOT)
    assert (found.where, found.kind) == (f"age is under 30 and market is '{MARKET}'", "blind")
    missed = inside.filter(pl.col("label") & (pl.col("score") < 0.3))
    assert (found.rows, found.events, found.missed_events) == (
        len(inside),
        inside["label"].sum(),
        len(missed),
    )
    assert found.false_alerts == len(inside.filter(~pl.col("label") & (pl.col("score") >= 0.3)))
    assert found.missed_amount == pytest.approx(missed["amount"].sum())
    assert found.roc_auc == pytest.approx(roc_auc_score(inside["label"], inside["score"]))
    assert found.expected_events == pytest.approx(inside["score"].sum(), rel=0.15)
    assert record.diagnosis.columns == ["x", "noise", "age", "market", "amount"]
    html = html_of(record)
    assert found.where in body(html) and "pay-" not in html + record.to_json().decode()
    assert record.decision == "go" and any(found.where in caveat.text for caveat in record.caveats)


def test_a_good_model_has_none_though_its_segments_differ_in_risk(run_plan):
    record = run_plan(payments(0), holdout=HOLDOUT, diagnose={})
    assert record.weak_segments == [] and "No weak segment was confirmed" in body(html_of(record))


def test_a_plan_that_does_not_ask_has_no_search_and_no_section(run_plan):
    record = run_plan(payments(size=4000))
    assert record.diagnosis is None and "eak segment" not in html_of(record)


def test_missing_values_are_a_place_and_points_need_no_threshold(run_plan):
    rows = payments().with_columns(income=pl.when(~SPOT).then("noise"), score=600 - 20 * pl.col("x"))
    model = {"scale": {"higher_is": "safer"}, "threshold": None}
    record = run_plan(rows, model=model, diagnose={"columns": ["income", "x"]})
    assert [one.where for one in record.weak_segments] == ["income is missing"]
    assert record.weak_segments[0].missed_events is None and "income is missing" in body(html_of(record))


def test_high_scores_that_are_wrong_are_found(run_plan):
    rows = payments(0, 40_000).with_columns(label=pl.col("label") & (pl.col("market") != "DE"))
    found = run_plan(rows, diagnose={"columns": ["market", "age"]}).weak_segments
    assert (found[0].where, found[0].kind) == ("market is DE", "overrated")


def test_one_ring_is_not_a_weak_segment(run_plan):
    rows = payments(0).with_row_index("source")
    ring = rows.filter(SPOT & (pl.col("x") < 0)).head(1).with_columns(label=True)
    rows, search = pl.concat([rows, *[ring] * 100]).drop("key"), {"columns": ["market", "age"]}
    assert run_plan(rows, diagnose=search).weak_segments
    assert not run_plan(rows, holdout={"cluster": "source"}, diagnose=search).weak_segments


def test_a_sample_of_a_large_holdout_finds_it_too(run_plan, monkeypatch):
    monkeypatch.setattr("governance.analyses.weak_segments.matched_sample.MOST_ROWS", 12_000)
    rows = payments()
    record = run_plan(rows, holdout=HOLDOUT, diagnose={})
    found, inside = record.weak_segments[0], rows.filter(SPOT)
    assert record.diagnosis.sampled_non_events and "are estimates" in body(html_of(record))
    assert found.events == inside["label"].sum() and found.rows == pytest.approx(len(inside), rel=0.15)


def test_a_loss_that_only_events_have_is_not_searched(run_plan):
    rows = payments(0).with_columns(pl.col("amount") * pl.col("label"))
    record = run_plan(rows, holdout=HOLDOUT, diagnose={})
    assert "amount" not in record.diagnosis.columns and not record.weak_segments


@pytest.mark.parametrize(("size", "holdout"), [(60, {}), (2000, {"label": None})])
def test_too_few_labels_are_said_and_not_taken_for_a_clean_search(run_plan, size, holdout):
    record = run_plan(payments(0, size), holdout=holdout, diagnose={})
    text = body(html_of(record))
    assert "There was no search" in text and "was confirmed" not in text


@pytest.mark.parametrize(
    ("column", "said"), [("label", "is the label"), ("markte", "markte"), ("day", "neither")]
)
def test_a_column_that_cannot_be_searched_is_refused(run_plan, column, said):
    with pytest.raises(InputError, match=said):
        run_plan(payments(0, 500).with_columns(day=pl.date(2026, 1, 1)), diagnose={"columns": [column]})


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_errors_are_exported_by_id_with_their_weak_segment(command, make_plan, tmp_path, suffix):
    rows = payments().with_columns(label=pl.when(pl.int_range(20_000) > 50).then("label"))
    plan = make_plan(rows, holdout=HOLDOUT | {"unlabelled": "keep"}, diagnose={})
    record = governance.validate(plan, out=tmp_path / "run", formats=["json"])
    result = command("errors", plan, "--run", "run", "--out", f"errors.{suffix}")
    found = (pl.read_csv if suffix == "csv" else pl.read_parquet)(tmp_path / f"errors.{suffix}")
    wrong = rows.filter(pl.col("label") != (pl.col("score") >= 0.3))
    assert found.columns == ["key", "error", "score", "amount", "weak_segment"]
    assert found.select("key", "score", "amount").equals(wrong.select("key", "score", "amount"))
    assert (found["error"] == "missed event").to_list() == wrong["label"].to_list()
    assert f"{wrong['label'].sum()} missed events and {(~wrong['label']).sum()} false alerts" in result.out
    placed = found.filter(weak_segment=record.weak_segments[0].where)
    assert placed["key"].equals(wrong.filter(SPOT)["key"])


def test_a_model_without_errors_gives_a_file_without_rows(command, make_plan, tmp_path):
    plan = make_plan(pl.DataFrame({"label": [1, 0], "score": [0.9, 0.1]}))
    assert command("errors", plan, "--out", "errors.csv").code == 0
    assert (tmp_path / "errors.csv").read_text() == "row,error,score\n"


@pytest.mark.parametrize(
    ("keys", "flags", "said"),
    [
        ({"model": {"threshold": None}}, ["--out", "e.csv"], "threshold"),
        ({"holdout": {"label": None}}, ["--out", "e.csv"], "label"),
        ({}, ["--out", "e.txt"], "Parquet or CSV"),
        ({}, ["--out", "plan.parquet", "--force"], "never replaced"),
        ({}, ["--out", "e.csv", "--run", "run"], "no search"),
    ],
)
def test_an_export_that_cannot_be_made_is_refused(command, make_plan, make_rows, tmp_path, keys, flags, said):
    plan = make_plan(make_rows(100), **keys)
    governance.validate(plan, out=tmp_path / "run", formats=["json"])
    result = command("errors", plan, *flags)
    assert result.code == 2 and said in result.err and not list(tmp_path.glob("e.*"))


def taken_over(column, spell):
    """Of 300 customers, number 7 has 200 more payments, which are all events. The first is in row 1."""
    rows = payments(planted=0, size=5000).select("score", "label")
    who = np.where(np.arange(5000) < 200, 7, np.random.default_rng(0).integers(300, size=5000))
    values = pl.Series(column, [spell(int(number)) for number in who])
    return rows.with_columns(values, label=pl.col("label") | (pl.int_range(5000) < 200))


@pytest.mark.parametrize(
    ("column", "spell", "listed"),
    [
        ("contact", lambda number: f"person{number}@example.org", True),
        ("payee_name", lambda number: f"Person {number}", True),
        ("who", lambda number: f"Person {number}", False),
        ("party", lambda number: 4111111111110000 + number, True),
        ("party", lambda number: 31415920 + (number - 8) % 300, True),
    ],
)
def test_a_customer_is_given_by_a_row_and_never_named(command, make_plan, tmp_path, column, spell, listed):
    rows = taken_over(column, spell)
    plan = make_plan(rows, holdout={"cluster": "null"}, diagnose={"columns": [column]} if listed else {})
    command("validate", plan, "--out", "run", "--format", "json,md")
    record = (tmp_path / "run/record.json").read_text()
    assert f"{column} is the same as in row 1" in record and str(spell(7)) not in record

    assert command("errors", plan, "--run", "run", "--out", "errors.csv").code == 0
    marked = pl.read_csv(tmp_path / "errors.csv").drop_nulls("weak_segment")["row"]
    assert len(marked) > 150 and set(rows[column].gather(marked - 1)) == {spell(7)}
    rows.reverse().write_parquet(tmp_path / "other.parquet")
    other = command("errors", plan, "--run", "run", "--holdout", "other.parquet", "--out", "other.csv")
    assert other.code == 2 and "another holdout" in other.err


@pytest.mark.parametrize(("spell", "listed"), [("{:04}".format, False), ("merchant_{}".format, True)])
def test_a_code_or_a_listed_column_is_named(run_plan, spell, listed):
    record = run_plan(taken_over("shop", spell), diagnose={"columns": ["shop"]} if listed else {})
    assert record.weak_segments[0].where == f"shop is {spell(7)}"

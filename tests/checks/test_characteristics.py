import json
import math
import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import governance
from governance.errors import InputError
from tests.checks.cases import fires, stays_quiet
from tests.metrics.oracle import oracle
from tests.oracles.cards import CARDS, taiwan

CARD = "variable,bin,points\nx,<1,0\nx,1,10\nx,2-8,20\nx,9+,30\n"
ON_CARD = {"score": None, "threshold": None, "path": "card.csv"}


def on_taiwan(run_plan, library):
    model = ON_CARD | {"path": str(CARDS / f"{library}.csv")}
    record = run_plan(taiwan(), model=model, holdout={"label": "default"})
    expected = json.loads((CARDS / f"{library}.expected.json").read_text())
    sign = -1 if library == "scorecardpy" else 1  # its WoE is ln(bad / good)
    for feature in record.characteristics.features:
        assert [sign * row.woe for row in feature.bins if row.share] == pytest.approx(
            expected["woe"][feature.name]
        )
        assert feature.samples[0].information_value == pytest.approx(expected["iv"][feature.name])
    assert len(record.characteristics.features) == 8
    return record, expected["iv"]


@pytest.mark.parametrize("library", ["scorecardpy", "optbinning"])
@oracle("information_value")
def test_woe_and_iv_equal_the_librarys_own(run_plan, library):
    record, values = on_taiwan(run_plan, library)
    return record, {"information_value": (values["AGE"], {"feature": "AGE"})}


@fires("special_codes_unknown")
def test_optbinnings_special_bin(run_plan):
    return on_taiwan(run_plan, "optbinning")[0]


def binned(*bins):
    """Rows from each value's counts of non-events and events."""
    cells = [(x, label, counts[label]) for x, *counts in bins for label in (0, 1)]
    return pl.DataFrame(
        [(x, label) for x, label, rows in cells for _ in range(rows)], ["x", "label"], orient="row"
    )


@stays_quiet("special_codes_unknown", "similar_features")
def test_a_card_worked_by_hand(run_plan, tmp_path):
    (tmp_path / "card.csv").write_text(CARD)
    before, now = (
        binned((0, 400, 100), (1, 270, 30), (2, 200, 0)),
        binned((0, 180, 20), (1, 350, 150), (2, 290, 10)),
    )
    record = run_plan(now, reference_rows=before, model=ON_CARD)
    (feature,) = record.characteristics.features
    reference, holdout = feature.samples
    assert (reference.reversals, holdout.reversals) == (0, 1)
    assert holdout.points_shift == pytest.approx(0.2 * 10 + 0.1 * 20)
    assert holdout.psi == pytest.approx(0.3 * math.log(2.5) + 0.2 * math.log(5 / 3) + 0.1 * math.log(1.5))
    bins = {(row.bin, row.sample): row for row in feature.bins}
    assert (bins["1", "holdout"].share, bins["1", "holdout"].event_rate) == (0.5, 0.3)
    assert bins["2-8", "reference"].woe == pytest.approx(math.log((200 / 870) / (0.5 / 130)))
    assert (bins["9+", "holdout"].share, bins["9+", "holdout"].woe) == (0, None)
    return record


def test_weights_count_as_repeated_rows(run_plan, tmp_path):
    (tmp_path / "card.csv").write_text(CARD)
    rows = binned((0, 40, 10), (1, 27, 3), (2, 20, 1)).with_columns(weight=1 + pl.col("x"))
    record = run_plan(rows, model=ON_CARD, holdout={"weight": "weight"})
    good, bad = np.array([40, 54, 60]) / 154, np.array([10, 6, 3]) / 19
    assert record.measurement("information_value").value == pytest.approx((good - bad) @ np.log(good / bad))


def test_both_models_in_each_sample(make_plan, make_rows, tmp_path):
    tables = {
        name: make_rows(2000, seed).with_columns(old=pl.col("score") * pl.col("amount").rank() / 2000)
        for seed, name in enumerate(["reference", "<i>test", "holdout"])
    }
    tables["<i>test"].write_csv(tmp_path / "test.csv")
    plan = make_plan(
        tables["holdout"],
        reference_rows=tables["reference"],
        baseline={"score": "old"},
        samples={"<i>test": {"path": "test.csv"}},
    )
    record = governance.validate(plan, out=tmp_path / "run", formats=["html", "xlsx"])
    assert len(record.samples) == 6
    for sample in record.samples:
        rows = tables[sample.name]
        auc = roc_auc_score(rows["label"], rows["score" if sample.role == "model" else "old"])
        assert (sample.measurements[0].metric, sample.measurements[0].value) == (
            "gini",
            pytest.approx(2 * auc - 1),
        )
    x1 = record.characteristics.features[0]
    assert (x1.name, [sample.sample for sample in x1.samples]) == ("x1", list(tables))
    assert [row.share for row in x1.bins if row.sample == "reference"] == pytest.approx([0.1] * 10, abs=0.001)
    page = (tmp_path / "run/report.html").read_text()
    assert "&lt;i&gt;test" in page and "<i>test" not in page
    assert governance.verify(tmp_path / "run", replay=plan)
    tables["holdout"].write_csv(tmp_path / "test.csv")
    assert not governance.verify(tmp_path / "run", replay=plan)


def test_a_sample_needs_labels(run_plan, make_rows, tmp_path):
    make_rows(300).drop("label").write_csv(tmp_path / "test.csv")
    with pytest.raises(InputError, match=r"samples\.test\.label"):
        run_plan(make_rows(), samples={"test": {"path": "test.csv"}})


def test_no_customers_detail_names_a_bin(run_plan, make_rows):
    def rows(seed):
        return make_rows(1000, seed).with_columns(contact=pl.col("region") + "@example.org")

    record = run_plan(rows(0), reference_rows=rows(1))
    assert "contact" in [feature.name for feature in record.characteristics.features]
    assert b"example.org" not in record.to_json()


@fires("similar_features", says="x1 and twin")
def test_a_feature_and_its_transform(run_plan, make_rows):
    def rows(seed):
        return make_rows(1000, seed).with_columns(twin=(-pl.col("x1")).exp())

    record = run_plan(rows(0), reference_rows=rows(1), model={"features": ["x1", "x2", "twin"]})
    assert [pair.correlation for pair in record.characteristics.similar] == [-1]
    return record


@fires("fall_from_development")
def test_a_model_that_ranked_far_better_at_development(run_plan, make_rows):
    worse = make_rows().with_columns(score=1 / (1 + (3 - pl.col("x1") - pl.col("x3")).exp()))
    return run_plan(worse, reference_rows=make_rows(seed=1))


@pytest.mark.parametrize("keeps_the_declined", [False, True])
@fires("fall_from_development", "note", says="Only approved rows have outcomes")
def test_booked_accounts_are_not_blamed_for_a_lower_gini(run_plan, make_rows, keeps_the_declined):
    rows, is_risky = make_rows(30_000).with_columns(stopped=pl.col("score") >= 0.05), pl.col("stopped")
    holdout = {"declined": "stopped"} if keeps_the_declined else {}
    rows = rows if keeps_the_declined else rows.filter(~is_risky).drop("stopped")
    return run_plan(rows, reference_rows=make_rows(seed=1), holdout=holdout, model={"threshold": 0.05})


@pytest.mark.parametrize("cause", ["collapsed scores", "one declined row"])
@fires("fall_from_development", says="overfitted")
def test_a_real_fall_is_not_put_down_to_declines(run_plan, make_rows, cause):
    worse = make_rows().with_columns(score=1 / (1 + (3 - pl.col("x1") - pl.col("x3")).exp()))
    if cause == "collapsed scores":
        return run_plan(worse.with_columns(pl.col("score") / 10), reference_rows=make_rows(seed=1))
    worse = worse.with_columns(stopped=pl.int_range(pl.len()) == 0)
    return run_plan(worse, reference_rows=make_rows(seed=1), holdout={"declined": "stopped"})


@pytest.mark.parametrize("rows", [150, 4000])
@stays_quiet("fall_from_development")
def test_a_model_that_holds_up(run_plan, make_rows, rows):
    return run_plan(make_rows(rows, 2), reference_rows=make_rows(seed=1))


def test_each_sample_is_replayed_from_its_own_snapshot(make_plan, make_rows, tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "loans.db")) as database:
        for seed in (1, 2):
            make_rows(400, seed).select("score", "label").to_pandas().to_sql(
                f"year{seed}", database, index=False
            )
    monkeypatch.setenv("LOANS", f"sqlite:///{tmp_path / 'loans.db'}")
    samples = {
        name: {"database": {"url_from": "LOANS", "query": f"select * from {name}"}}
        for name in ("year1", "year2")
    }
    plan = make_plan(make_rows(1000), samples=samples)
    governance.validate(plan, out=tmp_path / "run", formats="json", keep_snapshots=tmp_path / "kept")
    (tmp_path / "loans.db").unlink()
    assert governance.verify(tmp_path / "run", replay=plan, snapshots=tmp_path / "kept")

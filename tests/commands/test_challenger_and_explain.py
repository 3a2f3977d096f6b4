import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score

import governance


def test_alerts_that_change_hands(run_plan, make_rows):
    rows = make_rows().with_columns(other=1 / (1 + (3 - 2 * pl.col("x1")).exp()))
    record = run_plan(
        rows,
        {"id": "no-worse", "metric": "roc_auc_gain", "at_least": -0.05, "evidence": "interval"},
        {"id": "as-good", "metric": "roc_auc_gain", "at_least": 0, "evidence": "interval"},
        challenger={"score": "other", "threshold": 0.25},
        holdout={"amount": "amount"},
        costs={"false_alert": 20, "true_alert": 30},
    )
    y, before, after = rows["label"] == 1, rows["score"] >= 0.3, rows["other"] >= 0.25
    worth = np.where(y, rows["amount"] - 30, -20)
    expected = {
        "events_gained": (y & after & ~before).sum(),
        "events_lost": (y & before & ~after).sum(),
        "false_alerts_added": (~y & after & ~before).sum(),
        "false_alerts_removed": (~y & before & ~after).sum(),
        "net_utility_gain": worth[after.to_numpy()].sum() - worth[before.to_numpy()].sum(),
    }
    assert {name: record.measurement(name).value for name in expected} == pytest.approx(expected)
    assert [one.status for one in record.findings] == ["pass", "fail"]


def test_an_identical_challenger_claims_no_certainty(run_plan, make_rows):
    record = run_plan(make_rows(), challenger={"score": "score", "threshold": 0.3})
    gain = record.measurement("roc_auc_gain")
    assert (gain.value, record.measurement("delong_z").value) == (0, None)
    # Having seen none, ln 40 events could be of a kind that one model ranks at random (exact Poisson).
    loss = record.measurement("roc_auc").value - 0.5
    assert gain.low == pytest.approx(-np.log(40) * loss / record.measurement("events").value)


def true_model(rows):
    x1, x2 = (np.nan_to_num(np.asarray(rows[name], dtype=float)) for name in ("x1", "x2"))
    return expit(-6 + 2 * x1 + 0.7 * x2)


def test_importance_and_stability_on_a_sample_stand_for_the_whole(make_plan, make_rows):
    rows, random = make_rows(60_000, offset=-6), np.random.default_rng(7)
    plan = make_plan(
        rows, model={"score": None, "features": ["x1", "x2", "x3"]}, explain={"rows": 8000, "noise": 0.5}
    )
    record = governance.validate(plan, model=true_model)
    assert (record.sample.events, record.sample.rows) == (rows["label"].sum(), rows["label"].sum() + 8000)

    def drop(**changes):
        after = true_model(rows.with_columns(**changes))
        return average_precision_score(rows["label"], rows["score"]) - average_precision_score(
            rows["label"], after
        )

    noise = {name: rows[name].to_numpy() + random.normal(0, 0.5, rows.height) for name in ("x1", "x2")}
    before, after = rows["score"].to_numpy() >= 0.3, true_model(rows.with_columns(**noise)) >= 0.3
    for found, expected in (
        (record.measurement("importance", feature="x1"), drop(x1=rows["x1"].shuffle(1))),
        (record.measurement("importance", feature="x2"), drop(x2=rows["x2"].shuffle(1))),
        (record.measurement("missing_feature_drop", feature="x2"), drop(x2=pl.lit(0.0))),
        (record.measurement("noise_drop"), drop(**noise)),
        (record.measurement("noise_alert_change"), (before != after).sum() / (before | after).sum()),
    ):
        assert found.value == pytest.approx(expected, abs=0.04) and found.low > 0, found.metric
    assert record.measurement("importance", feature="x3").value == 0
    assert record.measurement("importance").note == "x1"
    again = governance.validate(plan, model=true_model, threads=1)
    assert again.measurement("noise_drop") == record.measurement("noise_drop")


def test_nothing_is_measured_that_the_plan_does_not_ask_for(run_plan, make_rows):
    record = run_plan(make_rows())
    assert (record.sample, record.reference, record.challenger, record.divisions) == (None, None, None, [])
    assert record.measurement("single_feature_auc") is None


@pytest.mark.parametrize(
    ("metric", "parameters", "drawn"),
    [
        ("recall_gain_at_budget", {"alert_rate": 0.05}, 500 / 520),
        ("recall_gain_at_fpr", {"fpr": 0.035}, 343 / 360),
    ],
)
def test_a_worse_model_does_not_beat_a_band_that_just_overshoots_the_rate(
    run_plan, metric, parameters, drawn
):
    """The baseline's top band has 160 of the 200 events and 360 other rows. The model finds 100 events."""
    row = np.arange(10_000)
    rows = pl.DataFrame(
        {
            "label": row < 200,
            "score": np.where((row >= 100) & (row < 200), 0.001, 1 - (row + 1) / 20_000),
            "band": np.where((row >= 40) & (row < 560), 0.9, 0.1),
        }
    )
    better = {"id": "better", "metric": metric, "parameters": parameters, "at_least": 0}
    record = run_plan(rows, better, baseline={"score": "band"})
    gain = record.findings[0].checks[0].measurement
    assert gain.value == pytest.approx(0.5 - 0.8 * drawn)
    assert gain.low < gain.value < gain.high < 0 and record.decision == "no_go"


@pytest.mark.parametrize(
    ("higher_is", "severity", "objects"),
    [("safer", "blocking", True), ("safer", "advisory", False), ("riskier", "blocking", False)],
)
def test_beating_a_baseline_that_is_read_upside_down_earns_no_go(
    run_plan, make_rows, higher_is, severity, objects
):
    record = run_plan(
        make_rows(),
        {"id": "ranks", "metric": "roc_auc", "at_least": 0.7},
        {"id": "no-worse", "metric": "roc_auc_gain", "at_least": 0, "severity": severity},
        baseline={"score": "x1", "scale": {"higher_is": higher_is}},
    )
    assert [one.id for one in record.findings if one.blocks] == ["built-in:baseline-reversed"] * objects


def test_a_reversed_baseline_is_caught_where_there_is_no_interval(run_plan, make_rows):
    rows = make_rows().with_columns(card=pl.int_range(pl.len()) * (1 - pl.col("label")))
    record = run_plan(
        rows,
        {"id": "no-worse", "metric": "roc_auc_gain", "at_least": 0, "evidence": "estimate"},
        baseline={"score": "x1", "scale": {"higher_is": "safer"}},
        holdout={"cluster": "card"},
    )
    assert record.measurement("roc_auc").high is None
    assert [one.id for one in record.findings if one.blocks] == ["built-in:baseline-reversed"]
    assert {"reversed", "few_events"} <= {one.topic for one in record.caveats}

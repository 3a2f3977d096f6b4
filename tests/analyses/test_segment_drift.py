"""Drift in one market or one week, which the whole holdout hides."""

from datetime import date

import numpy as np
import polars as pl
import pytest

import governance

MARKETS = ["BR", "DE", "ES", "FR", "IT", "MX", "UK", "US"]
HOLDOUT = {"label": None, "time": "day", "period": "week", "segments": ["market"]}
RULES = [
    {"id": f"{metric}-{name}", "metric": metric, "at_most": 0.25} | ({"segment": column} if column else {})
    for metric in ("score_psi", "feature_psi")
    for name, column in (("all", None), ("market", "market"), ("week", "day"))
]
THIRD_WEEK = pl.col("day").is_between(date(2026, 1, 19), date(2026, 1, 25))


@pytest.fixture
def halves(make_rows):
    """Eight weeks of eight markets, with no labels, split at random. Each market has its own level of x3."""

    def make(seed=0):
        random = np.random.default_rng([seed, 1])
        market = random.integers(8, size=12_000)
        rows = make_rows(12_000, seed).select(
            "score",
            "x2",
            x3=pl.col("x3") + pl.Series(market / 2),
            market=pl.Series(np.array(MARKETS)[market]),
            day=pl.Series(np.datetime64("2026-01-05") + random.integers(56, size=12_000)),
        )
        return rows[:6000], rows[6000:]

    return make


@pytest.fixture
def monitor(run_plan):
    def run(rows, past, *rules):
        return run_plan(
            rows, *rules or RULES, holdout=HOLDOUT, reference_rows=past, reference={"features": ["x2", "x3"]}
        )

    return run


def failing(record):
    return {
        (finding.id, check.measurement.segment and check.measurement.segment.value)
        for finding in record.findings
        for check in finding.checks
        if check.status != "pass"
    }


def moved(record):
    return [(one.segment.value, one.score, one.features) for one in record.reference.moved]


@pytest.mark.parametrize("seed", range(3))
def test_two_random_halves_raise_nothing(monitor, halves, seed):
    record = monitor(*halves(seed))
    assert (record.decision, moved(record)) == ("go", [])
    assert "segment_drift" not in {one.topic for one in record.caveats}


def test_a_shift_in_one_market_of_eight_is_found(monitor, halves):
    rows, past = halves()
    record = monitor(rows.with_columns(pl.col("x2") + (pl.col("market") == "MX")), past)
    assert (record.decision, failing(record)) == ("no_go", {("feature_psi-market", "MX")})
    assert moved(record) == [("MX", False, ["x2"])]
    assert "MX (x2)" in next(one.text for one in record.caveats if one.topic == "segment_drift")


def test_one_bad_week_is_found(monitor, halves):
    rows, past = halves()
    record = monitor(rows.with_columns(pl.col("score") / (1 + 9 * THIRD_WEEK)), past)
    assert failing(record) == {("score_psi-week", "2026-W04")}
    assert moved(record) == [("2026-W04", True, [])]


def test_a_weeks_missing_values_are_counted(monitor, halves):
    rows, past = halves()
    rows = rows.with_columns(pl.when(~THIRD_WEEK | (pl.col("market") != "BR")).then("x2"))
    rule = {"id": "feed", "metric": "missing_share_change", "segment": "day", "at_most": 0.05}
    (finding,) = monitor(rows, past, rule).findings
    assert (finding.status, finding.checks[0].measurement.note) == ("fail", "x2")
    assert finding.checks[0].measurement.value == pytest.approx(
        rows.filter(THIRD_WEEK)["x2"].is_null().mean()
    )


def test_a_markets_alert_rate_is_held_to_its_own_in_the_reference(monitor, halves):
    rows, past = halves()
    now, then = ((one.filter(market="DE")["score"] >= 0.3).mean() for one in (rows, past))
    found = monitor(rows, past).measurement("alert_rate_shift", segment=("market", "DE"))
    assert found.value == pytest.approx(now / then)


def test_a_new_category_is_measured_once_the_key_in_the_refusal_is_set(halves, tmp_path):
    from xgboost import XGBClassifier

    rows, past = (one.select("x2", "market") for one in halves())
    model = XGBClassifier(n_estimators=3, enable_categorical=True, n_jobs=1)
    model.fit(past.to_pandas().astype({"market": "category"}), (past["x2"] > 1).to_numpy())
    rows = rows.with_columns(pl.col("market").replace("MX", "JP"))
    past.write_parquet(tmp_path / "past.parquet")
    plan, given = {"reference": {"path": str(tmp_path / "past.parquet")}}, {"holdout": rows, "model": model}
    given["policy"] = {"requirements": [{"id": "new", "metric": "new_category_share", "at_most": 0.01}]}
    with pytest.raises(governance.InputError, match=r"(?s)JP.*unseen_categories"):
        governance.validate(plan | {"model": {"threshold": 0.5}}, **given)
    record = governance.validate(
        plan | {"model": {"threshold": 0.5, "unseen_categories": "missing"}}, **given
    )
    assert record.decision == "no_go"
    assert record.measurement("new_category_share").value == pytest.approx((rows["market"] == "JP").mean())

from collections import defaultdict
from datetime import date, timedelta
from itertools import permutations

import numpy as np
import polars as pl
import pytest

from governance import InputError
from governance.analyses.operations.daily_alerts import DailyAlerts
from governance.analyses.operations.metrics import alerts_per_day
from governance.engine import passes
from tests.metrics.oracle import given, oracle

TIMED = {"time": "day"}


@pytest.fixture
def rows(make_rows):
    random = np.random.default_rng(1)
    days = [date(2026, 1, 1) + timedelta(int(day)) for day in random.integers(20, size=4000)]
    return make_rows().with_columns(day=pl.Series(days), owner=random.integers(300, size=4000))


def top(k, **keys):
    return {"id": "top", "metric": "precision_at_k", "parameters": {"k": k}, "at_least": 0.1} | keys


@oracle("false_alert_rate")
def test_false_alert_rate(run_plan, rows):
    return run_plan(rows), {"false_alert_rate": (rows.filter(label=0)["score"] >= 0.3).mean()}


def test_a_false_alert_rate_is_limited_as_a_share_and_printed_per_10000(run_plan, rows):
    record = run_plan(rows, {"id": "noise", "metric": "false_alert_rate", "at_most": 0.001})
    assert "at most 10 per 10,000" in record.findings[0].explanation


@oracle("alerts_per_day")
@pytest.mark.parametrize(
    ("parameters", "low", "high"),
    [({}, 0.3, 0.7), ({"threshold": "decline"}, 0.7, 2), ({"threshold": "watch", "quantile": 0.9}, 0.1, 0.3)],
)
def test_alerts_per_day_counts_one_band(run_plan, rows, parameters, low, high):
    rule = {"id": "queue", "metric": "alerts_per_day", "parameters": parameters, "at_most": 50}
    record = run_plan(rows, rule, holdout=TIMED, model={"thresholds": {"decline": 0.7, "watch": 0.1}})
    daily = rows.group_by("day").agg(pl.col("score").is_between(low, high, "left").sum())["score"]
    return record, {"alerts_per_day": given(np.quantile(daily, parameters.get("quantile", 1)), **parameters)}


@oracle("alerts_per_day")
def test_alerts_per_day_are_weighted_and_by_segment(run_plan, rows):
    rule = {"id": "queue", "metric": "alerts_per_day", "segment": "region", "at_most": 50}
    weighted = rows.with_columns(w=pl.when(label=0).then(5.0).otherwise(1.0))
    record = run_plan(weighted, rule, holdout=TIMED | {"weight": "w", "segments": ["region"]})
    daily = weighted.filter(pl.col("score") >= 0.3, region="east").group_by("day").agg(pl.col("w").sum())
    return record, {"alerts_per_day": given(daily["w"].max(), segment=("region", "east"))}


@pytest.mark.parametrize("quantile", [1, 0.9, 0.5])
@pytest.mark.parametrize("spread", [0, 0.3])
def test_the_next_period_seldom_passes_the_upper_end(quantile, spread):
    random, beyond = np.random.default_rng(0), 0
    for _ in range(400):
        seen, following = random.poisson(60 * random.lognormal(0, spread, (2, 49))).astype(float)
        estimate = alerts_per_day(DailyAlerts({None: (seen, seen)}), 0.95, quantile=quantile)
        beyond += np.quantile(following, quantile) > estimate.high
    assert beyond / 400 < 0.06


@pytest.mark.parametrize("rule", [top(10), {"id": "queue", "metric": "alerts_per_day", "at_most": 5}])
def test_a_daily_metric_needs_the_time(run_plan, rows, rule):
    with pytest.raises(InputError, match=r"Name the column of times as holdout\.time"):
        run_plan(rows, rule)


def test_precision_at_k_needs_its_k(run_plan, rows):
    with pytest.raises(InputError, match=r"parameters: \{k: 100\}"):
        run_plan(rows, top(10, parameters={}), holdout=TIMED)


@pytest.fixture
def small_batches(monkeypatch):
    whole = passes.SecondPass.batches
    monkeypatch.setattr(
        passes.SecondPass,
        "batches",
        lambda *args: (part for rows in whole(*args) for part in rows.iter_slices(900)),
    )


@oracle("precision_at_k")
@pytest.mark.usefixtures("small_batches")
def test_precision_at_k_by_row(run_plan, rows):
    daily = [day.top_k(25, by="score")["label"].mean() for day in rows.partition_by("day")]
    return run_plan(rows, top(25), holdout=TIMED), {"precision_at_k": given(np.mean(daily), k=25)}


@oracle("precision_at_k")
@pytest.mark.usefixtures("small_batches")
def test_precision_at_k_by_card_leaves_out_the_cards_already_found(run_plan, rows):
    found, daily = set(), []
    for day in rows.sort("day").partition_by("day"):
        cards = defaultdict(lambda: (0, 0))
        for card, score, label in day.select("owner", "score", "label").iter_rows():
            cards[card] = max(cards[card][0], score), max(cards[card][1], label)
        reviewed = sorted(cards.keys() - found, key=cards.get, reverse=True)[:8]
        found |= {card for card in reviewed if cards[card][1]}
        daily.append(sum(cards[card][1] for card in reviewed) / 8)
    record = run_plan(rows, top(8), holdout=TIMED | {"cluster": "owner"})
    return record, {"precision_at_k": given(np.mean(daily), k=8)}


@oracle("precision_at_k")
def test_ties_give_the_mean_over_every_order(run_plan):
    pairs = [(0.9, 1), (0.5, 1), (0.5, 0), (0.5, 0), (0.5, 0), (0.1, 1)]
    orders = (sorted(order, key=lambda pair: -pair[0]) for order in permutations(pairs))
    expected = np.mean([sum(label for _, label in order[:3]) / 3 for order in orders])
    rows = pl.DataFrame(pairs, ["score", "label"], orient="row").with_columns(day=date(2026, 1, 1))
    return run_plan(rows, top(3), holdout=TIMED), {"precision_at_k": given(expected, k=3)}


def test_declined_rows_in_the_top_are_weighed_or_bounded(run_plan, rows):
    truth = run_plan(rows, top(25), holdout=TIMED).measurement("precision_at_k", k=25).value
    risky, lucky = pl.col("score") > 0.6, pl.Series(np.random.default_rng(0).random(4000) < 0.5)
    logged = rows.with_columns(stopped=risky & ~lucky, chance=pl.when(risky).then(0.5).otherwise(1.0))
    logged = logged.with_columns(label=pl.col("label") * ~pl.col("stopped"))
    keys = TIMED | {"declined": "stopped"}
    weighed, bounded = (
        run_plan(logged, top(25), holdout=keys | more).measurement("precision_at_k", k=25)
        for more in ({"propensity": "chance"}, {"propensity": "null"})
    )
    assert weighed.value == pytest.approx(truth, abs=0.04) and weighed.low < truth < weighed.high
    assert bounded.value is None and bounded.bounds[0] < truth < bounded.bounds[1]


BAND_COSTS = {
    "false_alert": 5,
    "true_alert": 1,
    "bands": {"decline": {"false_alert": 40, "recovery_rate": 0.5}},
}


def priced(rows, score, review, decline):
    label, amount, scores = (rows[column].to_numpy() for column in ("label", "amount", score))
    in_review, declined = np.where(label, amount - 1, -5), np.where(label, amount / 2 - 1, -40)
    return np.where(scores >= decline, declined, in_review * (scores >= review)).sum()


@oracle("net_utility", "net_utility_gain")
@pytest.mark.parametrize("old_decline", [0.8, 2])
def test_each_band_has_its_own_costs(run_plan, rows, old_decline):
    rows = rows.with_columns(old=1 / (1 + (3 - 2 * pl.col("x1")).exp()))
    old = {"score": "old", "threshold": 0.2} | ({"thresholds": {"decline": 0.8}} if old_decline < 1 else {})
    record = run_plan(
        rows,
        holdout={"amount": "amount"},
        model={"thresholds": {"decline": 0.6}},
        costs=BAND_COSTS,
        baseline=old,
    )
    ours, theirs = priced(rows, "score", 0.3, 0.6), priced(rows, "old", 0.2, old_decline)
    assert record.measurement("net_utility_gain").compared == pytest.approx((theirs, ours))
    assert record.measurement("net_utility", threshold="decline").value == pytest.approx(
        priced(rows, "score", 0.6, 0.6)
    )
    return record, {"net_utility": ours, "net_utility_gain": ours - theirs}


@pytest.mark.parametrize(
    ("thresholds", "says"),
    [
        ({"declined": 0.6}, "'decline' is not a name in model.thresholds"),
        ({"decline": {"by": "region", "values": {"east": 0.2}, "default": 0.7}}, "thresholds cross"),
    ],
)
def test_priced_bands_must_exist_and_be_in_order(run_plan, rows, thresholds, says):
    with pytest.raises(InputError, match=says):
        run_plan(rows, holdout={"amount": "amount"}, model={"thresholds": thresholds}, costs=BAND_COSTS)

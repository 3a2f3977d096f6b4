from datetime import date

import numpy as np
import polars as pl
import pytest

import governance
from tests.checks.cases import fires, stays_quiet

RULE = {"columns": {"x3": {"max": 100}}, "max_bad_share": 0.3}
FIRST = pl.int_range(pl.len()) == pl.col("label").arg_max()


def recall(limit):
    return {"id": "recall", "metric": "recall", "at_least": limit, "evidence": "interval"}


def broken(rows, which):
    return rows.with_columns(x3=pl.when(which).then(999.0).otherwise("x3"))


def on_cards(column="card_id"):
    """Sixteen cards with 20 frauds each. All of twelve cards' frauds are caught, and none of the others'."""
    random, cards = np.random.default_rng(3), np.repeat(np.arange(16), 20)
    scores = np.where(cards < 12, random.uniform(0.3, 1, 320), random.uniform(0, 0.3, 320))
    frauds = pl.DataFrame({column: cards, "score": scores, "label": 1})
    genuine = pl.DataFrame(
        {column: random.integers(16, 900, 4000), "score": random.beta(1, 6, 4000), "label": 0}
    )
    return pl.concat([frauds, genuine])


@stays_quiet(
    *("set-aside-events", "set-aside-unlabelled", "set-aside-alerts", "set_aside", "immature_breaches"),
    *("repeated_rows", "unused_weights", "weights", "cluster_found", "cluster_missing"),
)
def test_sound_rows(run_plan, make_rows):
    return run_plan(make_rows().with_row_index("id"), holdout=RULE)


@fires("set-aside-events", says="1 event,")
def test_an_event_set_aside(run_plan, make_rows):
    return run_plan(broken(make_rows(), FIRST), holdout=RULE)


@fires("set-aside-unlabelled")
def test_an_unlabelled_row_set_aside(run_plan, make_rows):
    return run_plan(make_rows().with_columns(label=pl.when(~FIRST).then("label")), holdout=RULE)


@fires("set-aside-alerts", says="result of precision")
def test_false_alerts_set_aside(run_plan, make_rows):
    rows = broken(make_rows(), (pl.col("score") > 0.3) & (pl.col("label") == 0))
    return run_plan(rows, {"id": "precision", "metric": "precision", "at_least": 0.9}, holdout=RULE)


@fires("set_aside", says="1 of 4,000 rows")
def test_a_quiet_row_set_aside(run_plan, make_rows):
    return run_plan(broken(make_rows(), pl.col("score") == pl.col("score").min()), holdout=RULE)


@fires("immature_breaches")
def test_young_rows_that_break_a_rule_and_a_limit_on_volume(run_plan, weekly):
    rows = broken(weekly().with_columns(x3=0.0), pl.col("day") > date(2026, 2, 25))
    volume = {"id": "volume", "metric": "alert_rate", "at_most": 0.5}
    return run_plan(rows, volume, holdout=RULE | {"time": "day", "maturity_days": 14})


@fires("repeated_rows", says="20 times over")
def test_copies_that_earn_a_pass(run_plan, make_rows):
    rows = make_rows(200)
    assert run_plan(rows, recall(0.45)).findings[0].status == "inconclusive"
    return run_plan(pl.concat([rows] * 20), recall(0.45))


@stays_quiet("repeated_rows")
def test_a_region_that_gets_one_score(run_plan, make_rows):
    return run_plan(make_rows().with_columns(score=pl.when(region="north").then(0.1).otherwise("score")))


@fires("repeated_rows", "note")
def test_copies_that_change_no_finding(run_plan, make_rows):
    return run_plan(pl.concat([make_rows()] * 2), recall(0.3))


@pytest.mark.parametrize("column", ["sample_weight", "Weight", "samplingWt", "SAMP_WT"])
@fires("unused_weights")
def test_weights_that_the_plan_leaves_out(run_plan, make_rows, column):
    return run_plan(make_rows().with_columns((10 - 9 * pl.col("label")).alias(column)))


@pytest.mark.parametrize(
    ("columns", "keys"),
    [
        ({"weight": pl.col("amount")}, {}),
        ({"sample_weight": 1}, {}),
        ({"parcel_weight": 2 + pl.col("label")}, {}),
    ],
)
@stays_quiet("unused_weights")
def test_other_weights(run_plan, make_rows, columns, keys):
    return run_plan(make_rows().with_columns(**columns), holdout=keys)


@pytest.mark.parametrize("key", ["weight", "cluster"])
def test_null_states_that_there_is_none(key):
    rows = on_cards().with_columns(**{"sample_weight": 2 - pl.col("label")} if key == "weight" else {})
    plan = {"model": {"score": "score", "threshold": 0.3}, "holdout": {"label": "label", key: None}}
    record = governance.validate(plan, holdout=rows, policy={"requirements": [recall(0.6)]})
    assert not record.weighted and (record.clusters is None) == (key == "cluster")


@fires("weights")
def test_weights_in_use(run_plan, make_rows):
    return run_plan(make_rows().with_columns(weight=10 - 9 * pl.col("label")), holdout={"weight": "weight"})


@pytest.mark.parametrize("column", ["card_id", "CustomerID", "account", "device_key", "acct_nbr", "CUSTNO"])
@fires("cluster_found")
def test_an_unnamed_cluster_is_used_as_if_it_were_named(run_plan, column):
    rows = on_cards(column)
    found, named = run_plan(rows, recall(0.6)), run_plan(rows, recall(0.6), holdout={"cluster": column})
    assert found.measurements == named.measurements and found.decision == "no_go"
    return found


@pytest.mark.parametrize(("column", "values"), [("card", 3), ("merchant_id", 200), ("zone_id", 200)])
@stays_quiet("cluster_found")
def test_categories_are_no_cluster(run_plan, make_rows, column, values):
    return run_plan(make_rows().with_columns((pl.int_range(pl.len()) % values).alias(column)))


@fires("cluster_missing", says="with 320 events")
def test_frauds_whose_cards_were_wiped(run_plan):
    rows = on_cards().with_columns(card_id=pl.when(label=0).then("card_id"))
    return run_plan(rows, recall(0.6), holdout={"cluster": "card_id"})


@fires("cluster_missing", "note")
def test_guests_among_customers_who_are_independent(run_plan, make_rows):
    rows = make_rows().with_columns(customer=pl.when(pl.col("x3") < 0.5).then(pl.int_range(pl.len())))
    return run_plan(rows, recall(0.45), holdout={"cluster": "customer"})

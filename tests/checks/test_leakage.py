import numpy as np
import polars as pl
import pytest

import governance
from governance.training import train
from tests.checks.cases import fires, stays_quiet

FEATURES = ["x1", "x2", "x3"]
FEATURE_NAMES = {"features": FEATURES}


def auc(limit, **more):
    return {"id": "auc", "metric": "roc_auc", "at_least": limit, "evidence": "interval"} | more


def memorised(rows):
    """Score the rows as a model that has learnt their labels would."""
    return rows.with_columns(score=(pl.col("score") + 0.6 * pl.col("label")) / 1.6)


@pytest.fixture
def mixed(make_rows):
    """A reference, and a holdout that has 2,000 of its rows beside 1,000 new ones with a ROC-AUC near 0.9."""
    past = memorised(make_rows(3000, seed=1))
    return past, pl.concat([past.head(2000), make_rows(1000)])


@stays_quiet(
    *("holdout-is-training-data", "holdout-is-reference", "overlap", "training_overlap", "leaky_feature"),
    *("overlap_unchecked", "overlap_by_id", "shared_ids"),
)
def test_new_rows(run_plan, make_rows):
    past = make_rows(seed=1).with_row_index("id", 10_000)
    return run_plan(make_rows().with_row_index("id"), reference_rows=past, holdout={"id": "id"})


@fires("overlap", says="2,000 holdout rows")
def test_a_pass_that_rests_on_copies(run_plan, mixed):
    return run_plan(mixed[1], auc(0.93), reference_rows=mixed[0])


@fires("overlap", "note", says="does not rest on them")
def test_a_pass_that_holds_without_the_copies(run_plan, mixed):
    return run_plan(mixed[1], auc(0.8), reference_rows=mixed[0])


@fires("overlap", says="result of auc")
def test_a_segments_pass_among_many_copies(run_plan, mixed):
    return run_plan(
        mixed[1], auc(0.9, segment="region"), reference_rows=mixed[0], holdout={"segments": ["region"]}
    )


@fires("overlap", "note", says="does not rest on them")
def test_segments_and_groups_are_judged_again(run_plan, mixed):
    gap = {"id": "gap", "metric": "recall_gap", "at_least": -0.5, "at_most": 0.5, "min_events": 0}
    rules, fairness = (
        [auc(0.7, segment="region", min_events=0), gap],
        {"attribute": "region", "reference_group": "east"},
    )
    record = run_plan(mixed[1], *rules, reference_rows=mixed[0], fairness=fairness)
    assert record.decision == "go"
    return record


@pytest.mark.parametrize("digits", [None, 6])
def test_copies_are_found_in_32_bits_among_many_features(run_plan, make_rows, digits):
    wide = np.random.default_rng(0).standard_normal((25, 3000))
    past = make_rows(3000).with_columns(pl.Series(f"v{n}", values) for n, values in enumerate(wide))
    now = past.head(2000).with_columns(pl.col("^v.*$").round(digits) if digits else pl.col("^v.*$"))
    record = run_plan(now, reference_rows=past.with_columns(pl.col("^v.*$").cast(pl.Float32)))
    assert record.measurement("overlap_rows").value >= (1960 if digits else 2000)


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("form", ["{:.2f}", "{:.4f}", "{:.6f}", "{:.4g}", "{:.6g}"])
def test_copies_are_found_when_either_table_is_rounded(run_plan, mixed, side, form):
    tables = list(mixed)
    tables[side] = tables[side].with_columns(
        pl.Series(name, [float(form.format(value)) for value in tables[side][name]]) for name in FEATURES
    )
    record = run_plan(tables[1], auc(0.93), reference_rows=tables[0])
    assert record.measurement("overlap_rows").value == 2000 and record.decision == "no_go"


@fires("overlap")
def test_events_that_were_oversampled_before_the_split(run_plan, make_rows):
    rows = memorised(make_rows(6000))
    rows = pl.concat([rows, *[rows.filter(label=1)] * 4]).sample(fraction=1, shuffle=True, seed=0)
    return run_plan(rows.head(2000), auc(0.93), reference_rows=rows.tail(-2000))


@pytest.mark.parametrize("digits", [0, 1])
@fires("overlap", "note", says="Chance")
def test_coarse_features_match_by_chance(run_plan, make_rows, digits):
    past, now = (make_rows(20_000, seed).with_columns(pl.col(FEATURES).round(digits)) for seed in (1, 0))
    rule = {"id": "events", "metric": "events", "at_least": now["label"].sum()}
    return run_plan(now, rule, reference_rows=past, model=FEATURE_NAMES)


@fires("overlap", "note", says="new outcomes")
def test_the_same_customers_with_new_outcomes(run_plan, make_rows):
    past = make_rows(offset=-4)
    now = past.with_columns(label=pl.Series(np.random.default_rng(9).random(4000) < past["score"].to_numpy()))
    return run_plan(now, reference_rows=past)


@fires("holdout-is-reference")
def test_a_part_of_the_reference(run_plan, make_rows):
    return run_plan(make_rows().head(3000), reference_rows=make_rows())


@fires("overlap_unchecked", says="no reference")
def test_no_reference(run_plan, make_rows):
    return run_plan(make_rows())


@fires("overlap_by_id", says="'line'")
def test_only_a_row_number_tells_rows_apart(run_plan, make_rows):
    now, past = (
        make_rows(seed=n).select("label", "score", "region").with_row_index("line", 4000 * n) for n in (0, 1)
    )
    return run_plan(now, reference_rows=past)


@fires("shared_ids", says="same outcomes and scores")
def test_copies_that_only_their_ids_show(run_plan, mixed):
    past, now = (rows.select("label", "score", id=pl.col("x1").cast(pl.String)) for rows in mixed)
    return run_plan(now, auc(0.93), reference_rows=past, holdout={"id": "id"})


@fires("shared_ids", "note", says="1,000 holdout rows")
def test_shared_ids(run_plan, make_rows):
    past = make_rows(seed=1).with_row_index("id", 3000)
    return run_plan(make_rows().with_row_index("id"), reference_rows=past, holdout={"id": "id"})


@pytest.fixture(scope="module")
def bundle(make_rows, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    make_rows(2000, seed=1).drop("score").write_csv(folder / "rows.csv")
    members = "{xgboost: {n_estimators: 40, learning_rate: 0.5, colsample_bytree: 1}}"
    (folder / "train.yaml").write_text(
        f"data: {{path: rows.csv, label: label}}\nmembers: {members}\nfolds: 2"
    )
    train(folder / "train.yaml", folder / "model")
    return {"path": str(folder / "model"), "score": None, "threshold": None}


@fires("holdout-is-training-data")
def test_the_training_table_in_another_order_and_format(run_plan, make_rows, bundle):
    return run_plan(make_rows(2000, seed=1).reverse(), model=bundle)


@pytest.mark.parametrize("store", [pl.col(FEATURES).cast(pl.Float32), pl.col(FEATURES).round(4)])
@fires("training_overlap", says="result of auc")
def test_some_training_rows(run_plan, make_rows, bundle, store):
    rows = pl.concat([make_rows(2000, seed=1).head(1500), make_rows(700)]).with_columns(store)
    return run_plan(rows, auc(0.92), model=bundle)


@stays_quiet("training_overlap", "holdout-is-training-data", "overlap_unchecked", "leaky_feature")
def test_a_bundle_on_new_rows(run_plan, make_rows, bundle):
    return run_plan(make_rows(20_000), model=bundle)


def reading(rows, calls):
    """Validate a function that reads `calls`, with no reference."""
    plan = {"model": {"features": ["x1", "calls"], "threshold": 0.3}, "holdout": {"label": "label"}}

    def model(features):
        return 1 / (
            1 + np.exp(2 - np.asarray(features["x1"]) - np.nan_to_num(np.asarray(features["calls"], float)))
        )

    return governance.validate(
        plan, holdout=rows.with_columns(calls=calls), model=model, policy={"requirements": [auc(0.6)]}
    )


@fires("leaky_feature", says="calls gives the label away: alone")
def test_a_feature_that_follows_the_label(make_rows):
    return reading(make_rows(), 3.8 * pl.col("label") + pl.col("x3"))


HALF_THE_EVENTS = (pl.col("label") == 1) & (pl.col("x3") > 0)


@pytest.mark.parametrize("calls", [HALF_THE_EVENTS * pl.col("amount"), pl.when(~HALF_THE_EVENTS).then("x2")])
@fires("leaky_feature", says="hardly any non-event")
def test_a_feature_that_an_event_fills_in_or_wipes(make_rows, calls):
    return reading(make_rows(), calls)


@stays_quiet("leaky_feature")
def test_a_strong_feature(make_rows):
    return reading(make_rows(), 2.5 * pl.col("label") + pl.col("x3"))


@fires("leaky_feature", "note")
def test_a_column_that_the_scores_do_not_follow(run_plan, make_rows):
    now, past = (make_rows(seed=n).with_columns(lost=pl.col("label") * pl.col("amount")) for n in (0, 1))
    return run_plan(now, reference_rows=past)


@fires("leaky_feature", says="calls")
def test_a_column_that_the_scores_follow(run_plan, make_rows):
    calls = 3.8 * pl.col("label") + pl.col("x3")
    now, past = (
        make_rows(seed=n).with_columns(calls=calls, score=1 / (1 + (9 - 3.8 * calls).exp())) for n in (0, 1)
    )
    return run_plan(now, reference_rows=past)

"""Contributions, shares, shifts and reasons, against values that are worked out here."""

from itertools import combinations, pairwise
from math import comb

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import DMatrix, XGBClassifier

import governance
from governance.commands.score import score
from governance.errors import InputError
from tests.metrics.oracle import given, oracle

FEATURES = ["x1", "x2", "x3"]
RUN = {"score": None, "features": FEATURES}
POINTS = RUN | {"scale": {"higher_is": "safer"}, "threshold": 590}


def linear(rows):
    return expit(-3 + 2 * rows["x1"].to_numpy() + 0.7 * rows["x2"].to_numpy())


def tangled_log_odds(x1, x2, x3, x4):
    return -3 + x1 + np.tanh(x1 * x2) * x4 + np.maximum(np.minimum(x2, x4), x1)


def card(rows):
    x1, x2 = rows["x1"].to_numpy(), rows["x2"].to_numpy()
    return 600.0 - 20 * np.digitize(x1, [0, 1]) - 7 * np.digitize(x2, [-1, 0, 1]) + 10


@pytest.fixture
def scored(make_plan, tmp_path):
    def run(rows, function, model=RUN, *, reasons=0, threads=1, **sections):
        plan, out = make_plan(rows, model=model, **sections), tmp_path / "scores.parquet"
        flags = {"reasons": reasons, "contributions": not reasons}
        score(plan, out, model=function, force=True, threads=threads, **flags)
        return pl.read_parquet(out)

    return run


def total(scores):
    return scores.select(pl.sum_horizontal("^contribution_.*$")).to_series().to_numpy()


def test_a_logistic_regression_is_exact_even_where_its_probability_rounds_to_1(scored, make_rows):
    rows = make_rows(1000)
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    pipeline.fit(rows[FEATURES].to_numpy(), rows["label"])
    rows = rows.with_columns(rows["x1"].scatter(0, 40.0))
    scores = scored(rows, pipeline, RUN | {"negative_sampling_rate": 0.1})
    matrix, slopes = rows[FEATURES].to_numpy(), pipeline[1].coef_[0] / pipeline[0].scale_
    assert scores.columns == ["row", "score", *(f"contribution_{name}" for name in [*FEATURES, "base"])]
    assert scores[:, 2:5].to_numpy() == pytest.approx((matrix - matrix.mean(axis=0)) * slopes)
    assert total(scores) == pytest.approx(pipeline.decision_function(matrix) + np.log(0.1))


def test_sampled_values_are_within_their_error_of_exact_shapley_values(scored, make_rows):
    rows, names = make_rows(400).with_columns(x4=pl.col("amount").log() - 4), [*FEATURES, "x4"]
    matrix = rows[names].to_numpy()

    def worth(kept):
        mixed = np.where(np.isin(range(4), kept), matrix[:60, None], matrix)
        return tangled_log_odds(*mixed.T).mean(axis=0)

    exact = np.zeros((60, 4))
    for feature in range(4):
        for size in range(4):
            for others in combinations(set(range(4)) - {feature}, size):
                exact[:, feature] += (worth([*others, feature]) - worth(others)) / 4 / comb(3, size)

    def model(rows):
        return expit(tangled_log_odds(*rows.to_numpy().T))

    scores = scored(rows, model, RUN | {"features": names})
    assert total(scores) == pytest.approx(logit(scores["score"].to_numpy()))
    assert scores["contribution_x3"].abs().max() < 1e-12
    errors, stated = (
        np.abs(scores[:60, 2:6].to_numpy() - exact),
        scores["standard_error"].to_numpy()[:60, None],
    )
    assert (errors < 2.5 * stated).mean() > 0.95 and stated.mean() < 0.25 * np.abs(exact).mean()
    assert scored(rows, model, RUN | {"features": names}, threads=2).equals(scores)


def test_a_rule_for_rare_rows_still_adds_up(scored, make_rows):
    rows = make_rows(3000)
    rare = rows.filter(pl.col("x1") > 2)["x2"].max()

    def overridden(rows):
        return np.where((rows["x1"] > 2) & (rows["x2"] >= rare), 0.5, linear(rows))

    scores = scored(rows, overridden)
    assert total(scores) == pytest.approx(logit(scores["score"].to_numpy()))


def test_a_forest_with_unanimous_votes_has_finite_contributions(scored, make_rows):
    rows = make_rows(300)
    forest = RandomForestClassifier(4, random_state=0).fit(rows[FEATURES].to_numpy(), rows["label"])
    scores = scored(rows, forest)
    assert (scores["score"] == 0).any()
    assert expit(total(scores)) == pytest.approx(scores["score"].to_numpy(), abs=2e-6)


def test_a_booster_is_explained_by_its_own_tree_shap(scored, make_rows):
    rows = make_rows(500)
    matrix = rows[FEATURES].to_numpy()
    booster = XGBClassifier(n_estimators=5, n_jobs=1).fit(matrix, rows["label"])
    own = booster.get_booster().predict(DMatrix(matrix), pred_contribs=True)
    assert scored(rows, booster)[:, 2:].to_numpy() == pytest.approx(own, abs=1e-6)


def test_reasons_are_the_points_lost_against_the_rows_that_just_passed(scored, make_rows):
    rows = make_rows()
    scores = scored(rows, card, POINTS | {"threshold": 583}, reasons=4)
    # The rows that just passed all have 583 points: they lost 20 on x1, and 7 on x2.
    assert set(card(rows)[(card(rows) >= 583) & (card(rows) < 589)]) == {583}
    lost = {
        "x1": 20 * np.digitize(rows["x1"], [0, 1]) - 20,
        "x2": 7 * np.digitize(rows["x2"], [-1, 0, 1]) - 7,
    }
    for at, row in enumerate(scores.iter_rows()):
        behind = sorted((name for name in lost if lost[name][at] > 0), key=lambda name: -lost[name][at])
        assert list(row[2:]) == ([*behind, None, None, None, None][:4] if row[1] < 583 else [None] * 4)


def test_a_points_table_gives_its_bins_points_and_the_same_reasons(scored, make_rows, tmp_path):
    bins = {"x1": ([0, 1], 20), "x2": ([-1, 0, 1], 7)}
    lines = ["variable,bin,points", "basepoints,,610"]
    for name, (cuts, step) in bins.items():
        edges = enumerate(pairwise(["-inf", *cuts, "inf"]))
        lines += [f'{name},"[{low},{high})",{-step * place}' for place, (low, high) in edges]
    (tmp_path / "card.csv").write_text("\n".join(lines))
    rows, table = make_rows(1000), {"score": None, "path": "card.csv", "threshold": 583}
    assert scored(rows, None, table)["contribution_x2"].to_list() == [
        *-7 * np.digitize(rows["x2"], [-1, 0, 1])
    ]
    assert scored(rows, None, table, reasons=2).equals(
        scored(rows, card, POINTS | {"threshold": 583}, reasons=2)
    )


def test_one_applicant_is_compared_with_the_reference(scored, make_rows):
    applicant, model = make_rows(1).with_columns(x1=3.0, x2=-2.0), POINTS | {"threshold": 583}
    scores = scored(applicant, card, model, reasons=2, reference_rows=make_rows())
    assert scores.row(0)[1:] == (570, "x1", None)
    with pytest.raises(InputError, match="has no row that passed"):
        scored(applicant, card, model, reasons=2)
    with pytest.raises(InputError, match="One row is too few"):
        scored(applicant, card, model)


@pytest.mark.parametrize(
    ("model", "flag", "message"),
    [
        ({}, "--contributions", "needs a model to run"),
        (RUN | {"path": "model.py:predict", "threshold": None}, "--reasons=4", "model.threshold: is missing"),
        (
            RUN | {"path": "model.py:predict", "features": ["base"]},
            "--contributions",
            "would share the column",
        ),
    ],
)
def test_what_cannot_be_explained_is_refused(make_plan, make_rows, command, tmp_path, model, flag, message):
    (tmp_path / "model.py").write_text("def predict(rows):\n    return rows[:, 0].abs() / 10\n")
    done = command("score", make_plan(make_rows(50), model=model), "--out", "scores.csv", flag)
    assert done.code == 2 and message in " ".join(done.err.split())
    assert not (tmp_path / "scores.csv").exists()


@pytest.fixture
def explained(make_plan):
    def run(rows, function, model=RUN, **sections):
        return governance.validate(make_plan(rows, model=model, explain={}, **sections), model=function)

    return run


@oracle("contribution_share", "reason_fidelity")
def test_shares_of_a_linear_model(explained, make_rows):
    """Taking away the top reason of a linear model always does most, if the rows that passed are alike."""
    rows = make_rows(1000).with_columns(pl.col("x1", "x2").round().clip(0, 1))
    rows = rows.with_columns(x2=pl.col("x2") * pl.col("x1"))
    sizes = [
        slope * (rows[name] - rows[name].mean()).abs().mean() for name, slope in (("x1", 2), ("x2", 0.7))
    ]
    record = explained(rows, linear, RUN | {"threshold": 0.1})
    return record, {"contribution_share": given(sizes[1] / sum(sizes), feature="x2"), "reason_fidelity": 1}


def test_a_shift_is_traced_to_its_feature_without_labels(explained, make_rows):
    past, rows = make_rows(1500, seed=1), make_rows(1500).with_columns(pl.col("x2") + 1)
    record = explained(rows, linear, reference_rows=past, holdout={"label": None})
    x1, x2, x3 = record.explain.features
    assert [x1.shift, x2.shift, x3.shift] == pytest.approx(
        [
            slope * (rows[name].mean() - past[name].mean())
            for name, slope in zip(FEATURES, (2, 0.7, 0), strict=True)
        ]
    )
    assert x2.shift_standard_error == pytest.approx(0.7 * np.sqrt(2 / 1500), rel=0.05)
    assert len(x1.shape) == 10 and np.diff([band.contribution for band in x1.shape]).min() > 0


def test_weights_count_in_the_shares(explained, make_rows):
    rows = make_rows(600).with_columns(weight=1 + 4 * (pl.col("x2") > 1).cast(pl.Int64))
    repeated = rows.select(pl.exclude("weight").repeat_by("weight").explode())
    weighted, plain = explained(rows, linear, holdout={"weight": "weight"}), explained(repeated, linear)
    assert weighted.explain.features[0].share == pytest.approx(plain.explain.features[0].share)


def test_the_report_counts_the_reasons_that_score_gives_by_group(explained, scored, make_rows):
    rows, fairness = make_rows(2000), {"attribute": "region", "reference_group": "north"}
    record = explained(rows, card, POINTS, fairness=fairness)
    reasons = scored(rows, card, POINTS, reasons=4).with_columns(rows["region"])
    assert record.explain.reasons[0].alerts == (reasons["score"] < 590).sum()
    assert {count.group for count in record.explain.reasons} == {None, "north", "south", "east"}
    for count in record.explain.reasons:
        own = reasons.filter(pl.col("region") == count.group) if count.column else reasons
        assert count.given == sum((own[f"reason_{rank}"] == count.feature).sum() for rank in range(1, 5))
        assert count.given_first == (own["reason_1"] == count.feature).sum()


def test_the_report_shows_ten_features_and_keeps_their_names_as_text(make_plan, make_rows, tmp_path):
    names = [f"<b>spare {number}" for number in range(9)]
    rows = make_rows(600).with_columns(pl.col("x3").alias(name) for name in names)
    plan = make_plan(
        rows,
        model=RUN | {"features": FEATURES + names},
        explain={"expect": {"x1": "safer"}},
        fairness={"attribute": "region", "reference_group": "north"},
        reference_rows=rows.with_columns(pl.col("x2") - 1),
    )
    governance.validate(plan, model=linear, out=tmp_path / "run", formats=["html"])
    page = " ".join((tmp_path / "run" / "report.html").read_text().split())
    for text in ("These are 10 of 12", "come from x2 (+0.700)", "Clear reversal", "is given, by region"):
        assert text in page
    assert "&lt;b&gt;spare 0" in page and "<b>spare" not in page


def test_a_feature_that_is_a_list_has_a_share_but_no_shape(explained, make_rows):
    rows = make_rows(300).with_columns(history=pl.concat_list("x2", "x3"))

    def model(rows):
        return linear(rows.with_columns(x2=pl.col("history").list.first()))

    history = explained(rows, model, RUN | {"features": ["x1", "history"]}).explain.features[1]
    assert history.share == pytest.approx(0.7 / 2.7, abs=0.03) and history.shape == []


def test_no_customers_detail_reaches_the_shape(explained, make_rows):
    rows = make_rows(600).with_columns(contact=pl.format("user{}@example.org", pl.int_range(600) % 4))

    def model(rows):
        return linear(rows) * np.where(rows["contact"].str.contains("user1"), 1, 0.5)

    record = explained(rows, model, RUN | {"features": ["x1", "x2", "contact"]})
    assert b"example.org" not in record.to_json()

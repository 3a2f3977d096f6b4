import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from xgboost import XGBClassifier

import governance
from governance.analyses.explain.explainer import Explainer
from governance.errors import InputError
from governance.models.contributions import Contributions
from tests.checks.cases import fires, stays_quiet
from tests.metrics.oracle import given, oracle

FEATURES = ["x1", "x2", "x3"]
RIGHT = {"x1": "riskier", "x2": "riskier"}
AUC = {"id": "auc", "metric": "roc_auc", "at_least": 0.6}
ALL = ("wrong_direction", "slight_reversals", "direction_untested", "unfaithful_reasons")


def with_effect(effect):
    """A model in which x2 adds `effect(x2, x3)` to the log-odds."""
    return lambda rows: expit(-3 + 2 * rows["x1"].to_numpy() + effect(*rows["x2", "x3"].to_numpy().T))


HEALTHY = with_effect(lambda x2, x3: 0.7 * x2)


@pytest.fixture
def expecting(make_plan, make_rows):
    def run(function, expect=RIGHT, *requirements, rows=None, model=(), **sections):
        rows, model = (
            make_rows(1000) if rows is None else rows,
            {"score": None, "features": FEATURES, **dict(model)},
        )
        plan = make_plan(rows, AUC, *requirements, model=model, explain={"expect": expect}, **sections)
        return governance.validate(plan, model=function)

    return run


@stays_quiet(*ALL)
def test_features_that_act_as_expected(expecting):
    record = expecting(HEALTHY, RIGHT | {"x3": "safer"})
    assert record.decision == "go" and record.measurement("direction_violations").value == 0
    return record


@fires("wrong_direction", says="A higher 'x2' should be riskier, but the model takes it for safer")
def test_a_weak_feature_with_the_wrong_sign(expecting):
    record = expecting(with_effect(lambda x2, x3: -0.05 * x2))
    assert record.measurement("direction_violations", feature="x2").value == 1
    return record


@fires("wrong_direction", says="the score rises by 15")
def test_two_bins_of_a_card_that_changed_places(expecting):
    def card(rows):
        points = np.array([60.0, 45, 15, 30, 0])[np.digitize(rows["x2"], [-1, 0, 0.3, 0.6])]
        return 500 + points - 30 * np.digitize(rows["x1"], [-1, 0, 1])

    record = expecting(card, model={"scale": {"higher_is": "safer"}, "threshold": 470})
    right, wrong = record.explain.directions
    assert right.reversal is None and 0.15 < wrong.reversal.start <= 0.3 <= wrong.reversal.end < 0.45
    return record


@fires("wrong_direction")
def test_a_feature_that_turns_round_at_high_values(expecting):
    record = expecting(with_effect(lambda x2, x3: -np.abs(x2 - 0.6)))
    assert record.explain.directions[1].reversal.start == pytest.approx(0.6, abs=0.1)
    return record


@fires("wrong_direction")
def test_a_rare_flag_with_the_wrong_sign(expecting, make_rows):
    rows = make_rows().with_columns(x2=pl.col("x2") > 2.8)
    return expecting(with_effect(lambda x2, x3: -1.0 * x2), rows=rows)


@oracle("direction_violations")
def test_a_feature_that_is_reversed_for_some_rows(expecting, make_rows):
    record = expecting(with_effect(lambda x2, x3: np.where(x3 > 1.3, -x2, x2)))
    assert [finding.id for finding in record.findings if finding.blocks] == ["built-in:wrong_direction"]
    return record, {"direction_violations": given((make_rows(1000)["x3"] > 1.3).mean(), feature="x2")}


@fires("slight_reversals")
def test_the_jitter_of_unconstrained_trees_does_not_block(expecting, make_rows):
    training = make_rows(seed=1)
    booster = XGBClassifier(n_estimators=30, n_jobs=1).fit(training[FEATURES].to_numpy(), training["label"])
    record = expecting(booster)
    assert record.decision == "go"
    return record


def test_a_code_for_missing_is_not_a_low_value(expecting, make_rows):
    rows = make_rows(3000)
    gone = (pl.col("label") == 1) & (pl.col("x3") > 0) | (pl.col("x3") > 1)
    rows = rows.with_columns(x2=pl.when(gone).then(-999.0).otherwise("x2"))
    booster = XGBClassifier(n_estimators=10, n_jobs=1, missing=-999, monotone_constraints="(1,1,0)")
    booster.fit(rows["x1", "x2", "amount"].to_numpy(), rows["label"])
    record = expecting(booster, rows=rows, model={"features": ["x1", "x2", "amount"], "missing_value": -999})
    assert record.measurement("direction_violations").value == 0


@pytest.mark.parametrize(("feature", "decision"), [("x2", "go"), ("x1", "no_go")])
def test_a_limit_accepts_only_its_own_features_reversal(expecting, feature, decision):
    limit = {
        "id": "way",
        "metric": "direction_violations",
        "parameters": {"feature": feature},
        "at_most": 0.2,
    }
    model = with_effect(lambda x2, x3: np.where(x3 > 1.3, -x2, x2))
    assert expecting(model, RIGHT, limit).decision == decision


@fires("direction_untested", says="'x3'")
def test_a_feature_that_never_varies(expecting, make_rows):
    return expecting(HEALTHY, {"x3": "safer"}, rows=make_rows(1000).with_columns(x3=1.0))


@fires("unfaithful_reasons")
def test_contributions_that_go_to_the_wrong_features(expecting, monkeypatch):
    right = Explainer.contributions

    def misplaced(explainer, features):
        contributions = right(explainer, features)
        return Contributions(contributions.values[:, ::-1], contributions.base)

    monkeypatch.setattr(Explainer, "contributions", misplaced)
    return expecting(HEALTHY, {})


@pytest.mark.parametrize(
    ("expect", "message"),
    [
        ({"X1": "riskier"}, "'X1' is not a feature of the model. Did you mean 'x1'"),
        ({"region": "safer"}, "'region' is a category"),
        ({"x1": "up"}, "explain.expect.x1"),
    ],
)
def test_an_expectation_that_cannot_be_tested_is_refused(expecting, expect, message):
    with pytest.raises(InputError, match=message):
        expecting(HEALTHY, expect, model={"features": [*FEATURES, "region"]})

"""Warning limits, and limits that need only not be rejected."""

import polars as pl
import pytest
from scipy.stats import binomtest

import governance

RANKING = {"id": "auc", "metric": "roc_auc", "at_least": 0.7}


def counted(*segments):
    """For each segment, 100 non-events, and events of which some are caught."""
    rows = [
        (str(place), label, score)
        for place, (caught, events) in enumerate(segments)
        for label, score in [(1, 0.9)] * caught + [(1, 0.2)] * (events - caught) + [(0, 0.1), (0, 0.25)] * 50
    ]
    return pl.DataFrame(rows, ["region", "label", "score"], orient="row")


@pytest.mark.parametrize(
    ("caught", "evidence", "light", "decision"),
    [
        (36, "estimate", "green", "go"),
        (32, "estimate", "green", "go"),
        (31, "estimate", "amber", "go_with_conditions"),
        (19, "estimate", "red", "no_go"),
        (34, "interval", "amber", "go_with_conditions"),
        (22, "interval", "grey", "no_go"),
    ],
)
def test_lights(run_plan, caught, evidence, light, decision):
    rule = {"id": "a", "metric": "recall", "at_least": 0.5, "warn": {"at_least": 0.8}, "evidence": evidence}
    record = run_plan(counted((caught, 40)), rule)
    assert (record.findings[0].light, record.decision) == (light, decision)


@pytest.mark.parametrize("warn", [{}, {"at_least": 0.4}, {"at_least": 0.9, "at_most": 0.8}])
def test_a_warning_limit_must_be_an_inner_one(run_plan, warn):
    with pytest.raises(governance.InputError, match="warn"):
        run_plan(counted((30, 40)), {"id": "a", "metric": "recall", "at_least": 0.5, "warn": warn})


@pytest.mark.parametrize("caught", range(1, 7))
@pytest.mark.parametrize("segments", [1, 12])
def test_not_rejected_shares_its_confidence_among_the_segments(run_plan, caught, segments):
    rule = {"id": "a", "metric": "recall", "at_least": 0.8, "evidence": "not_rejected", "segment": "region"}
    rows = counted((caught, 10), *[(3, 4)] * (segments - 1))
    record = run_plan(rows, rule, RANKING, holdout={"segments": ["region"]})
    high = binomtest(caught, 10).proportion_ci(1 - 0.05 / segments).high
    assert record.findings[0].status == ("fail" if high < 0.8 else "pass")


def test_not_rejected_is_inconclusive_with_no_value(run_plan):
    rule = {"id": "a", "metric": "recall", "at_least": 0.8, "evidence": "not_rejected", "segment": "region"}
    record = run_plan(counted((9, 10), (0, 0)), rule, RANKING, holdout={"segments": ["region"]})
    assert record.findings[0].status == "inconclusive"


def test_a_policy_that_proves_nothing_is_refused(run_plan):
    rules = RANKING | {"evidence": "not_rejected"}, RANKING | {"id": "b", "severity": "advisory"}
    with pytest.raises(governance.InputError, match="not_rejected"):
        run_plan(counted((9, 10)), *rules)

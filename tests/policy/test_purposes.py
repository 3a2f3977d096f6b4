"""The burden of proof of a release and of a review, and the words for their decisions."""

import datetime as dt
import io

import numpy as np
import polars as pl
import pytest
from rich.console import Console
from scipy.stats import binomtest

import governance
from governance import InputError
from governance.analyses import REGISTRY
from governance.policy import Policy
from governance.report import draw
from governance.report.formats.terminal import show

PLAN = {"model": {"score": "score", "threshold": 0.5}, "holdout": {"label": "label"}}
RECALL = {"id": "recall", "metric": "recall", "at_least": 0.7}
FLOOR = RECALL | {"id": "floor", "at_least": 0.5, "evidence": "interval"}


def catching(caught, events):
    """Return rows on which the model catches so many events, and raises some false alerts."""
    alerts = [True] * caught + [False] * (events - caught) + [True] * 100 + [False] * 900
    labels = np.arange(len(alerts)) < events
    # On each side of the threshold, the events lean to the higher scores.
    within = np.random.default_rng(0).beta(np.where(labels, 4, 1), np.where(labels, 1, 3))
    return pl.DataFrame({"score": 0.5 * (alerts + within), "label": labels})


def judged(rows, *requirements, plan=PLAN, **policy):
    return governance.validate(plan, holdout=rows, policy=policy | {"requirements": list(requirements)})


def finding(record, name="recall"):
    return next(finding for finding in record.findings if finding.id == name)


@pytest.mark.parametrize(
    ("caught", "events", "release", "review"),
    [
        (3, 3, "inconclusive", "pass"),
        (75, 100, "inconclusive", "pass"),
        (85, 100, "pass", "pass"),
        (65, 100, "fail", "pass"),
        (55, 100, "fail", "fail"),
    ],
)
def test_the_purpose_sets_the_burden_of_proof(caught, events, release, review):
    low, high = binomtest(caught, events).proportion_ci()
    assert (release == "pass", release == "fail") == (low >= 0.7, caught / events < 0.7)
    assert (review == "fail") == (high < 0.7)
    assert finding(judged(catching(caught, events), RECALL)).status == release
    assert finding(judged(catching(caught, events), RECALL, purpose="review")).status == review


@pytest.mark.parametrize(
    ("requirement", "beside", "evidence"),
    [
        (RECALL, FLOOR, "estimate"),
        (RECALL | {"severity": "advisory"}, FLOOR | {"metric": "precision"}, "estimate"),
        (RECALL | {"evidence": "estimate"}, FLOOR | {"metric": "precision"}, "estimate"),
        (RECALL | {"metric": "rows"}, FLOOR, "estimate"),
        (RECALL | {"metric": "kuiper_p"}, FLOOR, "estimate"),
        (RECALL, FLOOR | {"metric": "precision"}, "interval"),
        (RECALL, FLOOR | {"severity": "advisory"}, "interval"),
        (RECALL, FLOOR | {"if_inconclusive": "advisory"}, "interval"),
        (RECALL, FLOOR | {"segment": "region"}, "interval"),
        (RECALL, FLOOR | {"parameters": {"threshold": "review"}}, "interval"),
        (RECALL | {"at_most": 0.9}, FLOOR, "interval"),
        (RECALL, RECALL | {"id": "lower", "at_least": 0.5}, "interval"),
    ],
)
def test_what_a_release_judges_on_the_estimate(requirement, beside, evidence):
    assert (
        Policy.model_validate({"requirements": [requirement, beside]}).requirements[0].judged_on == evidence
    )


def test_each_metric_says_rightly_whether_it_has_an_interval(run_plan, make_rows):
    plan = {"holdout": {"amount": "amount"}, "costs": {"false_alert": 5}, "challenger": {"score": "other"}}
    rows = make_rows().with_columns(other=pl.col("score") * pl.col("x3").abs().clip(0.1, 1))
    record = run_plan(rows, reference_rows=make_rows(seed=1), **plan)
    measured = [found for found in record.measurements if found.value is not None]
    with_interval = {found.metric for found in measured if found.low is not None}
    assert len(with_interval) > 30
    assert with_interval == {found.metric for found in measured if REGISTRY[found.metric].has_interval}


def test_a_limit_that_no_interval_fits_in_says_what_to_write():
    perfect = finding(judged(catching(40, 40), RECALL | {"at_least": 1}))
    assert perfect.status == "inconclusive" and "add evidence: estimate" in perfect.explanation


def test_too_little_evidence_blocks_a_release_and_is_a_condition_of_a_review():
    rows, rule = catching(9, 10), RECALL | {"min_events": 30}
    assert judged(rows, rule).decision == "no_go"
    assert judged(rows, rule, purpose="review").decision == "go_with_conditions"
    assert judged(rows, rule | {"if_inconclusive": "blocking"}, purpose="review").decision == "no_go"


def test_labels_that_are_not_yet_due_are_no_condition_of_a_review():
    rows = catching(80, 100).with_columns(day=dt.date(2026, 6, 1))
    young = {"time": "day", "maturity_days": 90, "as_of": "2026-06-30"}
    plan = PLAN | {"holdout": PLAN["holdout"] | young}
    review = judged(rows, RECALL, plan=plan, purpose="review")
    assert (review.decision, finding(review).status) == ("go", "inconclusive")
    assert "1 awaiting labels" in draw(review, b"{}", ["md"])["summary.md"].decode()
    assert judged(rows, RECALL, plan=plan).decision == "no_go"


def test_a_review_needs_a_requirement_but_none_that_earns_a_go():
    assert judged(catching(80, 100), RECALL | {"severity": "advisory"}, purpose="review").decision == "go"
    with pytest.raises(InputError, match="is empty"):
        judged(catching(80, 100), purpose="review")


@pytest.mark.parametrize(
    ("caught", "changes", "decision", "word"),
    [
        (80, {}, "go", "No action"),
        (40, {"severity": "advisory"}, "go_with_conditions", "Watch"),
        (40, {}, "no_go", "Act"),
    ],
)
def test_every_output_of_a_review_has_its_words(caught, changes, decision, word):
    record = judged(catching(caught, 100), RECALL | changes, purpose="review")
    console = Console(file=io.StringIO(), width=200)
    show(record, console)
    files = draw(record, b"{}", ["html", "md", "junit"])
    del files["record.json"]
    assert record.decision == decision
    for text in (*map(bytes.decode, files.values()), console.file.getvalue(), record._repr_html_()):
        assert word in text
        assert not [said for said in ("No-go", "Go with", "blocks release", "allows release") if said in text]


def test_a_requirement_can_wait_for_the_threshold():
    rules = RECALL | {"without_threshold": "advisory"}, {"id": "rows", "metric": "rows", "at_least": 1}
    uncut = PLAN | {"model": {"score": "score"}}
    assert judged(catching(75, 100), *rules, plan=uncut).decision == "go_with_conditions"
    assert judged(catching(75, 100), *rules).decision == "no_go"
    with pytest.raises(InputError, match="without a threshold"):
        judged(catching(75, 100), rules[0])

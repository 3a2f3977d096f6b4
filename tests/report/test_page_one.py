"""Page one, as someone who is no statistician reads it."""

import io
from datetime import UTC, datetime

import polars as pl
import pytest
from rich.console import Console

import governance
from governance.record import CheckedSignoff, Signoff
from governance.report import draw
from governance.report.conclusion import issue_title, peoples_decision
from governance.report.formats.terminal import show
from tests.report.reading import body, front, html_of

RECALL = {"id": "r1", "metric": "recall", "at_least": 0.99}


def terminal(record):
    console = Console(file=io.StringIO(), width=80)
    show(record, console)
    return console.file.getvalue()


def signed(role, verdict):
    signoff = Signoff(
        role=role, verdict=verdict, name=role, record_sha256="0" * 64, dated=datetime(2027, 1, 5, tzinfo=UTC)
    )
    return CheckedSignoff(file=f"{role}.json", signoff=signoff)


@pytest.fixture
def rows(make_rows):
    rows = make_rows()
    return rows.with_columns(shop=pl.Series(["north", "south"] * (len(rows) // 2)))


def validate(rows, *requirements, words="fraud", holdout=(), **options):
    plan = {
        "model": {"name": "m", "score": "score", "threshold": 0.3},
        "holdout": {"label": "label", "segments": ["shop"], **dict(holdout)},
        "report": {"words": words},
    }
    return governance.validate(plan, holdout=rows, policy={"requirements": list(requirements)}, **options)


def test_a_failure_is_told_in_words_and_counts_with_the_next_step(rows):
    record, events = validate(rows, RECALL), rows.filter(label=1)
    caught = (events["score"] >= 0.3).sum()
    told = f"Not met: “At least 99% of frauds are caught”. The model caught {caught} of {len(events)} frauds."
    page = front(html_of(record))
    assert page.index("Next: Do not release the model.") < page.index(told) < page.index("Requirement")
    assert issue_title(record, record.findings[0]) == "Not met: “At least 99% of frauds are caught”"


def test_a_segment_is_named_with_its_events_and_its_forecast(rows):
    record = validate(rows, {"id": "level", "metric": "observed_expected", "at_most": 0.1, "segment": "shop"})
    shop = record.findings[0].checks[0].measurement.segment.value
    events, expected = rows.filter(shop=shop).select(pl.sum("label", "score")).row(0)
    counts = f"where shop is {shop}, there were {events} frauds, against {expected:.0f} expected."
    assert record.findings[0].explanation.startswith(f"Of 2 values of shop, 2 fail. The worst: {counts}")
    assert f"worst: {shop}" in terminal(record).partition("Not passed")[0]


def test_weighted_rows_are_not_told_as_counts(rows):
    weighted = rows.with_columns(weight=pl.Series([1.0, 3.0] * (len(rows) // 2)))
    level = {"id": "level", "metric": "observed_expected", "at_most": 0.1}
    record = validate(weighted, RECALL, level, holdout={"weight": "weight"})
    assert [finding.explanation.partition(":")[0] for finding in record.findings] == [
        "Recall",
        "Observed / expected",
    ]


def test_a_limit_on_the_good_side_does_not_get_the_usual_title(rows):
    page = front(html_of(validate(rows, {"id": "odd", "metric": "roc_auc", "at_most": 0.5})))
    assert "ROC-AUC is at most 0.5" in page and "well enough" not in page


def test_a_pass_whose_estimate_misses_is_not_plain_green(rows):
    events = rows.filter(label=1)
    limit = (events["score"] >= 0.3).mean() + 0.001
    floor = {"id": "floor", "metric": "roc_auc", "at_least": 0.6}
    record = validate(rows, floor, RECALL | {"at_least": limit, "evidence": "not_rejected"})
    page = front(html_of(record))
    assert page.count("Green Pass") == 1 and page.index("Unclear Pass") < page.index("Green Pass")
    assert "unclear pass" in terminal(record)
    assert "Unclear" in draw(record, b"{}", ["md"])["summary.md"].decode()


@pytest.mark.parametrize(
    ("limit", "signoffs", "word", "tone"),
    [
        (0.6, [("validator", "reject")], "Rejected", "no_go"),
        (0.6, [("validator", "reject"), ("approver", "approve")], "Rejected", "no_go"),
        (0.6, [("approver", "reject"), ("approver", "approve")], "Rejected", "no_go"),
        (0.6, [("validator", "approve")], "Awaiting the approver", "go_with_conditions"),
        (0.6, [("validator", "approve"), ("approver", "approve")], "Approved", "go"),
        (0.999, [("validator", "approve"), ("approver", "approve")], "Approved", "go_with_conditions"),
    ],
)
def test_the_peoples_decision_leads(rows, limit, signoffs, word, tone):
    record = validate(rows, {"id": "auc", "metric": "roc_auc", "at_least": limit})
    signoffs = [signed(*given) for given in signoffs]
    html = html_of(record, signoffs)
    assert peoples_decision(record, signoffs).tone == tone
    assert html.count('class="decision ') == 1 and f'class="decision {tone}"' in html
    assert front(html).index(f"Decision {word}") < front(html).index("Policy result")


def test_an_approval_awaits_each_role_that_the_policy_requires(rows):
    plan = {"model": {"score": "score"}, "holdout": {"label": "label"}}
    rule = {"id": "auc", "metric": "roc_auc", "at_least": 0.6}
    policy = {"approvals": ["validator", "approver"], "requirements": [rule]}
    record = governance.validate(plan, holdout=rows, policy=policy)
    assert peoples_decision(record, [signed("approver", "approve")]).word == "Awaiting the validator"


def test_the_last_runs_figure_is_shown_only_for_the_same_question(rows):
    before = validate(rows.head(2000), RECALL, RECALL | {"id": "changed"})
    record = validate(rows, RECALL, RECALL | {"id": "changed", "metric": "precision"}, previous=before)
    then, now = ((part.filter(label=1)["score"] >= 0.3).mean() for part in (rows.head(2000), rows))
    assert list(record.previous.results) == ["r1"]
    assert f"{now:.1%} {then:.1%} red" in front(html_of(record))


def test_a_credit_report_leaves_out_fraud_measures_unless_they_are_limited(rows):
    gini = {"id": "gini", "metric": "gini", "at_least": 0.1}
    text = body(html_of(validate(rows, gini, words="credit")))
    assert "PR-AUC" not in text and "F1" not in text
    limited = body(
        html_of(validate(rows, gini, {"id": "p", "metric": "pr_auc", "at_least": 0.1}, words="credit"))
    )
    assert "Precision against recall" in limited and "F1" not in limited

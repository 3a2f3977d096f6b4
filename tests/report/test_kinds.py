"""Each kind of run is drawn in its own terms, with only the parts that its plan asked for."""

import io
import re
from datetime import date

import polars as pl
import pytest
from rich.console import Console

import governance
from governance.report import draw
from governance.report.formats.terminal import show
from tests.report.reading import body, front, html_of, tree, with_look, words


def headings(html):
    return [one.get("id") for one in tree(html).iter("h2") if one.get("id")]


def test_the_least_plan_has_no_section_that_it_did_not_ask_for(make_rows):
    plan = {"model": {"score": "score"}, "holdout": {"label": "label"}, "policy": "credit-review@2"}
    html = html_of(governance.validate(plan, holdout=make_rows()))
    assert headings(html) == [
        *("findings", "model", "data", "ranking", "calibration", "signoff", "scope"),
        *("provenance", "methods", "glossary"),
    ]
    assert "ROC curve" in body(html)
    assert not re.search("set aside|copy the score|Decision curve|fpr 0", body(html))


@pytest.mark.parametrize("vocabulary", ["credit", "fraud"])
@pytest.mark.parametrize("name", ["scorecard", "graded", "ranked", "unlabelled", "partly_labelled"])
def test_no_template_leaks_a_key_a_blank_or_a_wrong_article(case, name, vocabulary):
    record = case(name).model_copy(update={"caveats": []})  # a check's remedy does name the plan's keys
    text = body(html_of(with_look(record, words=vocabulary)))
    faults = r"\b[Aa]n (?:fraud|default|decline)|\bNone\b(?! of)|\bnan\b|no value of 0"
    faults += r"|1e18|\b(?:holdout|model)\.(?!parquet)[a-z]"
    assert re.findall(f".{{0,30}}(?:{faults}).{{0,30}}", text) == []


def test_points_are_shown_as_points_and_ranks_claim_no_calibration(case):
    assert "points" in front(html_of(case("scorecard")))
    ranked = body(html_of(case("ranked")))
    assert "ROC curve" in ranked and "ECE in context" not in ranked


def test_a_run_without_labels_shows_nothing_that_needs_them(case):
    html = html_of(case("unlabelled"))
    assert "none of them labelled" in front(html) and "calibration" not in headings(html)
    assert "ROC curve" not in body(html)


def test_an_amber_pass_is_a_condition_with_its_warning_limit(run_plan, make_rows):
    rule = {"id": "auc", "metric": "roc_auc", "at_least": 0.6, "warn": {"at_least": 0.99}}
    text = front(html_of(run_plan(make_rows(), rule)))
    assert "Go with conditions" in text and "Amber Warning" in text and "at least 0.99 for green" in text


def test_page_two_lists_no_requirement_of_which_it_has_nothing_to_add(run_plan, make_rows):
    rules = [
        {"id": "bare", "metric": "roc_auc", "at_least": 0.6},
        {"id": "reasoned", "metric": "ks", "at_least": 0.1, "rationale": "Because."},
    ]
    second = words(tree(html_of(run_plan(make_rows(), *rules))).find(".//h2[@id='findings']/.."))
    assert "reasoned" in second and "Because." in second and "bare" not in second


def test_an_interval_whose_confidence_was_shared_says_so_in_every_format(run_plan, make_rows):
    rows = make_rows().with_columns(day=pl.Series([date(2026, 1 + n % 5, 1) for n in range(4000)]))
    rule = {"id": "each", "metric": "recall", "at_least": 0.99, "segment": "day", "evidence": "not_rejected"}
    record = run_plan(
        rows, rule, {"id": "auc", "metric": "roc_auc", "at_least": 0.6}, holdout={"time": "day"}
    )
    console = Console(file=io.StringIO(), width=200)
    show(record, console)
    html, summary = html_of(record), draw(record, b"{}", ["md"])["summary.md"].decode()
    assert all("% at 99%" in text for text in (front(html), summary))  # 5% / 5
    assert "%+" in console.file.getvalue() and "+ Widened to 99%," in console.file.getvalue()
    assert "each month" in front(html) and "5 of 5 months Segment Events Value 99% interval" in body(html)


def test_results_without_the_overlap_stand_beside_those_at_the_same_threshold(run_plan, make_rows):
    rows = make_rows()
    record = run_plan(rows, reference_rows=rows.head(50), model={"thresholds": {"decline": 0.6}})
    precision = rows.filter(pl.col("score") >= 0.6)["label"].mean()
    table = body(html_of(record)).partition("Without the overlap")[2]
    assert f"Precision (threshold decline) {precision:.1%}" in table[:600]

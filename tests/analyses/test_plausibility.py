import numpy as np
import polars as pl
import pytest

from tests.metrics.oracle import oracle

COPIED = "built-in:labels-copy-scores"
ALERT = pl.col("score") >= 0.3


def topics(record):
    return {one.topic for one in record.caveats}


def built_in(record):
    return [one.id for one in record.findings if one.built_in]


@oracle("label_agreement")
def test_label_agreement_is_the_best_jaccard_index(run_plan, make_rows):
    rows = make_rows(600)
    label, score = rows["label"].to_numpy() == 1, rows["score"].to_numpy()
    best = max((label & (score >= cut)).sum() / (label | (score >= cut)).sum() for cut in score)
    return run_plan(rows), {"label_agreement": best}


@pytest.mark.parametrize(
    "change",
    [
        {"label": ALERT},
        {"label": pl.col("score") >= 0.12},
        {"label": ALERT ^ (pl.int_range(pl.len()) < 3)},
        {"score": pl.col("label") * 0.8 + pl.col("score") * 0.1},
        {"score": pl.col("label").cast(float)},
    ],
    ids=["alerts", "alerts of an old threshold", "a few corrected", "label plus noise", "the label"],
)
def test_labels_and_scores_that_copy_each_other_block(run_plan, make_rows, change):
    record = run_plan(make_rows().with_columns(**change))
    assert (record.decision, built_in(record)[0]) == ("no_go", COPIED)


def test_alerts_at_a_threshold_for_each_region_are_copied_labels_too(run_plan, make_rows):
    cut = {"by": "region", "values": {"north": 0.1}, "default": 0.5}
    rows = make_rows().with_columns(label=pl.col("score") >= pl.when(region="north").then(0.1).otherwise(0.5))
    assert built_in(run_plan(rows, model={"threshold": cut})) == [COPIED]


@pytest.mark.parametrize(("severity", "decision"), [("blocking", "go"), ("advisory", "no_go")])
def test_only_a_blocking_limit_accepts_copied_labels(run_plan, make_rows, severity, decision):
    rules = [
        {"id": "auc", "metric": "roc_auc", "at_least": 0.7},
        {"id": "known", "metric": "label_agreement", "at_most": 1, "severity": severity},
    ]
    assert run_plan(make_rows().with_columns(label=ALERT), *rules).decision == decision


def test_a_limit_that_cannot_block_accepts_no_copied_labels(run_plan, make_rows):
    never = {"evidence": "not_rejected", "if_inconclusive": "advisory"}
    rules = [
        {"id": "auc", "metric": "roc_auc", "at_least": 0.7},
        {"id": "known", "metric": "label_agreement", "at_most": 0.5} | never,
    ]
    findings = run_plan(make_rows().with_columns(label=ALERT), *rules).findings
    assert "built-in:labels-copy-scores" in [one.id for one in findings]


def test_a_small_example_may_separate_its_classes(run_plan, make_rows):
    assert not built_in(run_plan(make_rows(100).with_columns(label=ALERT)))


@pytest.mark.parametrize("ends", [(0.0, 1.0), (0.01, 0.99)])
def test_predicted_classes_are_said(run_plan, make_rows, ends):
    rows = make_rows().with_columns(score=pl.when(ALERT).then(ends[1]).otherwise(ends[0]))
    assert "two_scores" in topics(run_plan(rows))


@pytest.mark.parametrize("form", ["pasted", "twice", "new ids", "uneven join", "coarse"])
def test_repeated_rows_are_said(run_plan, make_rows, form):
    base = make_rows(400)
    if form == "coarse":
        base = base.with_columns(pl.col("score").round(1))
    times = np.random.default_rng(0).integers(1, 8, 400) if form == "uneven join" else 20
    rows = base[np.repeat(np.arange(400), 2 if form == "twice" else times)].sample(
        fraction=1, shuffle=True, seed=0
    )
    assert "repeated_rows" in topics(run_plan(rows.with_row_index() if form == "new ids" else rows))


@pytest.mark.parametrize("digits", [1, 2, 3, 15])
@pytest.mark.parametrize("rows", [60, 4000])
def test_coarse_scores_and_small_tables_raise_nothing(run_plan, make_rows, digits, rows):
    record = run_plan(make_rows(rows, seed=digits).with_columns(pl.col("score").round(digits)))
    assert not built_in(record) and not topics(record) & {"two_scores", "repeated_rows"}

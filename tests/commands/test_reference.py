"""Drift and leakage against a reference."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import governance
from governance import InputError

WATCH = [
    {"id": "score", "metric": "score_psi", "at_most": 0.1, "evidence": "interval"},
    {"id": "alerts", "metric": "alert_rate_shift", "at_least": 0.67, "at_most": 1.5},
    {"id": "features", "metric": "feature_psi", "at_most": 0.1, "evidence": "interval"},
    {"id": "missing", "metric": "missing_share_change", "at_most": 0.02},
    {"id": "new", "metric": "new_category_share", "at_most": 0, "evidence": "estimate"},
    {"id": "overlap", "metric": "overlap_rows", "at_most": 0},
    {"id": "leak", "metric": "single_feature_auc", "at_most": 0.98},
]


def unmet(record):
    return {one.id for one in record.findings if one.status != "pass"}


def psi(holdout, reference):
    used = (holdout > 0) | (reference > 0)
    h, r = (np.maximum(counts[used], 0.5) / counts.sum() for counts in (holdout, reference))
    return np.sum((h - r) * np.log(h / r))


def test_two_random_halves_raise_no_finding(run_plan, project):
    rows = pl.read_parquet(project / "examples" / "credit-review" / "development.parquet").drop("ID")
    rows = (
        rows.rename({"default": "label"})
        .with_columns(score=(pl.col("PAY_0") + 2) / 10)
        .unique(maintain_order=True)
    )
    rows = rows.unique(pl.exclude("label"), maintain_order=True).sample(fraction=1, shuffle=True, seed=0)
    assert run_plan(rows[::2], *WATCH, reference_rows=rows[1::2]).decision == "go"


@pytest.mark.parametrize(
    ("change", "findings", "feature"),
    [
        ({"x3": pl.col("x3") + 0.6}, {"features"}, "x3"),
        ({"score": pl.col("score").sqrt()}, {"score", "alerts"}, None),
        ({"x2": pl.when(pl.col("x3") < 1.8).then("x2")}, {"missing", "features"}, "x2"),
        ({"region": pl.when(pl.col("x3") > 3).then(pl.lit("west")).otherwise("region")}, {"new"}, None),
        ({"x3": pl.col("x3") / 100 + pl.col("label")}, {"leak", "features"}, "x3"),
        ({"x2": pl.when(label=0).then("x2")}, {"leak", "missing", "features"}, "x2"),
        (
            {"region": pl.when(label=1).then(pl.lit("north")).otherwise(pl.lit("south"))},
            {"leak", "features"},
            "region",
        ),
    ],
)
def test_a_planted_change_is_found(run_plan, make_rows, change, findings, feature):
    record = run_plan(make_rows().with_columns(**change), *WATCH, reference_rows=make_rows(seed=1))
    assert unmet(record) == findings
    if feature:
        assert record.measurement("feature_psi").note == feature
    if "leak" in findings:
        assert record.measurement("single_feature_auc").note == feature


def test_psi_and_its_kin_follow_their_definitions(run_plan, make_rows):
    reference = make_rows(30_000, seed=1)
    holdout = make_rows(offset=-3.5).with_columns(pl.col("region").replace({"east": "west", "south": None}))
    record = run_plan(holdout, reference_rows=reference)
    levels = [*np.arange(1, 10) / 10, 0.95, 0.99, 0.999]
    edges = np.quantile(reference["score"], levels, method="inverted_cdf")
    counts = [np.bincount(np.digitize(rows["score"], edges), minlength=13) for rows in (holdout, reference)]
    assert record.reference.score_edges == edges.tolist()
    assert record.measurement("score_psi").value == pytest.approx(psi(*counts))
    values = ("north", "south", "east", "west", None)
    counts = [
        np.array([rows["region"].to_list().count(value) for value in values]) for rows in (holdout, reference)
    ]
    assert record.measurement("feature_psi", feature="region").value == pytest.approx(psi(*counts))
    assert record.measurement("new_category_share").value == pytest.approx(counts[0][3] / 4000)
    assert record.measurement("missing_share_change").value == pytest.approx(counts[0][4] / 4000)
    shift = (holdout["score"] >= 0.3).mean() / (reference["score"] >= 0.3).mean()
    assert record.measurement("alert_rate_shift").value == pytest.approx(shift)
    alone = metrics.roc_auc_score(holdout["label"], holdout["x1"])
    assert record.measurement("single_feature_auc", feature="x1").value == pytest.approx(alone)


def test_a_move_away_from_a_common_value_is_seen(run_plan, make_rows):
    reference = make_rows(seed=1).with_columns(x3=(pl.col("x3") > 2).cast(pl.Float64))
    record = run_plan(make_rows().with_columns(x3=pl.lit(5.0)), reference_rows=reference)
    assert record.measurement("feature_psi", feature="x3").value > 1


@pytest.mark.parametrize("stored", [pl.Float64, pl.Float32])
def test_overlap_is_found_however_numbers_are_stored(run_plan, make_rows, stored):
    holdout = make_rows().with_columns(x2=pl.when(pl.col("x2") < 1).then("x2"), x3=pl.lit(0.0))
    copied = holdout[:300].with_columns(pl.col("x2").fill_null(float("nan")), x3=pl.lit(-0.0))
    reference = pl.concat([make_rows(seed=1), copied, copied]).cast({pl.Float64: stored})
    record, rest = run_plan(holdout, reference_rows=reference), holdout[300:]
    y, alert = rest["label"], rest["score"] >= 0.3
    expected = {
        "overlap_rows": 300,
        "overlap_events": holdout[:300]["label"].sum(),
        "overlap_share": 0.075,
        "pr_auc_without_overlap": metrics.average_precision_score(y, rest["score"]),
        "roc_auc_without_overlap": metrics.roc_auc_score(y, rest["score"]),
        "precision_without_overlap": metrics.precision_score(y, alert),
        "recall_without_overlap": metrics.recall_score(y, alert),
    }
    assert {name: record.measurement(name).value for name in expected} == pytest.approx(expected)


def test_shared_ids_and_periods(run_plan, make_rows):
    def numbered(first, seed):
        ids = range(first, first + 500)
        at = [datetime(2026, 1, 1) + timedelta(hours=one) for one in ids]
        return make_rows(500, seed).with_columns(id=pl.Series(ids), at=pl.Series(at))

    reference = numbered(0, 1).with_columns(pl.col("id").cast(pl.String))
    record = run_plan(numbered(460, 0), reference_rows=reference, holdout={"id": "id", "time": "at"})
    assert record.measurement("shared_ids").value == record.measurement("period_overlap_rows").value == 40


@pytest.mark.parametrize("reordered", [False, True])
def test_the_reference_itself_is_measured_and_blocked(run_plan, make_rows, reordered):
    rows = make_rows()
    record = run_plan(rows, reference_rows=rows.reverse() if reordered else rows)
    assert (record.decision, unmet(record)) == ("no_go", {"built-in:holdout-is-reference"})
    assert record.measurement("roc_auc").value > 0.8


def test_a_bundles_own_training_file_is_measured_and_blocked(project):
    folder = project / "examples" / "credit-review"
    record = governance.validate(
        model=folder / "champion", holdout=folder / "development.parquet", policy="credit-review"
    )
    assert record.decision == "no_go" and "built-in:holdout-is-training-data" in unmet(record)
    assert record.measurement("rows").value == 21_000


def test_a_column_of_another_type_is_refused(run_plan, make_rows):
    with pytest.raises(InputError, match="'x3' holds text"):
        run_plan(make_rows(), reference_rows=make_rows(seed=1).with_columns(x3=pl.lit("a")))


def test_a_misspelt_feature_is_inconclusive(run_plan, make_rows):
    rule = {"id": "a", "metric": "feature_psi", "parameters": {"feature": "regio"}, "at_most": 9}
    (finding,) = run_plan(make_rows(), rule, reference_rows=make_rows(seed=1)).findings
    assert finding.status == "inconclusive" and "Did you mean 'region'" in finding.explanation


def test_min_events_counts_the_events_that_do_not_overlap(run_plan, make_rows):
    rows = make_rows()
    rule = {"id": "a", "metric": "recall_without_overlap", "at_least": 0.01, "min_events": 50}
    (finding,) = run_plan(rows, rule, reference_rows=rows[100:]).findings
    assert (finding.status, finding.checks[0].events) == ("inconclusive", rows[:100]["label"].sum())


@pytest.mark.parametrize("stored", [pl.Datetime("ns"), pl.Datetime("ms", "UTC"), pl.String])
def test_the_storage_of_a_date_hides_no_overlap(run_plan, make_rows, stored):
    rows = make_rows().with_columns(
        at=pl.int_range(4000).mul(10**9).cast(pl.Datetime("us")), tags=pl.lit(["a"])
    )
    copy = rows[:50].with_columns(pl.col("at").cast(stored))
    assert run_plan(rows, reference_rows=copy).measurement("overlap_rows").value == 50
    named = {"reference_rows": copy, "reference": {"features": ["at", "x1"]}}
    if stored == pl.String:
        with pytest.raises(InputError, match="type to datetime"):
            run_plan(rows, **named)
        named["holdout"] = {"columns": {"at": {"type": "datetime"}}}
    assert run_plan(rows, **named).measurement("overlap_rows").value == 50
    with pytest.raises(InputError, match="'tags' is not a number"):
        run_plan(rows, reference_rows=copy, reference={"features": ["tags"]})


def test_part_of_the_reference_is_blocked_unless_rows_match_by_chance(run_plan, make_rows):
    rows = make_rows()
    assert unmet(run_plan(rows[1:], reference_rows=rows)) == {"built-in:holdout-is-reference"}
    assert not unmet(run_plan(rows[1:], reference_rows=make_rows(seed=1), reference={"features": ["region"]}))


def test_overlap_share_goes_by_weight(run_plan, make_rows):
    rows = make_rows(400).with_columns(w=pl.when(pl.int_range(400) < 4).then(99).otherwise(1))
    record = run_plan(rows, reference_rows=rows[:4], holdout={"weight": "w"})
    assert record.measurement("overlap_share").value == 0.5

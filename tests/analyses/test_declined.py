import json
import pickle
import re
from itertools import product

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import average_precision_score, precision_score, recall_score, roc_auc_score

import governance
from governance.errors import InputError
from governance.metrics.confusion import recall, specificity
from governance.plan import HoldoutSpec
from governance.run.columns_to_read import role_needs
from governance.stats.declined import Declined
from governance.stats.rows import Rows
from governance.stats.tally import Tally
from governance.tables import DECLINED, Reader, open_table

KEYS = {"declined": "action = 'decline'", "propensity": "propensity"}
BOUNDED = {"declined": "action = 'decline'", "amount": "amount"}
BASELINE = {"name": "old", "score": "old", "threshold": 0.35}
COSTS = {"false_alert": 20, "recovery_rate": 0.8, "true_alert": 0}


@pytest.fixture(scope="module")
def logged(make_rows):
    """An older model declines its riskiest rows, but for a share. `truth` is what nobody has."""

    def make(let_through=0.25, rows=4000, seed=0):
        table, random = make_rows(rows, seed), np.random.default_rng(seed + 100)
        table = table.with_columns(old=1 / (1 + (2.8 - 1.8 * pl.col("x1")).exp()))
        chances = np.where(table["old"] >= 0.35, let_through, 1.0)
        declined = pl.Series(random.random(rows) >= chances)
        return table.with_columns(
            truth="label",
            label=pl.col("label") * ~declined,
            action=pl.when(declined).then(pl.lit("decline")).otherwise(pl.lit("approve")),
            propensity=chances,
        )

    return make


def limit(metric, **keys):
    return {"id": metric, "metric": metric, **keys}


def test_outcomes_are_weighted_and_alerts_are_not(run_plan, logged):
    rows = logged().with_columns(weight=1 + (pl.col("x3") > 0).cast(pl.Float64), card=pl.int_range(4000) // 3)
    holdout = KEYS | {"weight": "weight", "cluster": "card", "segments": ["region"]}
    record = run_plan(rows, holdout=holdout, baseline=BASELINE)
    for segment, every in ((None, rows), (("region", "east"), rows.filter(region="east"))):
        seen = every.filter(action="approve")
        labels, scores, weights = (
            seen["label"],
            seen["score"],
            (seen["weight"] / seen["propensity"]).to_numpy(),
        )
        expected = {
            "recall": recall_score(labels, scores >= 0.3, sample_weight=weights),
            "precision": precision_score(labels, scores >= 0.3, sample_weight=weights),
            "roc_auc": roc_auc_score(labels, scores, sample_weight=weights),
            "pr_auc": average_precision_score(labels, scores, sample_weight=weights),
            "observed_expected": labels.to_numpy() @ weights / (scores.to_numpy() @ weights),
            "alert_rate": np.average(every["score"] >= 0.3, weights=every["weight"]),
            "rows": every.height,
        }
        assert {name: record.measurement(name, segment=segment).value for name in expected} == pytest.approx(
            expected
        )
        if segment is None:
            gain = expected["roc_auc"] - roc_auc_score(labels, seen["old"], sample_weight=weights)
            assert record.measurement("roc_auc_gain").value == pytest.approx(gain)
    let_through = rows.filter(pl.col("propensity") < 1, action="approve")
    assert record.declined.rows == rows.filter(action="decline").height
    assert record.declined.event_rate.value == pytest.approx(
        np.average(let_through["label"], weights=let_through["weight"])
    )


@pytest.mark.parametrize("word", [None, "1", "unknown"])
def test_a_declined_rows_label_says_nothing(run_plan, logged, word):
    rows = logged()
    label = pl.when(action="decline").then(pl.lit(word, pl.String)).otherwise(pl.col("label").cast(pl.String))
    assert (
        run_plan(rows.with_columns(label=label), holdout=KEYS).measurements
        == run_plan(rows, holdout=KEYS).measurements
    )


def test_a_table_without_its_declined_rows_is_weighted_throughout(run_plan, logged):
    rows = logged().filter(action="approve")
    weighted = run_plan(rows.with_columns(weight=1 / pl.col("propensity")), holdout={"weight": "weight"})
    assert run_plan(rows, holdout={"propensity": "propensity"}).measurements == weighted.measurements


def test_a_reference_takes_the_holdouts_keys(run_plan, logged):
    rows, past = logged(), logged(0.5, seed=1)
    record = run_plan(rows, limit("gini_change", at_least=-1), holdout=KEYS, reference_rows=past)

    def gini(table):
        seen = table.filter(action="approve")
        return 2 * roc_auc_score(seen["label"], seen["score"], sample_weight=1 / seen["propensity"]) - 1

    shift = (rows["score"] >= 0.3).mean() / (past["score"] >= 0.3).mean()
    assert record.measurement("alert_rate_shift").value == pytest.approx(shift)
    assert record.measurement("gini_change").value == pytest.approx(gini(rows) - gini(past))
    assert record.measurement("estimated_recall").value == pytest.approx(
        record.measurement("recall").value, abs=0.06
    )


def test_a_reference_with_no_let_through_gives_no_estimates(run_plan, logged):
    record = run_plan(logged(), holdout=KEYS, reference_rows=logged(0, seed=1))
    assert "let none of its declined rows through" in record.measurement("estimated_recall").reason


def test_a_worker_gets_the_condition(logged):
    rows, spec = logged(), HoldoutSpec(label="label", **KEYS)
    reader = pickle.loads(pickle.dumps(Reader(open_table(rows, spec), role_needs(spec), spec)))
    assert reader.read_all()[0][DECLINED].equals(rows["action"] == "decline")


def test_bounds_are_the_extremes_of_every_possible_outcome(run_plan, logged):
    rows = logged(0, 1500)
    hidden = rows.filter(action="decline").sort("score")[[0, 1, 2, -2, -1]]
    rows = pl.concat([rows.filter(action="approve"), hidden]).drop("propensity")
    record = run_plan(rows, holdout=BOUNDED, baseline=BASELINE, costs=COSTS)
    alerts, before, amounts = (
        (rows["score"] >= 0.3).to_numpy(),
        (rows["old"] >= 0.35).to_numpy(),
        rows["amount"].to_numpy(),
    )
    assert 0 < alerts[-5:].sum() < 5

    def values(outcomes):
        labels = np.append(rows["label"][:-5], outcomes) > 0
        worth = np.where(labels, 0.8 * amounts, -20)
        return {
            "recall": alerts[labels].mean(),
            "precision": labels[alerts].mean(),
            "specificity": 1 - alerts[~labels].mean(),
            "f1": 2 * (alerts & labels).sum() / (alerts.sum() + labels.sum()),
            "false_negatives": (labels & ~alerts).sum(),
            "amount_recall": amounts[labels & alerts].sum() / amounts[labels].sum(),
            "missed_amount": amounts[labels & ~alerts].sum(),
            "net_utility": worth[alerts].sum(),
            "net_utility_gain": worth[alerts].sum() - worth[before].sum(),
            "events_lost": (labels & before & ~alerts).sum(),
            "roc_auc_gain": roc_auc_score(labels, rows["score"]) - roc_auc_score(labels, rows["old"]),
        }

    possible = pl.DataFrame([values(outcomes) for outcomes in product([0, 1], repeat=5)])
    for column in possible:
        measurement = record.measurement(column.name)
        least, most = measurement.bounds
        assert measurement.value is None and measurement.low <= least < most <= measurement.high
        if column.name == "roc_auc_gain":
            assert least < column.min() < column.max() < most
        else:
            assert (least, most) == pytest.approx((column.min(), column.max())), column.name
    assert record.measurement("recall_gain_at_budget").value is None
    assert record.hindsight is None


@pytest.mark.parametrize("evidence", ["estimate", "interval", "not_rejected"])
def test_bounds_pass_only_if_every_outcome_would(run_plan, logged, evidence):
    rows = logged(0).drop("propensity")
    least, most = run_plan(rows, holdout=BOUNDED).measurement("precision").bounds
    limits = {"pass": least / 2, "inconclusive": (least + most) / 2, "fail": 0.999}
    policy = [
        limit("precision", id=status, at_least=value, evidence=evidence) for status, value in limits.items()
    ]
    findings = run_plan(rows, *policy, limit("roc_auc", at_least=0.6), holdout=BOUNDED).findings
    assert [finding.status for finding in findings[:3]] == [*limits]


def test_a_segment_that_was_wholly_declined_does_not_block_ranking(run_plan, logged):
    rows = logged(0).drop("propensity")
    rows = rows.with_columns(region=pl.when(action="decline").then(pl.lit("west")).otherwise("region"))
    record = run_plan(
        rows, limit("roc_auc", at_least=0.6, segment="region"), holdout=BOUNDED | {"segments": ["region"]}
    )
    assert record.decision == "go"


@pytest.mark.parametrize(
    ("action", "value", "rule"),
    [
        ("approve", 1.5, "from 0 to 1"),
        ("decline", -0.1, "from 0 to 1"),
        ("approve", 0.0, "above 0 on a row that was not declined"),
        ("decline", 1.0, "below 1 on a declined row"),
        ("approve", None, "present"),
    ],
)
def test_an_impossible_propensity_is_refused_with_its_place(run_plan, logged, action, value, rule):
    rows = logged(rows=500)
    place = (rows["action"] == action).arg_true()[2]
    with pytest.raises(InputError, match=rf"'propensity' must be {rule}.*row {place + 1}\b"):
        run_plan(rows.with_columns(rows["propensity"].scatter(place, value)), holdout=KEYS)


def test_unlabelled_rows_are_not_weighted_as_if_let_through(run_plan, logged):
    rows = logged(rows=500).with_columns(label=pl.when(action="approve").then("label"))
    with pytest.raises(InputError, match=r"say which they are in holdout\.declined"):
        run_plan(rows, holdout={"propensity": "propensity", "unlabelled": "keep"})


def test_a_condition_on_a_missing_column_is_refused(run_plan, logged):
    with pytest.raises(InputError, match=r"no column 'verdict', which holdout\.declined names"):
        run_plan(logged(rows=500), holdout={"declined": "verdict = 'no'"})


def test_a_false_alert_may_be_as_heavy_as_a_caught_event():
    """Two rows of weight 100 are events. Poisson's upper end for none of their kind is 3.69 rows."""
    scores = np.repeat([0.9, 0.9, 0.9, 0.01], [2, 900, 20, 50_000])
    labels = np.repeat([True, True, False, False], [2, 900, 20, 50_000])
    weights = np.where(np.arange(len(scores)) < 2, 100.0, 1.0)
    tally = Tally.of(labels, Rows(scores, {None: scores > 0.5}, weights))
    assert (1 - specificity(tally.confusion, 0.95).low) * 50_020 > 360


def test_thinned_non_events_do_not_make_an_event_heavy():
    scores = np.repeat([0.9, 0.01, 0.9, 0.01], [60, 14, 30, 2000])
    labels = np.arange(len(scores)) < 74
    tally = Tally.of(labels, Rows(scores, {None: scores > 0.5}, np.where(labels, 1.0, 50)))
    assert recall(tally.confusion, 0.95).rounded() == (0.703, 0.811, 0.893)  # R's binom.test(60, 74)


def test_a_stray_propensity_does_not_set_the_unseen_weight():
    chances = np.append(np.full(500, 0.05), 1e-6)
    rows = Rows(np.zeros(501), {}, 1 / chances, propensities=chances)
    assert Declined.of(rows).whole.stands_for == pytest.approx(20)


def test_the_let_through_that_a_finding_names_settles_it(run_plan, logged):
    few = logged(0.03, 30_000)
    recall_now = run_plan(few, holdout=KEYS).measurement("recall")
    margin = (recall_now.value - recall_now.low) / 2
    finding = run_plan(few, limit("recall", at_least=recall_now.value - margin), holdout=KEYS).findings[0]
    assert finding.status == "inconclusive" and "counts for 33" in finding.explanation
    share = float(re.search(r"let-through of about ([\d.]+)%", finding.explanation)[1]) / 100
    then = run_plan(logged(share, 30_000), holdout=KEYS).measurement("recall")
    assert then.value - then.low == pytest.approx(margin, rel=0.3)


def test_the_report_says_whom_the_figures_are_about(make_plan, logged, tmp_path):
    plan = make_plan(logged(0), limit("precision", at_least=0.01), holdout=KEYS | BOUNDED, costs=COSTS)
    record = governance.validate(plan, out=tmp_path / "out", formats=["html"])
    page = " ".join((tmp_path / "out" / "report.html").read_text().split())
    least, most = record.measurement("precision").bounds
    assert "about the approved rows only" in page[: page.index('id="findings"')]
    assert f"{least:.1%} to {most:.1%}" in page and 'id="declined"' in page


def test_init_finds_the_keys_and_keeps_the_amount(command, logged, tmp_path):
    rows = logged().select(
        "score", "amount", "action", "propensity", label=pl.when(action="approve").then("label")
    )
    rows.write_csv(tmp_path / "log.csv")
    command("init", "log.csv", "--out", "draft")
    text = (tmp_path / "draft" / "plan.yaml").read_text()
    assert re.search(r"^  declined: .?action = '+decline'", text, re.MULTILINE)
    assert (
        "\n  propensity: propensity" in text and "\n  amount: amount" in text and "does not pass" not in text
    )
    policy = {"requirements": [limit("roc_auc", at_least=0.6)]}
    assert governance.validate(tmp_path / "draft" / "plan.yaml", policy=policy).declined.let_through_rows


def test_the_table_schema_excuses_only_the_declined_from_a_label(logged, tmp_path):
    from pandera.errors import SchemaError

    (tmp_path / "plan.yaml").write_text(
        json.dumps({"model": {"score": "score"}, "holdout": {"label": "label", **KEYS}})
    )
    schema, rows = governance.table_schema(tmp_path / "plan.yaml"), logged(rows=500)
    schema.validate(rows.with_columns(label=pl.when(action="approve").then("label")))
    with pytest.raises(SchemaError):
        schema.validate(rows.with_columns(label=pl.when(action="decline").then("label")))

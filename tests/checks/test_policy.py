"""Checks of the policy, and of the amount of evidence."""

import json

import polars as pl

from tests.checks.cases import fires, stays_quiet

RANKS = {"id": "ranks", "metric": "roc_auc", "at_least": 0.7}


def observed_expected(rows, gap, evidence):
    ratio = rows["label"].sum() / rows["score"].sum()
    return {"id": "level", "metric": "observed_expected", "at_most": ratio + gap, "evidence": evidence}


@stays_quiet(
    *("limit_backwards", "limit_vacuous", "fragile", "not_rejected", "waiver_unused"),
    *("one_class", "few_events", "large_amounts"),
)
def test_ample_evidence_and_a_cap_beside_a_floor(run_plan, make_rows):
    cap = {"id": "too-good", "metric": "roc_auc", "at_most": 0.99}
    alive = {"id": "alive", "metric": "alert_rate", "at_least": 0.01}
    return run_plan(make_rows(), RANKS, cap, alive, holdout={"amount": "amount"})


@fires("limit_backwards")
def test_at_least_typed_for_at_most(run_plan, make_rows):
    return run_plan(make_rows(), RANKS, {"id": "brier", "metric": "brier", "at_least": 0.01})


@fires("limit_vacuous")
def test_an_only_limit_that_nothing_could_break(run_plan, make_rows):
    return run_plan(make_rows(), RANKS | {"at_least": 0})


@fires("fragile")
def test_an_estimate_that_only_just_passes(run_plan, make_rows):
    return run_plan(make_rows(), observed_expected(make_rows(), 0.01, "estimate"))


@fires("not_rejected")
def test_an_estimate_that_only_just_misses(run_plan, make_rows):
    return run_plan(make_rows(), RANKS, observed_expected(make_rows(), -0.01, "not_rejected"))


@fires("waiver_unused")
def test_an_expired_waiver(run_plan, make_rows, tmp_path):
    waiver = {"requirement": "ranks", "model_version": "1", "reason": "Known.", "approver": "Risk"}
    waivers = {"waivers": [waiver | {"expires": "2020-01-01", "worst_value": 0.5}]}
    (tmp_path / "waivers.yaml").write_text(json.dumps(waivers))
    return run_plan(make_rows(), RANKS | {"at_least": 0.99}, waivers="waivers.yaml")


@fires("one_class", says="no events")
def test_no_events(run_plan, make_rows):
    return run_plan(make_rows().filter(label=0))


@fires("few_events")
def test_few_events(run_plan, make_rows):
    return run_plan(make_rows(500))


@fires("large_amounts")
def test_one_huge_amount(run_plan, make_rows):
    huge = pl.int_range(pl.len()) == pl.col("label").arg_max()
    return run_plan(make_rows().with_columns(pl.col("amount") + 1e6 * huge), holdout={"amount": "amount"})


@fires("limit_backwards")
def test_a_floor_on_alerts_as_the_only_limit(run_plan, make_rows):
    return run_plan(make_rows(), {"id": "alerts", "metric": "alert_rate", "at_least": 0.02})

"""Late labels, as_of and the window, against the simulator's truth and sums worked out here."""

import json
from dataclasses import replace
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import governance
from benchmarks.payments import Attack, System
from governance.commands.power import power
from governance.stats.delay import DelayCurve

SYSTEM = System(days=154, per_day=300, fraud_rate=0.05, decline_rate=0)
TODAY, THRESHOLD = SYSTEM.last_day, SYSTEM.threshold(alert_rate=0.03)
KEYS = {"time": "paid_at", "period": "week", "arrived": "arrived_at", "maturity_days": 90}
LAST_WEEKS = KEYS | {"as_of": str(TODAY), "window_days": 56}
LEVEL = {"id": "level", "metric": "observed_expected", "at_least": 0.7, "at_most": 1.4}


def draw(**changes):
    return replace(SYSTEM, **changes).draw(np.random.default_rng(3))


@pytest.fixture(scope="module")
def payments():
    return draw()


def judged(rows, keys=LAST_WEEKS, requirement=LEVEL, **arguments):
    plan = {"model": {"score": "live", "threshold": THRESHOLD}, "holdout": {"label": "label"} | keys}
    wanted = (
        "live",
        "label",
        "paid_at",
        "arrived_at",
        "amount",
        *(["action", "propensity"] * ("declined" in keys)),
    )
    return governance.validate(
        plan, holdout=rows.select(wanted), policy={"requirements": [requirement]}, **arguments
    )


def values(record):
    return [(m.metric, m.segment, m.value, m.low, m.high) for m in record.measurements]


def test_the_curve_gives_the_reserve_of_a_chain_ladder():
    """Cumulative counts of 10, 20, 25; 20, 34; and 15. The factors are 54 / 30 and 25 / 20."""
    ages, delays = np.array([2, 2, 2, 1, 1, 0]), np.array([0, 1, 2, 0, 1, 0])
    counts = np.array([10.0, 10, 5, 20, 14, 15])
    shares = DelayCurve.of(ages, delays, 2, counts).shares
    assert (counts * (1 / shares[ages] - 1)).sum() == pytest.approx(34 * 0.25 + 15 * (1.8 * 1.25 - 1))


def test_the_curves_variance_matches_its_spread():
    random, weights, logs, variances = np.random.default_rng(0), np.r_[np.ones(10), np.zeros(11)], [], []
    for _ in range(500):
        ages, delays = random.integers(40, size=800), random.integers(21, size=800)
        share, variance = DelayCurve.of(ages[delays <= ages], delays[delays <= ages], 20).due(weights)
        logs.append(np.log(share))
        variances.append(variance)
    assert np.mean(logs) == pytest.approx(np.log(5.5 / 21), abs=0.02)
    assert np.mean(variances) == pytest.approx(np.var(logs), rel=0.2)


def test_observed_expected_divides_by_what_is_due(payments):
    rows = payments.labelled(TODAY).with_columns(
        age=(TODAY - pl.col("paid_at")).dt.total_days(),
        delay=(pl.col("arrived_at") - pl.col("paid_at")).dt.total_days(),
    )
    events, due = rows.filter(label=1), {90: 1.0}
    for age in range(90, 0, -1):
        old = events.filter(pl.col("age") >= age)["delay"]
        due[age - 1] = due[age] * (old < age).sum() / max((old <= age).sum(), 1)
    window = rows.filter(pl.col("age") < 56).with_columns(due=pl.col("age").replace_strict(due))
    alerts, record = window.filter(pl.col("live") >= THRESHOLD), judged(rows)
    expected = (window["live"] * window["due"]).sum()
    assert record.measurement("observed_expected").value == pytest.approx(window["label"].sum() / expected)
    assert record.measurement("precision").value == pytest.approx(alerts["label"].sum() / alerts["due"].sum())
    assert record.late_labels.share_due == pytest.approx(window["due"].mean())
    assert record.holdout.rows_read == window.height and record.decision == "go"
    assert record.findings[0].checks[0].events == window["label"].sum()


@pytest.mark.parametrize("attack", [None, Attack(98, seen=True)])
def test_the_last_weeks_hold_what_the_labels_later_give(attack):
    payments = draw(attack=attack, per_day=600)
    record = judged(payments.labelled(TODAY), LAST_WEEKS | {"amount": "amount"})
    window = payments.truth.filter(pl.col("paid_at") > TODAY - timedelta(56))
    fraud, alert = window["fraud"] == 1, window["live"] >= THRESHOLD
    truths = {
        "observed_expected": fraud.sum() / window["live"].sum(),
        "precision": fraud.filter(alert).mean(),
        "recall": alert.filter(fraud).mean(),
        "amount_recall": window["amount"].filter(alert & fraud).sum() / window["amount"].filter(fraud).sum(),
        "specificity": 1 - alert.filter(~fraud).mean(),
        "roc_auc": roc_auc_score(fraud, window["live"]),
    }
    for metric, truth in truths.items():
        assert record.measurement(metric).low < truth < record.measurement(metric).high, metric
    assert record.decision == ("no_go" if attack else "go")
    assert "downsampling" not in [caveat.topic for caveat in record.caveats]
    assert "too recent" in record.measurement("pr_auc").reason


def test_declines_and_late_labels_together():
    payments = draw(decline_rate=0.03, let_through=0.2, per_day=600)
    declined = {"declined": "action = 'decline'", "propensity": "propensity"}
    record = judged(payments.labelled(TODAY), LAST_WEEKS | declined)
    ratio, recall = record.measurement("observed_expected"), record.measurement("recall")
    assert 0.7 < ratio.low < 1 < ratio.high < 1.4
    assert recall.low < SYSTEM.recall("live", THRESHOLD) < recall.high


def test_with_no_let_through_recall_has_only_bounds():
    rows = draw(decline_rate=0.03, let_through=0).labelled(TODAY)
    record = judged(rows, LAST_WEEKS | {"declined": "action = 'decline'"})
    recall, ratio = record.measurement("recall"), record.measurement("observed_expected")
    assert recall.value is None and recall.low < SYSTEM.recall("live", THRESHOLD) < recall.high
    assert ratio.low < 1 < ratio.high


def test_a_past_run_is_repeated_on_a_later_export(payments):
    then = TODAY - timedelta(21)
    past, again = (judged(payments.labelled(day), as_of=then) for day in (then, None))
    assert values(past) == values(again) and again.as_of == then
    assert again.holdout.window.later_rows == payments.truth.filter(pl.col("paid_at") > then).height
    assert again.late_labels.ignored_events > 0 == past.late_labels.ignored_events


def test_a_period_is_judged_once_a_quarter_of_its_events_is_due(payments):
    record = judged(payments.labelled(TODAY), requirement=LEVEL | {"segment": "paid_at"})
    due = [period.period for period in record.late_labels.periods if period.share_due >= 0.25]
    assert sorted(check.measurement.segment.value for check in record.findings[0].checks) == due
    assert 3 <= len(due) < len(record.late_labels.periods) == 8


@pytest.mark.parametrize(
    "keys", [KEYS, KEYS | {"maturity_days": 21}, {"time": "paid_at", "arrived": "arrived_at"}]
)
def test_a_short_table_gives_no_value_and_says_why(keys):
    system = replace(SYSTEM, days=60)
    record = judged(draw(days=60).labelled(system.last_day), keys)
    ratio = record.measurement("observed_expected")
    assert ratio.value is None and "too short" in ratio.reason and record.decision == "no_go"


@pytest.mark.parametrize("stated", [{}, {"maturity_days": 21}])
def test_the_labels_show_when_rows_are_mature(payments, stated):
    record = judged(payments.labelled(TODAY), {"time": "paid_at", "arrived": "arrived_at"} | stated)
    assert 65 < record.late_labels.maturity_days <= 90 and record.holdout.window.as_of == TODAY
    assert record.measurement("observed_expected").value == pytest.approx(1, abs=0.07)
    assert record.measurement("calibration_intercept").value == pytest.approx(0, abs=0.15)


def test_one_mistyped_arrival_does_not_age_the_rows(payments):
    rows = payments.labelled(TODAY)
    first = (pl.col("label").cum_sum() == 1) & (pl.col("label") == 1)
    rows = rows.with_columns(arrived_at=pl.when(first).then(date(2062, 1, 1)).otherwise("arrived_at"))
    assert judged(rows, KEYS).holdout.window.as_of == TODAY


def test_rows_that_never_get_a_label_leave_the_young_ones_unused(payments):
    rows = payments.labelled(TODAY).with_columns(label=pl.when(pl.col("payment") % 2 == 0).then("label"))
    record = judged(rows, KEYS | {"unlabelled": "keep"})
    assert "no label" in record.late_labels.reason
    assert record.measurement("observed_expected").value == pytest.approx(1, abs=0.15)


def test_power_draws_from_the_mature_rows(payments):
    rows = payments.labelled(TODAY).select("live", "label", "paid_at", "arrived_at").gather_every(5)
    policy = {"requirements": [{"id": "recall", "metric": "recall", "at_least": 0.3}]}
    dated, undated = (
        power(
            {"model": {"score": "live", "threshold": THRESHOLD}, "holdout": keys}, holdout=rows, policy=policy
        )
        for keys in (KEYS | {"label": "label"}, {"label": "label", "time": "paid_at", "maturity_days": 90})
    )
    assert dated == undated


def test_a_window_needs_no_arrival_dates(payments):
    rows = payments.truth.with_columns(label="fraud")
    inside = rows.filter(pl.col("paid_at").is_between(date(2025, 3, 2), date(2025, 3, 15)))
    windowed = judged(rows, {"time": "paid_at", "window_days": 14}, as_of="15 Mar 2025")
    assert values(windowed) == values(judged(inside, {"time": "paid_at"}))
    assert judged(rows, {"time": "paid_at", "window_days": 7}).holdout.first_time.date() == TODAY - timedelta(
        6
    )


def test_a_short_window_keeps_the_date_format_of_the_whole_file(tmp_path, payments):
    rows = payments.truth.select("live", label="fraud", day=pl.col("paid_at").dt.strftime("%d/%m/%Y"))
    rows.write_csv(tmp_path / "rows.csv")
    holdout = {"path": tmp_path / "rows.csv", "label": "label", "time": "day", "window_days": 7}
    plan, policy = {"model": {"score": "live"}, "holdout": holdout}, {"requirements": [LEVEL]}
    record = governance.validate(plan, policy=policy, as_of=date(2025, 3, 9))
    assert record.holdout.first_time == datetime(2025, 3, 3)


@pytest.fixture
def joined(tmp_path, payments):
    def write(chargebacks):
        payments.log().select("payment", "paid_at", "live").write_parquet(tmp_path / "log.parquet")
        chargebacks.write_csv(tmp_path / "chargebacks.csv")
        labels = {"path": "chargebacks.csv", "absent": 0, "arrived": "arrived_at"}
        keys = {key: value for key, value in LAST_WEEKS.items() if key != "arrived"}
        holdout = {"path": "log.parquet", "id": "payment", "labels": labels} | keys
        (tmp_path / "policy.yaml").write_text(json.dumps({"requirements": [LEVEL]}))
        plan = {
            "model": {"score": "live", "threshold": THRESHOLD},
            "holdout": holdout,
            "policy": "policy.yaml",
        }
        (tmp_path / "plan.yaml").write_text(json.dumps(plan))
        return tmp_path / "plan.yaml"

    return write


def test_a_table_of_labels_gives_the_same_and_its_first_date_counts(joined, payments):
    first = payments.chargebacks()
    twice = pl.concat([first.with_columns(pl.col("arrived_at") + timedelta(9)), first.reverse()])
    assert values(governance.validate(joined(twice))) == values(judged(payments.labelled(TODAY)))


def test_the_flag_replaces_the_plans_day_and_a_replay_repeats_it(joined, payments, command):
    plan = joined(payments.chargebacks())
    assert (
        command("validate", plan, "--as-of", "2025-05-25", "--out", "run", "--format", "json,html").code == 0
    )
    assert governance.Record.load("run").holdout.latest_time == datetime(2025, 5, 25)
    assert "Labels that arrive late" in (plan.parent / "run/report.html").read_text()
    assert command("verify", "run", "--replay", plan).code == 0


@pytest.mark.parametrize(
    ("day", "says"),
    [(date(2024, 1, 1), "arrived before the row's own date"), (None, "missing or unreadable")],
)
def test_a_bad_arrival_is_refused_with_its_place(joined, payments, day, says):
    def spoiled(rows, at):
        return rows.with_columns(
            arrived_at=pl.when(pl.int_range(pl.len()) == at).then(day).otherwise("arrived_at")
        )

    with pytest.raises(governance.InputError, match=rf"chargebacks.csv: .*{says}.*\(line 7\)"):
        governance.validate(joined(spoiled(payments.chargebacks(), 5)))
    rows = payments.labelled(TODAY)
    last = rows["label"].cast(pl.Boolean).arg_true()[-1]
    with pytest.raises(governance.InputError, match=rf"{says}.*\(row {last + 1}\)"):
        judged(spoiled(rows, last))


@pytest.mark.parametrize(
    ("as_of", "keys", "says"),
    [
        ("03/04/2025", KEYS, "not clearly one day"),
        ("2999-01-01", KEYS, "in the future"),
        ("2020-01-01", KEYS, "has no row dated by 2020-01-01"),
        ("2025-03-01", {}, "holdout.time"),
        (None, {"window_days": 7}, "needs 'time'"),
    ],
)
def test_a_bad_day_is_refused(payments, as_of, keys, says):
    with pytest.raises(governance.InputError, match=says):
        judged(payments.labelled(TODAY), keys, as_of=as_of)


def test_the_example_shows_its_attack_its_dead_feed_and_its_worse_candidate(project):
    record = governance.validate(project / "examples/monitoring/plan.yaml")
    assert record.measurement("observed_expected").low > 1 and record.decision == "no_go"
    assert {"BR × 2026-W13", "BR × 2026-W14", "2026-W14"} <= {
        moved.segment.value for moved in record.reference.moved
    }
    candidate = governance.validate(project / "examples/monitoring/candidate.yaml")
    assert [(finding.id, finding.status) for finding in candidate.findings] == [("catches-more", "fail")]

import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from ruamel.yaml import YAML
from scipy.stats import beta, binom

import governance
from governance import InputError
from governance.threshold_search import choosing
from governance.threshold_search.testing import passing_runs

POINTS = {"base_points": 600, "base_odds": 50, "points_to_double": 20}
MONEY = {"holdout": {"amount": "amount"}, "costs": {"false_alert": 20}}
BY_REGION = {"by": "region", "values": {"north": 0.5, "south": 0.5}, "default": 0.5}


def rule(metric, threshold=None, **keys):
    return (
        {"id": f"{metric}-{threshold}" if threshold else metric, "metric": metric}
        | keys
        | ({"parameters": {"threshold": threshold}} if threshold else {})
    )


@pytest.fixture
def rows(make_rows):
    random = np.random.default_rng(1)
    days = [date(2026, 1, 1) + timedelta(int(day)) for day in random.integers(20, size=4000)]
    return make_rows().with_columns(day=pl.Series(days), group=random.integers(900, size=4000))


@pytest.fixture
def choose(make_plan, rows):
    return lambda *rules, rows=rows, **sections: governance.thresholds(make_plan(rows, *rules, **sections))


def scores(rows, label):
    return np.sort(rows.filter(label=label)["score"].to_numpy())


def test_a_floor_on_recall_alone_gives_the_order_statistic(choose, rows):
    events = scores(rows, 1)
    k = max(k for k in range(1, len(events)) if binom.cdf(k - 1, len(events), 0.3) <= 0.025)
    choice = choose(rule("recall", at_least=0.7))
    assert events[k - 2] < choice.threshold <= events[k - 1]
    assert choice.ranges[0].low is None and "fewest alerts" in choice.notes[0]


def test_without_costs_it_takes_the_most_recall_that_is_proven(choose, rows):
    others = scores(rows, 0)
    most = max(n for n in range(1, 400) if beta.ppf(0.975, n + 1, len(others) - n) <= 0.05)
    choice = choose(rule("false_alert_rate", at_most=0.05), rule("recall", at_least=0.3))
    assert most - 2 <= (others >= choice.threshold).sum() <= most
    assert choice.objective == "recall" and [finding.status for finding in choice.findings] == ["pass"] * 2


def test_with_costs_it_takes_the_best_net_utility_in_the_range(choose, rows):
    choice = choose(rule("precision", at_least=0.3), rule("recall", at_least=0.4), **MONEY)

    def utility(cut):
        alerts = rows.filter(pl.col("score") >= cut)
        return alerts.filter(label=1)["amount"].sum() - 20 * alerts.filter(label=0).height

    span = choice.ranges[0]
    best = max(utility(cut) for cut in scores(rows, 1) if span.low <= cut <= span.high)
    assert span.low < choice.threshold < span.high and utility(choice.threshold) >= best - 40


def test_the_ends_of_the_range_pass_and_beyond_them_does_not(choose, run_plan, rows):
    rules = rule("precision", at_least=0.4), rule("recall", at_least=0.4)
    span = choose(*rules).ranges[0]
    for cut, passes in (
        (span.low - 0.005, False),
        (span.low, True),
        (span.high, True),
        (span.high + 0.005, False),
    ):
        assert bool(run_plan(rows, *rules, model={"threshold": cut})) == passes


def test_a_lucky_stretch_away_from_the_start_is_not_taken():
    allowed = passing_runs(
        lambda at: 10 <= at <= 23 or 50 <= at <= 60, lambda at: False, range(0, 100, 5), 15, 100
    )
    assert np.flatnonzero(allowed).tolist() == list(range(10, 24))


def test_points_get_a_whole_cut_off(choose, rows):
    rows = rows.with_columns(score=(600 + 20 * ((1 - pl.col("score")) / pl.col("score") / 50).log(2)).round())
    choice = choose(rule("alert_rate", at_most=0.2), rows=rows, model={"scale": POINTS, "threshold": None})
    bounds = [
        beta.ppf(0.975, n + 1, 4000 - n)
        for more in (0, 1)
        for n in [(rows["score"] < choice.threshold + more).sum()]
    ]
    assert choice.threshold.is_integer() and bounds[0] <= 0.2 < bounds[1]
    assert choice.ranges[0].low is None and choice.ranges[0].high == choice.threshold


def test_a_limit_on_each_segment_in_each_period_is_searched(choose, rows):
    each = rule("alert_rate", at_most=0.3, each=["segment", "period"])
    choice = choose(each, holdout={"segments": ["region"], "time": "day", "period": "week"})
    checks = choice.findings[0].checks
    assert len(checks) == 12 and 0.29 < max(check.measurement.high for check in checks) <= 0.3


@pytest.mark.parametrize("scope", [{"segment": "region"}, {"each": "segment"}])
def test_each_market_gets_its_own_threshold_at_a_shared_confidence(choose, rows, scope):
    each = rule("false_alert_rate", at_most=0.05, **scope)
    choice = choose(each, model={"threshold": BY_REGION}, holdout={"segments": ["region"]})
    for region, cut in (choice.threshold.values | {"east": choice.threshold.default}).items():
        others = scores(rows.filter(region=region), 0)
        most = max(n for n in range(1, 200) if beta.ppf(1 - 0.025 / 3, n + 1, len(others) - n) <= 0.05)
        assert most - 1 <= (others >= cut).sum() <= most


def test_under_one_budget_a_market_whose_risk_is_understated_gets_a_lower_threshold(choose, make_rows):
    rows, odds = make_rows(12_000), pl.col("score") / (1 - pl.col("score")) / 8
    rows = rows.with_columns(score=pl.when(region="north").then(odds / (1 + odds)).otherwise("score"))
    budget = rule("alert_rate", at_most=0.1)
    apart, common = (choose(budget, rows=rows, model={"threshold": cut}) for cut in (BY_REGION, 0.5))
    assert apart.threshold.values["north"] < apart.threshold.values["south"] / 3
    recalls = [
        next(point.recall for point in choice.trade_off if point.is_chosen) for choice in (apart, common)
    ]
    assert recalls[0] > recalls[1] + 0.01


@pytest.mark.parametrize("model", [{"threshold": 0.9, "thresholds": {"review": 0.8}}, {"threshold": None}])
def test_the_decline_band_makes_room_in_the_review_queue(choose, rows, model):
    costs = {"false_alert": 60, "bands": {"review": {"false_alert": 3}}}
    rules = (
        rule("recall", "review", at_least=0.7),
        rule("alerts_per_day", "review", at_most=45),
        rule("precision", at_least=0.5),
    )
    choice = choose(*rules, model=model, costs=costs, holdout={"time": "day", "amount": "amount"})
    review, decline = choice.thresholds["review"], choice.threshold
    queue = rows.filter(pl.col("score").is_between(review, decline, "left")).group_by("day").len()["len"]
    everything = rows.filter(pl.col("score") >= review).group_by("day").len()["len"]
    assert review < decline and queue.max() <= 45 < everything.max()
    assert all(finding.status == "pass" for finding in choice.findings)


@pytest.mark.parametrize("kind", ["weights", "let through", "never let through"])
def test_the_search_sees_what_a_whole_run_does(choose, rows, monkeypatch, kind):
    risky, lucky = pl.col("score") > 0.75, pl.Series(np.random.default_rng(0).random(4000) < 0.5)
    rows = rows.with_columns(
        old=1 / (1 + (3 - 2 * pl.col("x1")).exp()),
        w=1.0 + (pl.col("x3") > 0),
        stopped=risky & ~lucky,
        chance=pl.when(risky).then(0.5).otherwise(1.0),
    )
    keys = {"weights": {"weight": "w"}, "let through": {"declined": "stopped", "propensity": "chance"}}
    holdout = {"cluster": "group", "amount": "amount", "time": "day"} | keys.get(
        kind, {"declined": "stopped", "propensity": "null"}
    )
    rules = [
        rule("recall", at_least=0.3, segment="region"),
        rule("precision", at_least=0.25),
        rule("alert_rate", at_most=0.4),
        rule("alerts_per_day", at_most=200),
        rule("net_utility", at_least=0),
        rule("net_utility_gain", at_least=-1e6),
        rule("false_alerts_added", at_most=1000, segment="region"),
        rule("alert_rate_ratio", at_most=3),
    ]
    searches, original = [], choosing.choose
    monkeypatch.setattr(choosing, "choose", lambda *args: searches.append(original(*args)) or searches[0])
    choice = choose(
        *rules,
        rows=rows,
        holdout=holdout,
        costs={"false_alert": 20},
        baseline={"score": "old", "threshold": 0.3},
        fairness={"attribute": "region", "reference_group": "east"},
    )
    chosen, real = searches[0], {finding.id: finding for finding in choice.findings}
    assert chosen.setting, choice.reasons
    for limit in chosen.limits:
        seen, true = (
            [(check.measurement.low, check.measurement.high) for check in finding.checks]
            for finding in (chosen.search.judge.finding(limit, chosen.setting), real[limit.requirement.id])
        )
        assert np.array(seen) == pytest.approx(np.array(true)), limit.requirement.id


def test_a_conflict_names_only_the_limits_in_it(command, make_plan, rows, tmp_path):
    rules = rule("recall", at_least=0.9), rule("alert_rate", at_most=0.9), rule("precision", at_least=0.6)
    result = command("thresholds", make_plan(rows, *rules), "--out", "choice.json")
    stored = json.loads((tmp_path / "choice.json").read_text())
    assert result.code == 1 and "These limits conflict: recall, precision." in result.out
    assert (stored["threshold"], stored["conflicts"]) == (None, ["recall", "precision"])


def test_a_limit_that_passes_nowhere_says_how_near_it_comes(choose):
    choice = choose(rule("precision", at_least=0.999), rule("recall", at_least=0.1))
    assert not choice and choice.conflicts == ["precision"] and "At best: Of 54 alerts" in choice.reasons[0]


def test_an_advisory_requirement_gives_way_only_if_it_must(choose):
    targets = [rule("recall", at_least=least, severity="advisory", id=str(least)) for least in (0.99, 0.5)]
    choice = choose(rule("precision", at_least=0.4), *targets, **MONEY | {"costs": {"false_alert": 1000}})
    assert choice and [finding.status for finding in choice.findings] == ["pass", "fail", "pass"]
    assert any("'0.99' cannot be met" in note for note in choice.notes)


def test_rows_that_cannot_be_believed_give_no_threshold(choose, make_rows):
    choice = choose(
        rule("recall", at_least=0.7), rule("precision", at_least=0.2), rows=pl.concat([make_rows(300)] * 20)
    )
    assert not choice and choice.threshold is None and "built-in:repeated_rows" in choice.conflicts


def test_the_printed_lines_make_a_plan_that_knows_its_rows(command, make_plan, rows, make_rows):
    rules = rule("recall", at_least=0.5), rule("precision", at_least=0.3)
    result = command("thresholds", make_plan(rows, *rules), "--out", "choice.json")
    model = YAML(typ="safe").load(result.out[result.out.index("model:") : result.out.index("Wrote")])["model"]
    assert result.code == 0 and "The release needs other rows" in result.out
    for other, is_same in ((rows, True), (rows.reverse().drop("x3"), True), (make_rows(seed=5), False)):
        assert governance.validate(make_plan(other, *rules, model=model)).chosen_on_holdout is is_same


@pytest.mark.parametrize(
    ("rules", "says"),
    [
        ([rule("roc_auc", at_least=0.7)], "no requirement that depends on a threshold"),
        ([rule("alerts_per_day", at_most=5)], "no holdout.time"),
        ([rule("recall", name, at_least=0.5) for name in "abcde"], "at most 4 can be chosen together"),
    ],
)
def test_refusals(choose, rules, says):
    with pytest.raises(InputError, match=says):
        choose(*rules)


@pytest.mark.parametrize(("label", "says"), [(0, "events"), (1, "non-events")])
def test_it_needs_both_classes(choose, rows, label, says):
    with pytest.raises(InputError, match=says):
        choose(rule("recall", at_least=0.5), rows=rows.filter(label=label))

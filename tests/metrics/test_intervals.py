import numpy as np
import pytest
from scipy.stats import binom, binomtest, chi2, gamma
from sklearn.metrics import average_precision_score

from governance.analyses import REGISTRY
from governance.analyses.latency.metrics import Timing
from governance.metrics import Subject
from governance.stats.paired import Pair
from governance.stats.rows import Rows

NO_INTERVAL = {
    "rows",
    "events",
    "spiegelhalter_z",
    "spiegelhalter_p",
    "kuiper",
    "kuiper_p",
    "jeffreys_p",
    "binomial_p",
    "label_agreement",
}


@pytest.mark.parametrize("confidence", [0.8, 0.95, 0.99])
@pytest.mark.parametrize(("caught", "events"), [(60, 74), (0, 5), (5, 5), (1, 1)])
def test_rates_are_exact_binomial(measured, caught, events, confidence):
    scores = [0.9] * caught + [0.1] * (events - caught) + [0.1] * 9
    found = measured([1] * events + [0] * 9, scores, confidence=confidence)("recall")
    assert (found.low, found.high) == pytest.approx(
        binomtest(caught, events).proportion_ci(confidence), abs=1e-9
    )


def test_every_statistical_metric_has_an_interval(measured, make_rows):
    rows = make_rows()
    get = measured(rows["label"], rows["score"], amounts=rows["amount"])
    assert {name for name in get.names if get(name).low is None} == NO_INTERVAL


def test_equal_amounts_give_the_poisson_interval_with_room_for_a_larger_one(measured):
    found = measured([1] * 12 + [0] * 50, [0.9] * 12 + [0.1] * 50, amounts=[10] * 62)("caught_amount")
    extra = 10 * 40 ** (1 / 12)
    mean, variance = 120 + extra, 1200 + extra**2
    assert found.low == pytest.approx(5 * chi2.ppf(0.025, 24))
    assert found.high == pytest.approx(gamma.ppf(0.975, mean**2 / variance, scale=variance / mean))


def test_a_few_large_amounts_widen_net_utility(measured):
    labels, scores = [1] * 50 + [0] * 500, [0.9] * 50 + [0.1] * 500
    even = measured(labels, scores, amounts=[100] * 550)("net_utility")
    skewed = measured(labels, scores, amounts=[2476] * 2 + [1] * 548)("net_utility")
    assert even.value == skewed.value == 5000
    assert even.low > 3500 and skewed.low < 1000


EDGE_CASES = {
    "no false alert": ([1] * 9 + [0] * 200, [0.9] * 6 + [0.05] * 3 + [0.01, 0.2] * 100),
    "one event": ([1] + [0] * 200, [0.6, *np.linspace(0.01, 0.7, 200)]),
    "equal scores": ([1] * 9 + [0] * 200, [0.04] * 209),
    "all zero": ([1] * 9 + [0] * 200, [0] * 209),
    "all one": ([1] * 9 + [0] * 200, [1] * 209),
    "zeros and ones": ([1] * 9 + [0] * 200, [1] * 7 + [0] * 200 + [1] * 2),
    "perfect zeros and ones": ([1] * 9 + [0] * 200, [1] * 9 + [0] * 200),
    "perfect separation": ([1] * 9 + [0] * 200, [*np.linspace(0.6, 0.9, 9), *np.linspace(0, 0.4, 200)]),
    "perfectly wrong": ([0] * 9 + [1] * 200, [*np.linspace(0.6, 0.9, 9), *np.linspace(0, 0.4, 200)]),
    "no events": ([0] * 20, np.linspace(0, 1, 20)),
    "only events": ([1] * 20, np.linspace(0, 1, 20)),
}


@pytest.mark.parametrize("case", EDGE_CASES)
def test_edge_cases_never_claim_certainty(measured, case):
    labels, scores = EDGE_CASES[case]
    get = measured(labels, scores, amounts=np.arange(len(labels)) + 1)
    for name in get.names:
        found = get(name)
        assert found.reason if found.low is None else found.high - found.low > 1e-3, name


@pytest.mark.parametrize("metric", ["pr_auc", "roc_auc", "ks", "recall", "precision"])
def test_nine_perfectly_separated_events_prove_little(measured, metric):
    found = measured(*EDGE_CASES["perfect separation"])(metric)
    assert (found.value, found.high) == (1, 1)
    assert 0.4 < found.low < 0.9


@pytest.mark.parametrize("case", ["no events", "only events"])
def test_one_class_gives_no_ranking(measured, case):
    get = measured(*EDGE_CASES[case])
    assert [get(name).value for name in ("pr_auc", "roc_auc", "ks", "calibration_slope")] == [None] * 4


@pytest.mark.parametrize("factor", [10, 0.001])
def test_scaling_all_weights_narrows_nothing(measured, make_rows, factor):
    rows = make_rows()
    weights = np.where(rows["label"] == 1, 1, np.where(rows["score"] > 0.1, 2.0, 7.0))
    plain, scaled = (
        measured(rows["label"], rows["score"], weights=weights * k, amounts=rows["amount"])
        for k in (1, factor)
    )
    for name in set(plain.names) - {"rows", "events"}:
        is_total = REGISTRY[name].is_total
        one, two = plain(name), scaled(name)
        expected = [
            None if end is None else end * (factor if is_total else 1)
            for end in (one.low, one.value, one.high)
        ]
        assert [two.low, two.value, two.high] == [end and pytest.approx(end, rel=1e-6) for end in expected], (
            name
        )


def test_equal_weights_are_no_weights(measured, make_rows):
    rows = make_rows()
    plain, tens = (
        measured(rows["label"], rows["score"], weights=w) for w in (None, np.full(rows.height, 10))
    )
    for name in ("precision", "pr_auc", "roc_auc", "ece", "observed_expected", "calibration_slope", "kuiper"):
        assert (tens(name).low, tens(name).value) == pytest.approx((plain(name).low, plain(name).value)), name


def test_sampled_non_events_leave_precision_uncertain(measured):
    labels, scores = [1] * 50 + [0] * 100, [0.9] * 50 + [0.1] * 100
    assert measured(labels, scores)("precision").low > 0.92
    # No false alert among 1 in 100 is consistent with 3.69 × 100 of them.
    found = measured(labels, scores, weights=[1] * 50 + [100] * 100)("precision")
    assert found.low == pytest.approx(50 / (50 + 369), abs=0.01)


def test_pr_auc_errors_match_the_bootstrap(measured, make_rows):
    rows, random = make_rows(8000), np.random.default_rng(1)
    y, first = rows["label"].to_numpy() == 1, rows["score"].to_numpy()
    second = first * random.uniform(0.4, 1, len(y))
    draws = [random.integers(len(y), size=len(y)) for _ in range(300)]
    areas = np.array([[average_precision_score(y[i], p[i]) for p in (first, second)] for i in draws])
    one = measured(y, first)
    pair = Pair.of(y, Rows(first, {}), Rows(second, {}))
    assert one("pr_auc").standard_error == pytest.approx(areas[:, 0].std(), rel=0.12)
    assert pair.pr_auc_gain.variance() ** 0.5 == pytest.approx(np.diff(areas).std(), rel=0.12)


def test_latency_lies_between_the_binomial_order_statistics(measured):
    timing = Timing(np.arange(1.0, 1001), 1, 1, 1)
    subject = Subject.of(measured([0, 1], [0, 1]).subject.tally, timing=timing)
    for name, level in (("latency_p50_ms", 0.5), ("latency_p99_ms", 0.99)):
        found = REGISTRY[name].measure(subject)[0]
        low, high = binom.interval(0.95, 1000, level)
        assert (found.low, found.value, found.high) == (low, 1000 * level, high + 1)


def test_missed_events_may_hide_among_rows_that_were_sampled_by_score(measured):
    labels, scores = [1] * 300 + [0] * 1100, [0.9] * 400 + [0.01] * 1000
    thinned = measured(labels, scores, weights=[1] * 400 + [100] * 1000, amounts=[10] * 1400)
    assert thinned("recall").low == pytest.approx(300 / (300 + 369), abs=0.01)
    assert thinned("roc_auc").low < 0.87 and thinned("pr_auc").low < 0.75
    assert thinned("observed_expected").high > 400 / 1360 and thinned("missed_amount").high > 3690
    by_label = measured(labels, scores, weights=[1] * 300 + [100] * 1100)
    assert by_label("recall").low == pytest.approx(0.025 ** (1 / 300))


def test_twenty_events_with_no_false_alert_prove_a_precision_of_four_in_five(measured):
    def low(events):
        return measured([1] * events + [0] * 99, [0.9] * events + [0.1] * 99)("recall_at_precision").low

    assert 0.8**20 < 0.025 < 0.8**16
    assert (low(16), low(20)) == (0, pytest.approx(0.025 ** (1 / 20)))


def test_recall_at_a_budget_cannot_exceed_the_budget(measured):
    found = measured([1] * 400 + [0] * 1600, np.linspace(1, 0, 2000))("recall_at_budget")
    assert (found.value, found.high) == (0.05, pytest.approx(0.01 / binomtest(400, 2000).proportion_ci().low))

"""Every metric's value, against scikit-learn, SciPy, statsmodels or its formula on whole arrays."""

from types import SimpleNamespace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import logit
from sklearn import metrics as sk

from governance.analyses import REGISTRY
from governance.analyses.drift.histogram import Histogram, Shift
from governance.analyses.drift.metrics import Drift
from governance.analyses.explain.metrics import Probes
from governance.analyses.latency.metrics import Timing
from governance.analyses.leakage.metrics import Overlap
from governance.metrics import Subject, Tally, exhibits
from governance.record import Costs
from governance.stats.paired import Pair
from governance.stats.rows import Rows
from tests.metrics.oracle import oracle

random = np.random.default_rng(5)
P = random.beta(0.6, 2.5, 1500).round(3).clip(0.001)
Y = random.random(len(P)) < P
Q = (P * random.lognormal(0, 0.5, len(P))).round(3).clip(0.001, 0.999)
AMOUNT, HALF = random.lognormal(4, 1, len(P)), random.random(len(P)) < 0.5
BEFORE, AFTER = random.choice(4, 900), random.choice(4, 700, p=[0.4, 0.3, 0.2, 0.1])
A, B = P >= 0.4, Q >= 0.4
TN, FP, FN, TP = sk.confusion_matrix(Y, A).ravel()
AP, AUC = sk.average_precision_score, sk.roc_auc_score


def subject(name=None):
    """The alerts are at the threshold of this name."""
    first, second = (Rows(p, {None: p > 0.7} | {name: p >= 0.4}, amounts=AMOUNT) for p in (P, Q))
    pair, half = Pair.of(Y, first, second), Subject.of(Tally.of(Y[HALF], first[HALF]))
    shift = Shift(Histogram.of(BEFORE, 4, None), Histogram.of(AFTER, 4, None), categorical=True)
    return Subject.of(
        pair.first,
        costs=Costs(false_alert=5, true_alert=2, recovery_rate=0.8),
        table=SimpleNamespace(set_aside_rows=9, set_aside_events=2, set_aside_unlabelled=3),
        timing=Timing(np.arange(1.0, 201), 7000, 1, 1),
        reference_group=half,
        challenger=pair,
        drift=Drift(shift, None if name else shift, {"x": shift}, {name: shift}),
        overlap=Overlap(30, 4, 0.02),
        without_overlap=half,
        shared_ids=5,
        period_overlap=6,
        single_features={"x": pair.second},
        probes=Probes({"x": pair}, {"x": pair}, pair),
    )


def utility(alerts):
    return np.where(Y, 0.8 * AMOUNT - 2, -5)[alerts].sum()


def best_recall(allowed):
    return max(np.mean(P[Y] >= cut) for cut in np.unique(P) if allowed(cut <= P))


def recall_at(score, among, share=0.01):
    return max(np.mean(score[Y] >= cut) for cut in [*score, 2] if np.mean(score[among] >= cut) <= share)


def recall_on_roc(score, among, share=0.01):
    cuts = [2, *np.unique(score)[::-1]]
    rates, recalls = ([np.mean(score[rows] >= cut) for cut in cuts] for rows in (among, Y))
    return np.interp(share, rates, recalls)


def spiegelhalter():
    return np.sum((Y - P) * (1 - 2 * P)) / np.sqrt(np.sum((1 - 2 * P) ** 2 * P * (1 - P)))


def kuiper():
    walk = np.cumsum([0, *((Y - P)[value == P].sum() for value in np.unique(P))])
    return np.ptp(walk) / np.sqrt(np.sum(P * (1 - P)))


def kuiper_p():
    """Feller's other series for the range of Brownian motion."""
    x, half = kuiper(), (np.arange(50) + 0.5) * np.pi
    return 1 - np.sum((8 / x**2 + 2 / half**2) * np.exp(-2 * half**2 / x**2))


def delong_z():
    wins = [np.sign(score[Y, None] - score[~Y]) / 2 for score in (P, Q)]
    gaps = wins[1] - wins[0]
    return gaps.mean() / np.hypot(stats.sem(gaps.mean(axis=0)), stats.sem(gaps.mean(axis=1)))


def psi():
    shares = [np.bincount(bins) / len(bins) for bins in (BEFORE, AFTER)]
    return stats.entropy(*shares) + stats.entropy(*shares[::-1])


EXPECTED = {
    "rows": lambda: len(Y),
    "events": Y.sum,
    "true_positives": lambda: TP,
    "false_positives": lambda: FP,
    "false_negatives": lambda: FN,
    "true_negatives": lambda: TN,
    "precision": lambda: sk.precision_score(Y, A),
    "recall": lambda: sk.recall_score(Y, A),
    "specificity": lambda: sk.recall_score(~Y, ~A),
    "f1": lambda: sk.f1_score(Y, A),
    "alert_rate": A.mean,
    "review_reduction": (~A).mean,
    "set_aside_rows": lambda: 9,
    "set_aside_events": lambda: 2,
    "set_aside_unlabelled": lambda: 3,
    "pr_auc": lambda: AP(Y, P),
    "roc_auc": lambda: AUC(Y, P),
    "ks": lambda: stats.ks_2samp(P[Y], P[~Y]).statistic,
    "recall_at_precision": lambda: best_recall(lambda alerts: Y[alerts].mean() >= 0.8),
    "recall_at_budget": lambda: best_recall(lambda alerts: alerts.mean() <= 0.01),
    "gini": lambda: np.sign(P[Y, None] - P[~Y]).mean(),
    "recall_at_fpr": lambda: recall_at(P, ~Y),
    "recall_gain_at_fpr": lambda: recall_on_roc(Q, ~Y) - recall_on_roc(P, ~Y),
    "recall_gain_at_budget": lambda: recall_on_roc(Q, ...) - recall_on_roc(P, ...),
    "approval_ratio": lambda: (~A).mean() / (~A[HALF]).mean(),
    "jeffreys_p": lambda: stats.beta.cdf(P.mean(), Y.sum() + 0.5, (~Y).sum() + 0.5),
    "binomial_p": lambda: stats.binomtest(Y.sum(), len(Y), P.mean(), "greater").pvalue,
    "brier": lambda: sk.brier_score_loss(Y, P),
    "log_loss": lambda: sk.log_loss(Y, P),
    "ece": lambda: np.abs(np.bincount(np.digitize(P, np.arange(1, 10) / 10), Y - P)).sum() / len(Y),
    "observed_expected": lambda: Y.sum() / P.sum(),
    "spiegelhalter_z": spiegelhalter,
    "spiegelhalter_p": lambda: stats.chi2.sf(spiegelhalter() ** 2, 1),
    "kuiper": kuiper,
    "kuiper_p": kuiper_p,
    "net_utility": lambda: utility(A),
    "caught_amount": AMOUNT[Y & A].sum,
    "missed_amount": AMOUNT[Y & ~A].sum,
    "amount_recall": lambda: sk.recall_score(Y, A, sample_weight=AMOUNT),
    "break_even_cost": lambda: utility(A & Y) / FP,
    "latency_p50_ms": lambda: 100,
    "latency_p99_ms": lambda: 198,
    "throughput": lambda: 7000,
    "alert_rate_ratio": lambda: A.mean() / A[HALF].mean(),
    "recall_gap": lambda: A[Y].mean() - A[Y & HALF].mean(),
    "false_alert_rate_gap": lambda: A[~Y].mean() - A[~Y & HALF].mean(),
    "observed_expected_ratio": lambda: Y.sum() / P.sum() / (Y[HALF].sum() / P[HALF].sum()),
    "score_psi": psi,
    "feature_psi": psi,
    "alert_rate_shift": lambda: np.mean(AFTER == 1) / np.mean(BEFORE == 1),
    "missing_share_change": lambda: np.mean(BEFORE == 3) - np.mean(AFTER == 3),
    "new_category_share": lambda: np.mean(AFTER == 2),
    "overlap_rows": lambda: 30,
    "overlap_events": lambda: 4,
    "overlap_share": lambda: 0.02,
    "pr_auc_without_overlap": lambda: AP(Y[HALF], P[HALF]),
    "roc_auc_without_overlap": lambda: AUC(Y[HALF], P[HALF]),
    "precision_without_overlap": Y[A & HALF].mean,
    "recall_without_overlap": A[Y & HALF].mean,
    "shared_ids": lambda: 5,
    "period_overlap_rows": lambda: 6,
    "single_feature_auc": lambda: AUC(Y, Q),
    "roc_auc_gain": lambda: AUC(Y, Q) - AUC(Y, P),
    "pr_auc_gain": lambda: AP(Y, Q) - AP(Y, P),
    "net_utility_gain": lambda: utility(B) - utility(A),
    "delong_z": delong_z,
    "delong_p": lambda: stats.chi2.sf(delong_z() ** 2, 1),
    "events_gained": (Y & B & ~A).sum,
    "events_lost": (Y & A & ~B).sum,
    "false_alerts_added": (~Y & B & ~A).sum,
    "false_alerts_removed": (~Y & A & ~B).sum,
    "importance": lambda: AP(Y, P) - AP(Y, Q),
    "missing_feature_drop": lambda: AP(Y, P) - AP(Y, Q),
    "noise_drop": lambda: AP(Y, P) - AP(Y, Q),
    "noise_alert_change": lambda: 1 - sk.jaccard_score(A, B),
}


@oracle(*EXPECTED)
def test_values():
    return subject(), {name: value() for name, value in EXPECTED.items()}


@oracle("calibration_slope", "calibration_intercept", rel=1e-5)
def test_recalibration():
    slope = sm.GLM(Y, sm.add_constant(logit(P)), sm.families.Binomial()).fit().params[1]
    shift = sm.GLM(Y, np.ones(len(Y)), sm.families.Binomial(), offset=logit(P)).fit().params[0]
    return subject(), {"calibration_slope": slope, "calibration_intercept": shift}


@pytest.mark.parametrize("expected", [{"recall": 0.123}, {}])
def test_an_oracle_fails_on_a_wrong_value_or_none(expected):
    with pytest.raises(AssertionError):
        oracle("recall")(lambda: (subject(), expected))()


def test_a_further_threshold_gives_what_a_main_one_would():
    main, further = subject(), subject("review")
    for metric in (one for one in REGISTRY.values() if not one.lacks(main)):
        wanted = metric.estimate(main)
        if metric.needs_threshold:
            assert metric.estimate(further, threshold="review") == wanted, metric.name
            assert (
                "no threshold named 'decline'" in metric.measure(further, {"threshold": "decline"})[0].reason
            )
        else:
            assert metric.estimate(further) == wanted, metric.name


def test_the_roc_curve_has_the_area_of_tied_scores():
    curve = exhibits.roc(Tally.of(Y, Rows(P.round(1), {})))
    assert sk.auc(curve.false_alert_rate, curve.recall) == pytest.approx(AUC(Y, P.round(1)))


def test_delongs_interval_is_the_normal_one_from_placements():
    wins = (np.sign(P[Y, None] - P[~Y]) + 1) / 2
    error = np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))
    found = exhibits.delong(subject().tally, 0.9)
    assert (found.low, found.high) == pytest.approx(stats.norm.interval(0.9, wins.mean(), error))

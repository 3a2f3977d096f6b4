"""Clustered variances against published formulas, worked out here from the rows."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from governance.analyses import REGISTRY
from governance.metrics import Subject, Tally
from governance.stats.paired import Pair
from governance.stats.rows import Rows


@pytest.fixture(scope="module")
def cards():
    """400 cards of 1 to 9 rows. A card's rows share most of their signal, and their label."""
    random = np.random.default_rng(5)
    card = np.repeat(np.arange(400), random.integers(1, 10, 400))
    labels = (random.random(400) < 0.2)[card]
    signals = (
        labels
        + 0.85 * random.standard_normal((2, 400))[:, card]
        + 0.5 * random.standard_normal((2, len(card)))
    )
    return labels, expit(signals[0] - 1.9), expit(signals.sum(axis=0) - 2.4), card


def rows(scores, card):
    return Rows(scores, {None: scores >= 0.25}, clusters=card.astype(np.uint64))


def measured(name, labels, scores, card):
    return REGISTRY[name].measure(Subject.of(Tally.of(labels, rows(scores, card))))[0]


def standard_error(name, labels, scores, card):
    """Non-events are summed in random groups of cards. Numbering the cards in many ways averages that out."""
    errors = [measured(name, labels, scores, card + 1000 * way).standard_error for way in range(20)]
    return np.sqrt(np.mean(np.square(errors)))


def obuchowski(labels, scores, card):
    """Return each card's part in the error of ROC-AUC (Obuchowski 1997)."""
    wins = scores[labels][:, None] > scores[~labels]
    parts = np.zeros(len(labels))
    parts[labels] = (wins.mean(axis=1) - wins.mean()) / labels.sum()
    parts[~labels] = (wins.mean(axis=0) - wins.mean()) / (~labels).sum()
    return np.bincount(card, parts)


def test_roc_auc_has_obuchowskis_standard_error(cards):
    labels, scores, _, card = cards
    error = np.linalg.norm(obuchowski(labels, scores, card))
    assert standard_error("roc_auc", labels, scores, card) == pytest.approx(error, rel=0.03)
    assert error > 1.8 * np.linalg.norm(obuchowski(labels, scores, np.arange(len(card))))


def test_a_gain_has_obuchowskis_paired_standard_error(cards):
    labels, scores, rival, card = cards
    pair = Pair.of(labels, rows(scores, card), rows(rival, card))
    (found,) = REGISTRY["roc_auc_gain"].measure(Subject.of(pair.first, challenger=pair))
    error = np.linalg.norm(obuchowski(labels, rival, card) - obuchowski(labels, scores, card))
    assert found.standard_error == pytest.approx(error, rel=0.05)


def test_pr_auc_has_the_jackknifes_standard_error(cards):
    labels, scores, _, card = cards
    left = [average_precision_score(labels[card != one], scores[card != one]) for one in range(400)]
    error = np.sqrt(399 * np.var(left))
    assert standard_error("pr_auc", labels, scores, card) == pytest.approx(error, rel=0.1)


def test_the_slope_has_the_sandwich_standard_error(cards):
    labels, scores, _, card = cards
    design = np.column_stack([np.ones(len(card)), logit(scores)])
    fitted = LogisticRegression(C=1e9).fit(design[:, 1:], labels).predict_proba(design[:, 1:])[:, 1]
    bread = np.linalg.inv((design.T * fitted * (1 - fitted)) @ design)
    error = np.linalg.norm(np.bincount(card, (labels - fitted) * (design @ bread[1])))
    assert standard_error("calibration_slope", labels, scores, card) == pytest.approx(error, rel=0.03)


def test_recall_is_close_to_korn_and_graubards_interval(cards):
    labels, scores, _, card = cards
    caught, own = scores[labels] >= 0.25, np.unique(card[labels], return_inverse=True)[1]
    share, clusters = caught.mean(), own.max() + 1
    variance = np.square(np.bincount(own, caught - share)).sum() * clusters / (clusters - 1) / len(own) ** 2
    size = share * (1 - share) / variance * (stats.norm.ppf(0.975) / stats.t.ppf(0.975, clusters - 1)) ** 2
    hits, misses = share * size, (1 - share) * size
    found = measured("recall", labels, scores, card)
    assert found.low == pytest.approx(stats.beta.ppf(0.025, hits, misses + 1), abs=0.008)
    assert found.high == pytest.approx(stats.beta.ppf(0.975, hits + 1, misses), abs=0.008)


def test_equal_clusters_give_the_exact_poisson_interval_of_their_number():
    card = np.repeat(np.arange(50), 4)
    found = measured("true_positives", card < 10, np.where(card < 7, 0.9, 0.1), card)
    assert (found.low, found.high) == pytest.approx(4 * stats.chi2.ppf([0.025, 0.975], [14, 16]) / 2)

"""Subjects that lack labels, a threshold or a probability."""

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from governance.analyses import REGISTRY
from governance.metrics import Subject, Tally, exhibits
from governance.metrics.subject import Absent
from governance.stats.distribution import Distribution
from governance.stats.rows import Rows
from governance.stats.tally import NO_EVENTS, NO_PROBABILITY

SCORES = np.linspace(0.01, 0.99, 200)
LABELS = np.random.default_rng(0).random(200) < SCORES
ROWS = Rows(SCORES, {None: SCORES >= 0.8})


def measure(subject):
    return {name: one.measure(subject)[0] for name, one in REGISTRY.items() if not one.lacks(subject)}


def test_without_labels_only_what_needs_none_has_a_value():
    subject = Subject.of(Tally.of(LABELS[:0], ROWS[:0]), Distribution.of(ROWS), labels=Absent("No labels."))
    found = measure(subject)
    valued = {name for name, one in found.items() if one.value is not None}
    assert valued == {"rows", "alert_rate", "review_reduction"}
    assert {one.reason for name, one in found.items() if name not in valued} == {"No labels."}
    exact = binomtest(int(np.sum(SCORES >= 0.8)), 200).proportion_ci()
    assert (found["alert_rate"].low, found["alert_rate"].high) == pytest.approx(exact)
    assert exhibits.calibration(subject) is exhibits.threshold_curve(subject, 0.8) is None


def test_immature_rows_count_as_alerts_but_not_as_rows():
    late = Rows(np.ones(50), {None: np.ones(50, bool)}, immature=np.arange(50) < 20)
    subject = Subject.of(Tally.of(LABELS, ROWS), Distribution.of(late))
    found = measure(subject)
    assert (found["rows"].value, found["alert_rate"].value) == (230, (np.sum(SCORES >= 0.8) + 50) / 250)
    assert (REGISTRY["alert_rate"].support(subject), REGISTRY["recall"].support(subject)) == (
        250,
        LABELS.sum(),
    )


def test_a_rank_score_without_a_threshold_ranks_and_no_more():
    subject = Subject.of(Tally.of(LABELS, Rows(SCORES * 900 - 1000, {}, probability=False)))
    found = measure(subject)
    assert found["roc_auc"].value == pytest.approx(roc_auc_score(LABELS, SCORES))
    assert {found[name].reason for name in ("ece", "kuiper", "calibration_slope")} == {NO_PROBABILITY}
    assert REGISTRY["recall"].lacks(subject) == ["model.threshold"]


def test_alerts_come_from_flags_so_a_threshold_may_differ_by_row():
    alerts = np.where(np.arange(200) % 2, 0.3, 0.9) <= SCORES
    found = measure(Subject.of(Tally.of(LABELS, Rows(SCORES, {None: alerts}))))
    assert (found["recall"].value, found["precision"].value) == (alerts[LABELS].mean(), LABELS[alerts].mean())


def test_a_count_in_an_empty_class_cannot_be_judged():
    subject = Subject.of(Tally.of(np.zeros(200, bool), ROWS))
    assert REGISTRY["false_negatives"].unjudgeable(subject) == NO_EVENTS
    assert REGISTRY["false_positives"].unjudgeable(subject) is None


def test_an_absent_input_gives_its_reason_and_a_missing_one_is_lacked():
    subject, metric = Subject.of(Tally.of(LABELS, ROWS)), REGISTRY["score_psi"]
    assert metric.lacks(subject) == ["reference"]
    assert measure(subject.with_(drift=Absent("Unreadable.")))["score_psi"].reason == "Unreadable."

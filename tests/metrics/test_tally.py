"""Point values against scikit-learn and direct formulas, for any batches, ties and weights."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp
from sklearn import metrics

from governance.analyses import REGISTRY
from governance.metrics import Subject, Tally
from governance.record import Costs
from governance.stats.counting import Cuts
from governance.stats.grid import grid_edges
from governance.stats.rows import Rows

SCORES = st.one_of(st.sampled_from([0.0, 0.1, 0.3, 0.5, 0.7, 1.0]), st.floats(0, 1))
ROWS = st.lists(
    st.tuples(st.booleans(), SCORES, st.integers(1, 9), st.integers(0, 500)), min_size=2, max_size=60
).filter(lambda rows: len({row[0] for row in rows}) == 2)


def in_batches(y, p, w, amounts, threshold, size):
    rows = Rows(p, {None: p >= threshold}, w, amounts)
    cuts = Cuts.of(rows[y], grid_edges([threshold], REGISTRY["ece"].edges({"bins": 7})))
    others = cuts.count(rows[:0])
    for start in range(0, len(y), size):
        others += cuts.count(rows[start : start + size][~y[start : start + size]])
    costs = Costs(false_alert=5, true_alert=2, recovery_rate=0.8)
    return Subject.of(Tally(rows[y], cuts, others), costs=costs)


def ece(y, p, w, bins):
    index = np.digitize(p, np.arange(1, bins) / bins)
    return np.abs(np.bincount(index, w * (y - p))).sum() / w.sum()


@pytest.mark.filterwarnings("ignore:divide by zero:RuntimeWarning:scipy")  # in a p-value that is not used
@given(ROWS, SCORES, st.integers(1, 61), st.booleans())
def test_point_values(rows, threshold, size, weighted):
    y, p, w, amounts = (np.array(column) for column in zip(*rows, strict=True))
    w, amounts = w.astype(float) if weighted else np.ones(len(y)), amounts.astype(float)
    subject = in_batches(y, p, w if weighted else None, amounts, threshold, size)
    alert, by = p >= threshold, {"sample_weight": w}
    tn, fp, fn, tp = metrics.confusion_matrix(y, alert, **by).ravel()
    precision, recall, _ = metrics.precision_recall_curve(y, p, **by)
    cuts = [p >= cut for cut in p]
    caught = (w * amounts)[y & alert].sum()
    expected = {
        "rows": len(y),
        "events": y.sum(),
        "true_positives": tp,
        "false_positives": fp,
        "false_negatives": fn,
        "true_negatives": tn,
        "precision": metrics.precision_score(y, alert, **by) if alert.any() else None,
        "recall": metrics.recall_score(y, alert, **by),
        "specificity": metrics.recall_score(~y, ~alert, **by),
        "f1": metrics.f1_score(y, alert, **by),
        "alert_rate": np.average(alert, weights=w),
        "review_reduction": np.average(~alert, weights=w),
        "pr_auc": metrics.average_precision_score(y, p, **by),
        "roc_auc": metrics.roc_auc_score(y, p, **by),
        "ks": ks_2samp(*(np.repeat(p[c], w[c].astype(int)) for c in (y, ~y)), method="asymp").statistic,
        "brier": metrics.brier_score_loss(y, p, **by),
        "log_loss": metrics.log_loss(y, p, **by),
        "ece": ece(y, p, w, 10),
        "net_utility": 0.8 * caught - 5 * fp - 2 * tp,
        "caught_amount": caught,
        "missed_amount": (w * amounts)[y & ~alert].sum(),
        "amount_recall": caught / (w * amounts)[y].sum() if amounts[y].any() else None,
        "break_even_cost": (0.8 * caught - 2 * tp) / fp if fp else None,
        "recall_at_precision": recall[precision >= 0.8].max(),
    }
    for name, value in expected.items():
        found = REGISTRY[name].measure(subject)[0].value
        assert found == (None if value is None else pytest.approx(value, abs=1e-9)), name
    assert REGISTRY["ece"].measure(subject, {"bins": 7})[0].value == pytest.approx(ece(y, p, w, 7), abs=1e-9)
    affordable = [w[y & cut].sum() / w[y].sum() for cut in cuts if w[cut].sum() / w.sum() <= 0.4]
    found = REGISTRY["recall_at_budget"].measure(subject, {"alert_rate": 0.4})[0].value
    assert found == pytest.approx(max(affordable, default=0))


@given(ROWS, SCORES)
def test_every_metric_has_an_interval_around_its_value_or_a_reason(measured, rows, threshold):
    y, p, w, amounts = zip(*rows, strict=True)
    get = measured(y, p, threshold, weights=w, amounts=amounts)
    for name in get.names:
        found, (least, most) = get(name), REGISTRY[name].bounds
        if found.low is None:
            assert found.reason, name
        else:
            assert least <= found.low <= found.value <= found.high <= most + 1e-12, name
            assert found.low < found.high and found.method, name


def test_a_constant_score_has_the_event_rate_as_its_pr_auc(measured):
    assert measured([1] + [0] * 99, [0.2] * 100)("pr_auc").value == pytest.approx(0.01)

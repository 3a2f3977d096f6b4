"""What validators ask of a rating system, beside its ranking and its back-tests."""

from dataclasses import replace
from functools import partial

import numpy as np

from governance.analyses.ratings.statistics import Concentration, Moves
from governance.formatting import figure
from governance.metrics.calibration import observed_expected
from governance.metrics.ranking import gini, roc_auc
from governance.metrics.registry import metric
from governance.metrics.subject import Subject
from governance.stats.grid import SCORE
from governance.stats.intervals import Estimate, Undefined, difference, exact, gamma_ends, rate, statistic
from governance.stats.special import ndtr
from governance.stats.sums import Count
from governance.stats.tally import NO_ROWS, Tally

_against_reference = partial(metric, requires="a reference with labels")
_bandwidth = partial(
    metric,
    bounds=(0, 1),
    needs_labels=False,
    grows_with_events=False,
    requires="model.master_scale, holdout.id, and a panel or a reference with that column",
)


@metric(
    "Most prudent PD",
    "share",
    "lower",
    scope="any",
    main=True,
    back_test=True,
    requires="model.master_scale, with the grade as the only segment,",
)
def prudent_pd(with_worse_grades: tuple[Count, Count], confidence: float) -> Estimate:
    """The one-sided upper bound on the event rate of a grade pooled with all worse ones (Pluto and Tasche).

    It bounds the PD of a grade that has few events or none.
    """
    bound = rate(*with_worse_grades, 2 * confidence - 1, NO_ROWS).high
    return Estimate(bound, reason="It is itself the end of an interval.")


@metric(
    "Herfindahl index",
    "number",
    "lower",
    bounds=(0, 1),
    needs_labels=False,
    grows_with_events=False,
    requires="model.master_scale",
)
def herfindahl(concentration: Concentration) -> Estimate:
    """How far the rows crowd into few grades, normalised as by the ECB: 0 is even, and 1 is one grade."""
    if (index := concentration.normalised) is None:
        raise Undefined("The master scale has only one grade.")
    return exact(index)


@metric(
    "Observed / expected, by exposure", "number", "target", target=1, scope="any", requires="holdout.exposure"
)
def exposure_observed_expected(by_exposure: Tally, tally: Tally, confidence: float) -> Estimate:
    """The events' exposure, divided by the sum of exposure × probability. Above 1, risk is understated.

    Interval: that of `observed_expected`, with exposures as weights. The events seen may all be small, so
    the upper end allows for one more of the size that a typical unit of the expected loss belongs to.
    """
    if not by_exposure.rows:
        raise Undefined("Every exposure is 0.")
    grid = by_exposure.grid
    estimate = observed_expected(grid, confidence)
    value, expected = estimate.ends[1], float(grid.cells[SCORE].sum())
    # An exposure is the same whether or not the row defaults, but a sampling weight is its class's.
    deviation = np.sqrt(grid.mean_scores * (1 - grid.mean_scores))
    thinning = min(tally.event_count.scale / tally.other_count.scale, 1)
    step = (
        grid.spread(deviation, deviation * thinning**0.5) / expected**2 * grid.residual_effect(1, confidence)
    )
    _, high = gamma_ends(value, value * step, 0, step, confidence)
    return replace(estimate, high=max(estimate.ends[2], high), method="gamma_exposure")


def _ranked(reference: Subject) -> Tally:
    if not (reference.tally.event_rows and reference.tally.other_rows):
        raise Undefined("The reference lacks events or non-events.")
    return reference.tally


@_against_reference("Change in Gini", "number", "higher", bounds=(-2, 2))
def gini_change(tally: Tally, labelled_reference: Subject, confidence: float) -> Estimate:
    """The holdout's Gini minus the reference's. A model looks better on the rows that it was fitted on.

    Interval: MOVER, with the two as independent.
    """
    before = gini(_ranked(labelled_reference), confidence)
    change = difference(gini(tally, confidence), before)
    return replace(change, note=f"The reference's Gini is {figure(before.value, 'number')}.")


@_against_reference("ROC-AUC drop p-value", "number", "higher", bounds=(0, 1), has_interval=False)
def roc_auc_drop_p(tally: Tally, labelled_reference: Subject, confidence: float) -> Estimate:
    """The ECB's one-sided test of ROC-AUC against the reference's, which it takes as exact.

    A small one is evidence that the ranking has worsened.
    """
    before, current = roc_auc(_ranked(labelled_reference), confidence), roc_auc(tally, confidence)
    if min(tally.event_clusters, tally.other_rows) < 2 or (current.standard_error or 0) < 1e-12:
        raise Undefined("ROC-AUC has no standard error on these rows, so the test does not apply.")
    return statistic(float(ndtr((current.ends[1] - before.ends[1]) / (current.standard_error or 0))))


@_bandwidth("Downgrade bandwidth", "number", "lower")
def downgrade_bandwidth(moves: Moves) -> Estimate:
    """How many grades the downgraded fell, over the furthest that they could have moved (ECB).

    It grows with the length of the moves, not with their number.
    """
    if (width := moves.bandwidth(down=True)) is None:
        raise Undefined("Nobody was downgraded.")
    return exact(width)


@_bandwidth("Upgrade bandwidth", "number", "lower")
def upgrade_bandwidth(moves: Moves) -> Estimate:
    """How many grades the upgraded rose, over the furthest that they could have moved (ECB)."""
    if (width := moves.bandwidth(down=False)) is None:
        raise Undefined("Nobody was upgraded.")
    return exact(width)

"""The curves and tables that the record keeps for the report."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from governance.metrics.calibration import Binning, bin_starts, calibration_intercept, calibration_slope
from governance.metrics.subject import Subject
from governance.metrics.utility import event_values
from governance.record import Band, Calibration, Hindsight, Measurement, PrecisionRecall, ThresholdCurve
from governance.record.exhibits import DeLong, RocCurve
from governance.stats.back_tests import BackTest
from governance.stats.grid import BAND_EDGES, CURVE_THRESHOLDS, DEFAULT_ECE_BINS, ROWS, SCORE, WEIGHT
from governance.stats.influence import area_under_roc
from governance.stats.intervals import Undefined, normal, rate
from governance.stats.methods import CLUSTERED
from governance.stats.sums import Floats
from governance.stats.tally import NO_ROWS, Tally, from_top
from governance.stats.variance import of_rows

CURVE_POINTS = 300
LEAST_BAND_ROWS = 10
NOISE_DRAWS = 4000


def precision_recall(tally: Tally) -> PrecisionRecall | None:
    if not tally.event_rows or not tally.other_rows:
        return None
    ranks = tally.ranks
    kept = np.unique(np.linspace(0, len(ranks.caught) - 1, CURVE_POINTS).round().astype(int))[::-1]
    return PrecisionRecall(
        recall=(ranks.caught[kept] / ranks.caught[0]).tolist(), precision=ranks.precision[kept].tolist()
    )


def roc(tally: Tally) -> RocCurve | None:
    if not tally.event_rows or not tally.other_rows:
        return None
    ranks = tally.ranks
    kept = np.unique(np.linspace(0, len(ranks.caught) - 1, CURVE_POINTS // 2).round().astype(int))[::-1]

    def shares(reached: Floats, tied: Floats, whole: float) -> list[float]:
        """Return the shares just above each score, and at it."""
        both = np.column_stack([reached - tied, reached])[kept].ravel()
        return [0.0, *np.maximum.accumulate(np.clip(both / whole, 0, 1)).tolist(), 1.0]

    return RocCurve(
        false_alert_rate=shares(ranks.raised, ranks.others[1::2], tally.other_count.total),
        recall=shares(ranks.caught, ranks.events, tally.event_count.total),
    )


def delong(tally: Tally, confidence: float) -> DeLong | None:
    if min(tally.event_rows, tally.other_rows) < 2:
        return None
    area = area_under_roc(tally.ranks)
    variance = of_rows(tally, area)
    low, _, high = normal(area.value, variance, confidence, "delong").ends
    return DeLong(low=max(low, 0), high=min(high, 1), standard_error=math.sqrt(variance))


def _has_probabilities(tally: Tally) -> bool:
    return tally.events.probability and tally.rows > 0


def bands(tally: Tally, confidence: float) -> list[Band]:
    """Divide the scores at fixed edges. A band with under ten rows joins its neighbour."""
    if not _has_probabilities(tally):
        return []
    grid = tally.grid
    rows_below = np.cumsum(grid.cells[ROWS])
    cuts, taken = [(0, 0.0)], 0
    for edge in BAND_EDGES:
        cell = int(np.searchsorted(grid.edges, edge))
        if min(rows_below[cell] - taken, tally.rows - rows_below[cell]) >= LEAST_BAND_ROWS:
            cuts.append((cell + 1, float(edge)))
            taken = rows_below[cell]
    cuts.append((len(rows_below), 1.0))
    return [_band(tally, slice(i, j), start, end, confidence) for (i, start), (j, end) in pairwise(cuts)]


def _band(tally: Tally, cells: slice, start: float, end: float, confidence: float) -> Band:
    grid = tally.grid
    events, others = grid.in_cells(cells)
    if None in tally.events.alerts and grid.cells[
        WEIGHT, cells.start :
    ].sum() <= tally.confusion.alerts.total * (1 + 1e-12):
        events = replace(
            events, step=tally.event_count.scale * tally.event_count.cluster_rows
        )  # no missed event can hide among alerts
    inside = np.zeros(len(grid.edges) + 1)
    inside[cells] = 1
    expected = float(grid.cells[SCORE, cells].sum())
    mean = min(expected / (events.total + others.total), 1.0)
    low, value, high = rate(events, others, confidence, NO_ROWS).ends
    return Band(
        start=start,
        end=end,
        rows=int(grid.cells[ROWS, cells].sum()),
        events=int(grid.events.cells[ROWS, cells].sum()),
        expected_events=expected,
        mean_score=mean,
        event_rate=value,
        low=low,
        high=high,
        jeffreys_p=BackTest.of(events, others, expected, grid.residual_effect(inside)).jeffreys_p,
    )


def ece_noise(
    subject: Subject, bins: int = DEFAULT_ECE_BINS, binning: Binning = "equal_width"
) -> tuple[float, float]:
    """Return the mean ECE, and its upper quantile, if labels were drawn from these scores."""
    tally, grid = subject.tally, subject.tally.grid
    starts = bin_starts(grid, bins, binning)
    layers = (
        grid.cells[WEIGHT],
        grid.cells[SCORE],
        grid.null_variance * grid.residual_effect(),
        grid.cells[ROWS],
    )
    random, errors = np.random.default_rng(subject["seed"]), np.zeros(NOISE_DRAWS)
    for weight, expected, variance, rows in zip(*(np.add.reduceat(x, starts) for x in layers), strict=True):
        p = expected / weight if variance > 0 else 0
        if 0 < p < 1:
            # A binomial with the bin's skew, scaled to the bin's variance.
            size = round(weight**2 * p * (1 - p) / variance) if tally.weighted or tally.clustered else rows
            size = int(min(max(size, 1), 2**53))
            errors += np.abs(random.binomial(size, p, NOISE_DRAWS) - size * p) * math.sqrt(
                variance / (size * p * (1 - p))
            )
    return float(errors.mean()) / tally.weight, float(np.quantile(errors, subject.confidence)) / tally.weight


def calibration(subject: Subject) -> Calibration | None:
    tally = subject.tally
    if not _has_probabilities(tally):
        return None
    noise, noise_high = ece_noise(subject)
    return Calibration(
        bands=bands(tally, subject.confidence),
        ece_noise=noise,
        ece_noise_high=noise_high,
        ece_all_zero=tally.event_count.total / tally.weight,
        implied_sampling_rate=_implied_sampling_rate(subject),
    )


def _implied_sampling_rate(subject: Subject) -> Measurement | None:
    """Training on a share β of non-events, uncorrected, gives the intercept log β and leaves the
    slope at 1.
    """
    try:
        low, shift, high = calibration_intercept(subject.tally, subject.confidence).ends
        slope_low, slope, slope_high = calibration_slope(subject.tally, subject.confidence).ends
    except Undefined:
        return None
    constant = 2 / 3 <= slope <= 1.5 and slope_low <= 1.2 and slope_high >= 0.8
    if high >= 0 or shift > math.log(2 / 3) or not constant:
        return None
    return Measurement(
        metric="calibration_intercept",
        value=math.exp(shift),
        low=math.exp(low),
        high=math.exp(high),
        method=CLUSTERED["wald"] if subject.tally.clustered else "wald",
        note="The exponential of the intercept.",
    )


def threshold_curve(subject: Subject, threshold: float | None) -> ThresholdCurve | None:
    if not _has_probabilities(subject.tally):
        return None
    tally, grid = subject.tally, subject.tally.grid
    thresholds = np.union1d(CURVE_THRESHOLDS, [threshold] if threshold and 0 < threshold < 1 else [])
    first = np.searchsorted(grid.edges, thresholds) + 1
    caught, raised = (from_top(sums.cells[WEIGHT])[first] for sums in (grid.events, grid.others))
    odds = thresholds / (1 - thresholds)
    utility = None
    if (worth := _worth(subject)) is not None:
        reached = np.searchsorted(tally.cuts.event_scores, thresholds)
        utility = (np.append(worth, 0)[reached] - subject["costs"].false_alert * raised).tolist()
    return ThresholdCurve(
        thresholds=thresholds.tolist(),
        net_benefit=((caught - odds * raised) / tally.weight).tolist(),
        net_benefit_all=((tally.event_count.total - odds * tally.other_count.total) / tally.weight).tolist(),
        net_utility=utility,
    )


def hindsight(subject: Subject) -> Hindsight | None:
    tally = subject.tally
    if not tally.event_rows or not tally.other_rows:
        return None
    ranks, worth = tally.ranks, _worth(subject)
    if worth is not None:
        values = worth - subject["costs"].false_alert * ranks.raised
    else:
        values = 2 * ranks.caught / (ranks.caught + ranks.raised + ranks.caught[0])
    best = int(np.argmax(values))
    if values[best] <= 0:
        return Hindsight(metric="net_utility", threshold=None, value=0)
    return Hindsight(
        metric="f1" if worth is None else "net_utility",
        threshold=float(tally.cuts.event_scores[best]),
        value=float(values[best]),
    )


def _worth(subject: Subject) -> Floats | None:
    """Return the value of the alerts on events at or above each event score."""
    amounts, costs = subject.get("amounts"), subject.get("costs")
    if amounts is None or costs is None:
        return None
    return from_top(subject.tally.at_each_score(event_values(subject.tally, amounts, costs)))

"""Describe the delay curve, and test what its use assumes."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from governance.analyses.late_labels.corrections import LabelsSoFar
from governance.record import Segment
from governance.record.outcomes.late_labels import DelayPoint
from governance.stats.delay import DelayContrast, DelayCurve
from governance.stats.intervals import z_score
from governance.stats.sums import Flags, Floats, Indexes, dot

MOST_POINTS = 120
CLEAR_Z = 3.5
LEAST_HAZARD_RATIO = 1.25
RECENT_DAYS = 30
LEAST_MISSING, LEAST_EXPECTED = 0.05, 10
"""The share and the number of events that a silence must hide."""
LEAST_EXPECTED_IN_A_SEGMENT = 15
"""It is higher because there may be hundreds of segments."""


class SilentSegment(NamedTuple):
    segment: Segment
    days: int
    expected_events: float


def curve_points(curve: DelayCurve, design_effect: float, confidence: float) -> list[DelayPoint]:
    ages = np.unique(np.linspace(0, len(curve.shares) - 1, MOST_POINTS).round().astype(int))
    reach = np.exp(z_score(confidence) * np.sqrt(curve.log_variances * design_effect))
    return [
        DelayPoint(days=int(age), share=share, low=share / factor, high=min(share * factor, 1))
        for age, share, factor in zip(ages, curve.shares[ages], reach[ages], strict=True)
    ]


@dataclass(frozen=True)
class Delays:
    ages: Indexes
    """Of every event that has arrived."""
    delays: Indexes
    window_ages: Indexes
    """Of those in the window, which alone were scored."""
    window_delays: Indexes
    window_risks: Floats
    longest: int
    design_effect: float

    def change(self) -> tuple[int, DelayContrast] | None:
        """Find an age below which the labels clearly come sooner or later than those of older rows."""
        splits = {self.longest * 2 // 3, self.longest, 2 * self.longest, int(np.median(self.ages))}
        contrasts = {age: self._clear(self.ages, self.delays, self.ages < age) for age in sorted(splits)}
        clear = [(age, contrast) for age, contrast in contrasts.items() if contrast]
        return max(clear, key=lambda split: abs(split[1].z), default=None)

    def by_score(self) -> DelayContrast | None:
        """Compare the riskier events with the rest, at the median score and at each quartile."""
        risks = self.window_risks
        cuts = np.quantile(risks, [0.25, 0.5, 0.75]) if len(risks) else risks
        contrasts = (self._clear(self.window_ages, self.window_delays, risks > cut) for cut in cuts)
        return max(filter(None, contrasts), key=lambda contrast: abs(contrast.z), default=None)

    def silence(
        self, so_far: LabelsSoFar, least_expected: float = LEAST_EXPECTED
    ) -> tuple[int, float] | None:
        """Return the days since the last label, if many were due in them, with the events that were."""
        days_ago = np.unique(self.ages - self.delays)
        silent, shares = int(days_ago[0]), so_far.curve.shares
        if silent <= np.diff(days_ago[:RECENT_DAYS]).max(initial=0):  # Labels may come in batches.
            return None
        young = so_far.ages.rows[:-1]  # The last age stands for every later one.
        before = np.append(np.zeros(silent), shares)[: len(young)]
        missing_share = dot(young, shares[:-1] - before) / max(dot(so_far.ages.rows, shares), 1e-12)
        expected = missing_share * so_far.tally.event_rows
        is_clear = missing_share > LEAST_MISSING and expected > least_expected * self.design_effect
        return (silent, expected) if is_clear else None

    def _clear(self, ages: Indexes, delays: Indexes, chosen: Flags) -> DelayContrast | None:
        contrast = DelayContrast.of(ages, delays, self.longest, chosen)
        is_large = not 1 / LEAST_HAZARD_RATIO < contrast.hazard_ratio < LEAST_HAZARD_RATIO
        return contrast if is_large and abs(contrast.z) > CLEAR_Z * math.sqrt(self.design_effect) else None

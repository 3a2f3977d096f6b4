"""Describe the delay curve, and test the two things that its use assumes."""

import math
from dataclasses import dataclass

import numpy as np

from governance.record.late_labels import DelayPoint
from governance.stats.delay import DelayContrast, DelayCurve
from governance.stats.intervals import z_score
from governance.stats.sums import Flags, Floats, Indexes

MOST_POINTS = 120
CLEAR_Z = 3.5
LEAST_HAZARD_RATIO = 1.25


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
        cuts = np.quantile(risks, [0.25, 0.5, 0.75]) if len(risks) else []
        contrasts = (self._clear(self.window_ages, self.window_delays, risks > cut) for cut in cuts)
        return max(filter(None, contrasts), key=lambda contrast: abs(contrast.z), default=None)

    def _clear(self, ages: Indexes, delays: Indexes, chosen: Flags) -> DelayContrast | None:
        contrast = DelayContrast.of(ages, delays, self.longest, chosen)
        is_large = not 1 / LEAST_HAZARD_RATIO < contrast.hazard_ratio < LEAST_HAZARD_RATIO
        return contrast if is_large and abs(contrast.z) > CLEAR_Z * math.sqrt(self.design_effect) else None

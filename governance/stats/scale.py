"""A score's own units, and the risk that tallies take in their place."""

from dataclasses import dataclass

import numpy as np

from governance.stats.special import expit, logit
from governance.stats.sums import Flags, Floats


@dataclass(frozen=True)
class Scale:
    """The units and direction of a score. By default, the score is a probability.

    >>> Scale(safer=True, points=(600, 50, 20)).risk(np.array([600.0, 580.0])) * [51, 26]
    array([1., 1.])
    """

    safer: bool = False
    """Whether a higher score is safer."""
    ranks: bool = False
    """Whether the score only ranks, and maps to no probability."""
    points: tuple[float, float, float] | None = None
    """The base points, the odds of a non-event there, and the points that double those odds."""

    def risk(self, scores: Floats) -> Floats:
        """Convert scores to risks, which are higher when riskier.

        For points, that is 1 / (1 + odds · 2^((score − base) / doubling)).
        """
        if self.points:
            base, odds, doubling = self.points
            return np.asarray(expit((base - scores) * (np.log(2) / doubling) - np.log(odds)))
        return 0.0 - scores if self.safer else scores

    def own(self, risks: Floats) -> Floats:
        """Convert risks back to scores. Points are rounded to a millionth, which restores whole numbers."""
        if self.points:
            base, odds, doubling = self.points
            log_odds = logit(np.clip(risks, 1e-300, 1 - 1e-16))
            return np.asarray(np.round(base - (log_odds + np.log(odds)) * (doubling / np.log(2)), 6))
        return self.risk(risks)

    def alerts(self, scores: Floats, threshold: Floats | float) -> Flags:
        """Mark the alerts.

        A probability at the threshold is an alert, and points at the cut-off are approved.
        """
        return np.asarray(scores < threshold if self.safer else scores >= threshold)

    def threshold(self, risk: float) -> float:
        """Return a threshold whose alerts are the rows of this risk and above."""
        score = float(self.own(np.array([risk]))[0])
        return score + (1 if score.is_integer() else 2e-6) if self.safer else score

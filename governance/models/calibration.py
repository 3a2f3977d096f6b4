"""Maps from one score to a better calibrated one."""

import numpy as np

from governance.models.base import Scores


def correct_downsampling(scores: Scores, rate: float) -> Scores:
    """Undo training on only a share `rate` of the non-events, which adds log(rate) to the log-odds.

    >>> correct_downsampling(np.array([0.7]), 0.2).round(4)
    array([0.3182])
    """
    if rate == 1:
        return scores
    return np.asarray(rate * scores / (rate * scores + (1 - scores)))


def probability(margins: Scores) -> Scores:
    """Turn log-odds into probabilities.

    >>> probability(np.array([-1000.0, 0.0, 1000.0]))
    array([0. , 0.5, 1. ])
    """
    from governance.stats.special import expit

    return np.asarray(expit(margins))

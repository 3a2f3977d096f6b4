"""The metrics: their definitions, and the registry that a run measures from."""

from governance.metrics import (
    calibration,
    calibration_tests,
    challenger,
    confusion,
    drift,
    estimated,
    fairness,
    leakage,
    operating,
    plausibility,
    ranking,
    ratings,
    sensitivity,
    speed,
    utility,
)
from governance.metrics.registry import Metric, Registry, declared_in
from governance.metrics.subject import Subject
from governance.stats.tally import Tally

_OF_ANY_ROWS = (confusion, ranking, operating, calibration, calibration_tests, utility)
_OF_MORE_INPUTS = (speed, fairness, drift, estimated, leakage, challenger, sensitivity, plausibility, ratings)
BUILT_IN = tuple(one for family in _OF_ANY_ROWS + _OF_MORE_INPUTS for one in declared_in(family))
"""In the order in which a record lists them."""
REGISTRY = Registry(BUILT_IN)

__all__ = ["BUILT_IN", "REGISTRY", "Metric", "Registry", "Subject", "Tally"]

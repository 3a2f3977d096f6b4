"""The metric registry, and the metrics that need only a tally. A feature's own are in its folder."""

from governance.metrics import calibration, calibration_tests, confusion, operating, ranking, utility
from governance.metrics.registry import Metric, Registry, declared_in
from governance.metrics.subject import Subject
from governance.stats.tally import Tally

_FAMILIES = (confusion, ranking, operating, calibration, calibration_tests, utility)
OF_A_TALLY = tuple(metric for family in _FAMILIES for metric in declared_in(family))

__all__ = ["OF_A_TALLY", "Metric", "Registry", "Subject", "Tally"]

"""Tallies, and the metrics that are measured from them."""

from importlib import import_module

from governance.metrics.registry import REGISTRY, Metric
from governance.metrics.subject import Subject
from governance.metrics.tally import Tally

# Importing a family registers its metrics. The record lists them in this order.
for _family in (
    "confusion",
    "ranking",
    "operating",
    "calibration",
    "calibration_tests",
    "utility",
    "speed",
    "fairness",
    "drift",
    "leakage",
    "challenger",
    "stability",
):
    import_module(f"{__name__}.{_family}")

__all__ = ["REGISTRY", "Metric", "Subject", "Tally"]

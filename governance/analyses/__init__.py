"""The parts of a validation. Each is one module, and a plan that leaves one out does not pay for it."""

from collections.abc import Iterable
from importlib import import_module

from governance.analyses.base import Analysis
from governance.metrics import BUILT_IN
from governance.metrics.registry import Metric, Registry, declared_in

_NAMES = (
    "data",
    "model",
    "plausibility",
    "unnamed_columns",
    "timelines",
    "performance",
    "bands",
    "views",
    "segments",
    "exposure",
    "ratings",
    "migration",
    "development",
    "challenger",
    "drift",
    "labels",
    "estimates",
    "leakage",
    "training_overlap",
    "sensitivity",
    "weak_segments",
    "own_metrics",
    "latency",
)
"""Each is the name of a module, and in title case of the analysis in it."""

_MODULES = {name: import_module(f"{__name__}.{name}") for name in _NAMES}
ANALYSES: list[type[Analysis]] = [getattr(_MODULES[name], name.title().replace("_", "")) for name in _NAMES]


def registry(own: Iterable[Metric] = ()) -> Registry:
    """Return a run's metrics: ours, with those that the analyses' modules declare, and then a firm's own."""
    return Registry([*BUILT_IN, *(one for module in _MODULES.values() for one in declared_in(module)), *own])

import numpy as np
import pytest

from governance.analyses import REGISTRY
from governance.metrics import Subject, Tally
from governance.record import Costs
from governance.stats.grid import grid_edges
from governance.stats.rows import Rows


@pytest.fixture(scope="session")
def measured():
    """Measure rows in memory, and return a function from a metric's name to its measurement."""

    def measure(labels, scores, threshold=0.5, *, weights=None, amounts=None, costs=None, confidence=0.95):
        weights, amounts = (None if one is None else np.asarray(one, float) for one in (weights, amounts))
        scores = np.asarray(scores, float)
        rows = Rows(scores, {None: scores >= threshold}, weights, amounts)
        tally = Tally.of(np.asarray(labels) == 1, rows, grid_edges([threshold]))
        subject = Subject.of(tally, confidence=confidence, costs=Costs(**costs or {"false_alert": 50}))

        def get(name, **parameters):
            return REGISTRY[name].measure(subject, parameters)[0]

        get.subject = subject
        get.names = [name for name, metric in REGISTRY.items() if not metric.lacks(subject)]
        return get

    return measure

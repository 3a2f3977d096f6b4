import numpy as np
import pytest

from governance.metrics import REGISTRY, Subject, Tally
from governance.record import Costs


@pytest.fixture(scope="session")
def measured():
    """Measure rows in memory, and return a function from a metric's name to its measurement."""

    def measure(labels, scores, threshold=0.5, *, weights=None, amounts=None, costs=None, confidence=0.95):
        weights, amounts = (None if one is None else np.asarray(one, float) for one in (weights, amounts))
        tally = Tally.of(
            np.asarray(labels) == 1, np.asarray(scores, float), threshold, weights=weights, amounts=amounts
        )
        subject = Subject(tally, confidence, costs=Costs(**costs or {"false_alert": 50}))

        def get(name, **parameters):
            return REGISTRY[name].measure(subject, parameters)[0]

        get.subject = subject
        get.names = [name for name, metric in REGISTRY.items() if not metric.lacks(subject)]
        return get

    return measure

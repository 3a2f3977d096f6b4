"""A drawn tally takes shortcuts, and must measure exactly as the repeated rows do."""

import numpy as np
import pytest

from governance.analyses import registry
from governance.metrics.subject import ALWAYS, Subject
from governance.power.drawn_tally import DrawnTally, SortedRows
from governance.stats.grid import grid_edges
from governance.stats.rows import Rows
from governance.stats.tally import Tally


@pytest.mark.parametrize(
    ("seed", "prevalence", "digits"),
    [(0, 0.3, 1), (1, 0.1, 6), (2, 0.02, 2), (3, 0, 2), (4, 1, 2), (5, 0.9, 1)],
)
def test_every_metric_is_that_of_the_repeated_rows(seed, prevalence, digits):
    random = np.random.default_rng(seed)
    scores, labels = np.sort(random.random(300).round(digits)), random.random(300) < prevalence
    pool = Rows(scores, {None: scores >= 0.5, "strict": scores >= 0.9}, amounts=random.random(300))
    members, copies = np.flatnonzero(random.random(300) < 0.6), random.poisson(1, 300)
    taken = members.repeat(copies[members])
    drawn = DrawnTally(SortedRows(labels, pool, members, grid_edges()), copies)
    whole = Tally.of(labels[taken], pool[taken])
    metrics = [metric for metric in registry().values() if set(metric.inputs) <= {*ALWAYS, "amounts"}]
    assert len(metrics) > 20
    for metric in metrics:
        for parameters in ({}, {"threshold": "strict"}) if metric.needs_threshold else ({},):
            ours, theirs = (metric.measure(Subject.of(tally), parameters)[0] for tally in (drawn, whole))
            figures = (np.array([each.low, each.value, each.high], float) for each in (ours, theirs))
            np.testing.assert_allclose(*figures, rtol=1e-12, err_msg=metric.name)
            assert metric.support(Subject.of(drawn)) == metric.support(Subject.of(whole))

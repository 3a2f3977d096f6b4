"""A drawn tally takes shortcuts, and must measure exactly as the repeated rows do."""

from types import SimpleNamespace

import numpy as np
import pytest

from governance.analyses import registry
from governance.metrics.subject import ALWAYS, Subject
from governance.power.at_once import Holdouts, can_measure
from governance.power.drawn_tally import DrawnTally, SortedRows
from governance.power.draws import figures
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
            both = (np.array([each.low, each.value, each.high], float) for each in (ours, theirs))
            np.testing.assert_allclose(*both, rtol=1e-12, err_msg=metric.name)
            assert metric.support(Subject.of(drawn)) == metric.support(Subject.of(whole))


@pytest.mark.parametrize(("prevalence", "digits"), [(0.3, 1), (0.1, 6), (0, 2), (1, 2), (0.9, 1)])
@pytest.mark.parametrize("mean_copies", [0.05, 3])
def test_holdouts_measured_at_once_get_the_metrics_own_figures(prevalence, digits, mean_copies):
    random = np.random.default_rng(digits)
    scores = np.sort(random.random(100).round(digits))
    labels = random.random(100) < (prevalence if digits < 6 else scores**8)
    pool = Rows(scores, {None: scores >= 0.5, "strict": scores >= 0.9})
    members, copies = np.flatnonzero(random.random(100) < 0.7), random.poisson(mean_copies, (15, 100))
    holdouts = Holdouts(SortedRows(labels, pool, members, grid_edges()), copies)
    taken = [members.repeat(each[members]) for each in copies]
    subjects = [Subject.of(Tally.of(labels[rows], pool[rows])) for rows in taken]
    metrics = list(filter(can_measure, registry().values()))
    assert len(metrics) == 6
    for metric in metrics:
        for threshold in (None, "strict") if metric.needs_threshold else (None,):
            parameters = {"threshold": threshold} if threshold else {}
            requirement = SimpleNamespace(definition=metric, parameters=parameters)
            expected = [figures(requirement, SimpleNamespace(confidence=0.9), each) for each in subjects]
            np.testing.assert_allclose(
                holdouts.figures(metric, threshold, 0.9),
                np.array(expected, float),
                1e-9,
                1e-12,
                err_msg=metric.name,
            )

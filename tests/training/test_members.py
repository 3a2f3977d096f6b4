import numpy as np
import pytest

from governance.models.bundle.encoding import LARGEST
from governance.models.bundle.members import MEMBERS
from governance.training.folds import assign_folds
from governance.training.members import Experiment, single_threaded, train_members
from governance.training.parameters import ForestParameters, NetworkParameters, XGBoostParameters


def table(rows, seed, signal=1.0):
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(rows, 4)).astype(np.float32)
    matrix[:, 1] = matrix[:, 1].round()
    gap = random.random(rows) < 0.2
    labels = signal * (matrix[:, 0] + 2 * gap) + random.normal(size=rows) > 1
    matrix[gap, 2] = np.nan
    return matrix, labels


def experiment(matrix, labels):
    return Experiment(matrix, labels, assign_folds(matrix, labels, 3, 0), 1, 0)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("xgboost", XGBoostParameters(n_estimators=40)),
        ("focal_network", NetworkParameters(epochs=2)),
        ("random_forest", ForestParameters(n_estimators=12)),
        ("random_forest", ForestParameters(n_estimators=12, splitter="random", min_samples_leaf=1)),
        ("random_forest", ForestParameters(n_estimators=2, min_samples_leaf=1000)),
    ],
)
def test_a_stored_member_scores_as_its_library_does(name, parameters):
    with single_threaded(with_torch=name == "focal_network"):
        fitted = experiment(*table(500, 0)).fit(name, parameters)
        rows, _ = table(300, 1)
        rows[:20, 0], rows[20:30], rows[30:40] = np.nan, LARGEST, -LARGEST
        rows[40:80, 1] += 0.5  # Exactly on the forest's cuts.
        rows[80:120, 1] = np.nextafter(rows[40:80, 1], np.float32(9))
        stored = MEMBERS[name].load(fitted.stored())
        stored.set_threads(1)
        together = stored.margins(rows)

        assert together == pytest.approx(fitted.margins(rows), rel=2e-5, abs=2e-5)
        assert [stored.margins(row[None])[0] for row in rows] == pytest.approx(together, rel=0, abs=1e-12)


def test_copies_of_a_row_share_a_fold_and_events_are_dealt_evenly():
    matrix, labels = table(300, 0)
    fold = assign_folds(np.vstack([matrix, matrix + np.float32(0)]), np.tile(labels, 2), 4, 0)
    assert (fold[:300] == fold[300:]).all()
    assert np.ptp(np.bincount(fold[:300][labels])) <= 1


def test_out_of_fold_margins_know_nothing_of_random_labels_even_when_rows_repeat():
    matrix, labels = table(600, 0, signal=0)
    matrix, labels = np.tile(matrix, (3, 1)), np.tile(labels, 3)
    trained = train_members(
        experiment(matrix, labels), {"random_forest": ForestParameters(n_estimators=10)}, 1
    )
    assert np.corrcoef(trained.members["random_forest"].margins(matrix), labels)[0, 1] > 0.7
    assert abs(np.corrcoef(trained.out_of_fold["random_forest"], labels)[0, 1]) < 0.15

import numpy as np
import polars as pl
import pytest

from governance.engine.sample import Reservoir
from governance.tables import ROW

ROWS = pl.DataFrame({ROW: np.arange(1, 5001), "size": np.linspace(0.01, 1, 5000) ** 4 + 0.01})


def drawn(batch_rows, seed=0, most=400):
    total = Reservoir(0)
    for rows in ROWS.iter_slices(batch_rows):
        total += Reservoir.of(rows, rows["size"].to_numpy(), most, seed)
    return total.drawn()


def test_the_sample_does_not_depend_on_the_batches():
    assert drawn(37)[0].equals(drawn(5000)[0]) and not drawn(5000, seed=1)[0].equals(drawn(5000)[0])


def test_the_weights_add_up_to_the_table_on_average():
    assert np.mean([drawn(5000, seed)[1].sum() for seed in range(200)]) == pytest.approx(5000, rel=0.03)


def test_a_small_table_is_kept_whole():
    rows, weights = drawn(999, most=5000)
    assert rows.equals(ROWS) and set(weights) == {1}

import os

import numpy as np
import pandas as pd
import polars as pl
import pytest

from governance.models import load_model
from governance.plan import HoldoutSpec
from governance.plan.model import ModelSpec
from governance.tables import ROW, Reader, open_table

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@pytest.fixture
def loans():
    """Features with gaps, text categories out of alphabetical order and integer ones, and a 0/1 label."""
    random = np.random.default_rng(7)
    size = 600
    table = pd.DataFrame(
        {
            "income": random.normal(size=size),
            "region": pd.Categorical(
                random.choice(["west", "east", "north"], size), ["west", "east", "north"]
            ),
            "debt": random.normal(size=size),
            "branch": pd.Categorical(random.choice([30, 10, 20], size)),
        }
    )
    odds = table.debt - 2 * table.income + 2 * (table.region == "east") - 2 * (table.branch == 20) - 1
    label = (random.random(size) < 1 / (1 + np.exp(-odds))).astype(int)
    table.loc[random.random(size) < 0.1, "income"] = np.nan
    table.loc[random.random(size) < 0.1, "region"] = np.nan
    return table, label


@pytest.fixture
def opened(tmp_path):
    """Load a model from the test's folder, with plan keys as keywords."""

    def load(path, positive=None, header=(), **keys):
        return load_model(ModelSpec(path=str(path), **keys), tmp_path, positive, header=header)

    return load


@pytest.fixture
def scored(tmp_path):
    """Score a pandas frame as a run would: from a CSV file, whose columns are in another order."""

    def score(model, table):
        path = tmp_path / "holdout.csv"
        table[table.columns[::-1]].assign(other=1).to_csv(path, index=False)
        needs = {need.column: need for need in model.features}
        rows, _ = Reader(open_table(path, HoldoutSpec()), needs).read_all()
        return model.predict(rows.drop(ROW).select(pl.col(name) for name in needs))

    return score

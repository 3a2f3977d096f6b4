import numpy as np
import polars as pl
import pytest

from governance.training import train

QUICK = "members: {xgboost: {n_estimators: 20, learning_rate: 0.3, max_depth: 2}}\nfolds: 3\n"


@pytest.fixture(scope="session")
def loans():
    """Loans whose true probability of default is known, with gaps, categories and a rare category."""

    def make(rows=900, seed=0, intercept=-2.0):
        random = np.random.default_rng(seed)
        debt, age = random.normal(size=rows), random.integers(20, 70, rows)
        job = random.choice(["office", "sales", "other"], rows)
        truth = 1 / (1 + np.exp(-(intercept + 1.5 * debt + (job == "sales"))))
        frame = pl.DataFrame(
            {
                "debt": debt,
                "age": pl.Series(age).scatter(np.arange(0, rows, 9), None),
                "job": pl.Series(job).scatter([3, 4, 5], ["pilot", "judge", None]),
                "loan": random.lognormal(5, 1, rows),
                "bad": (random.random(rows) < truth).astype(int),
            }
        )
        return frame, truth

    return make


@pytest.fixture
def run(tmp_path):
    """Save a frame and a config, and train a bundle in tmp_path/out."""

    def run(frame, data="", rest=QUICK, file="rows.parquet", out="out", **options):
        (frame.write_csv if file.endswith("csv") else frame.write_parquet)(tmp_path / file)
        (tmp_path / "train.yaml").write_text(f"data: {{path: {file}, label: bad, {data}}}\n{rest}")
        return train(tmp_path / "train.yaml", tmp_path / out, **options)

    return run

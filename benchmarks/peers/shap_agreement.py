"""Compare the demo bundle's sampled contributions with the shap library's. Run it where both are installed.

python benchmarks/peers/shap_agreement.py
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import shap
from scipy.special import logit

from governance.commands.score import score
from governance.models.bundle import load_bundle

DEMO = Path(__file__).parents[2] / "examples" / "card-fraud"
ROWS, EXPLAINED, BACKGROUND, RUNS = 600, 10, 8, 120

model = load_bundle(DEMO / "model")
names = [need.column for need in model.features]
holdout = pl.read_parquet(DEMO / "holdout.parquet")
# Half of the compared rows are frauds.
rows = pl.concat([holdout.filter(pl.col("Class") == 1).head(EXPLAINED // 2), holdout.sample(ROWS, seed=0)])
with tempfile.TemporaryDirectory() as folder:
    table, out = Path(folder, "rows.parquet"), Path(folder, "scores.parquet")
    rows.write_parquet(table)
    score(DEMO / "plan.yaml", out, holdout=table, contributions=True)
    ours = pl.read_parquet(out).head(EXPLAINED)


def from_shap(seed):
    """One order and its reverse, against a few background rows. The mean of many such runs is precise."""
    background = rows[names].sample(BACKGROUND, seed=seed).to_numpy()
    explainer = shap.PermutationExplainer(
        lambda matrix: logit(model.predict(pl.DataFrame(matrix, names, orient="row"))), background, seed=seed
    )
    return explainer(rows[names].head(EXPLAINED).to_numpy(), max_evals=2 * len(names) + 1, silent=True).values


theirs = np.mean([from_shap(seed) for seed in range(RUNS)], axis=0)
values = ours.select(f"contribution_{name}" for name in names).to_numpy()
gaps, errors = np.abs(values - theirs), ours["standard_error"].to_numpy()[:, None]
print(f"shap {shap.__version__}: correlation {np.corrcoef(values.ravel(), theirs.ravel())[0, 1]:.4f}")
print(f"within one stated error {(gaps <= errors).mean():.1%}, within two {(gaps <= 2 * errors).mean():.1%}")
print(
    f"mean gap {gaps.mean():.4f}, mean size {np.abs(theirs).mean():.4f}, stated errors "
    f"{errors.ravel().round(3)}"
)

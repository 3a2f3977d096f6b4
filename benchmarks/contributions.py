"""Time `governance score --contributions` against XGBoost's own call on the same rows, on one thread.

python benchmarks/contributions.py [--rows 1000000] [--trees 100] [--depth 5]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import xgboost
from scipy.special import expit

parser = argparse.ArgumentParser(description=__doc__)
for flag, default in (("--rows", 1_000_000), ("--trees", 100), ("--depth", 5)):
    parser.add_argument(flag, type=int, default=default)
arguments = parser.parse_args()

random, names = np.random.default_rng(0), [f"x{place}" for place in range(30)]
matrix = random.standard_normal((arguments.rows, len(names)), np.float32)
training = matrix[:30_000]
labels = random.random(len(training)) < expit(training @ random.normal(0, 0.4, len(names)) - 3)
settings = {"objective": "binary:logistic", "max_depth": arguments.depth, "nthread": 1}
booster = xgboost.train(settings, xgboost.DMatrix(training, labels, feature_names=names), arguments.trees)

with tempfile.TemporaryDirectory() as folder:
    booster.save_model(Path(folder, "model.json"))
    pl.DataFrame(matrix, names).write_parquet(Path(folder, "rows.parquet"))
    Path(folder, "plan.yaml").write_text("model: {path: model.json}\nholdout: {path: rows.parquet}\n")
    command = "-m governance score plan.yaml --out scores.parquet --contributions --threads 1"
    _, status, usage = os.wait4(subprocess.Popen([sys.executable, *command.split()], cwd=folder).pid, 0)
    if status:
        sys.exit("The command failed.")
    ours = pl.read_parquet(Path(folder, "scores.parquet"), columns=range(2, len(names) + 3)).to_numpy()

start = time.process_time()
own = booster.predict(xgboost.DMatrix(matrix, feature_names=names, nthread=1), pred_contribs=True)
own_seconds, seconds = time.process_time() - start, usage.ru_utime + usage.ru_stime
print(f"CPU: {seconds:.1f} s against {own_seconds:.1f} s, {seconds / own_seconds:.2f} times")
print(f"peak memory {usage.ru_maxrss / 1024:.0f} MB, largest difference {np.abs(ours - own).max():.1e}")

"""Read a Parquet file and score it with a bundle on every core, and do nothing else: BUNDLE FILE."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits

from governance.engine.executor import cores
from governance.models.bundle import load_bundle

model = load_bundle(Path(sys.argv[1]))
model.set_threads(1)
rows = pl.read_parquet(sys.argv[2], columns=[need.column for need in model.features])
with threadpool_limits(1), ThreadPoolExecutor(cores()) as pool:
    print(sum(len(scores) for scores in pool.map(model.predict, rows.iter_slices(65_536))))

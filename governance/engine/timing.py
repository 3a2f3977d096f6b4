"""Time a model on the holdout's first rows."""

import statistics
from time import perf_counter

import numpy as np
import polars as pl

from governance.engine.scorer import Scorer
from governance.engine.threads import local_executor
from governance.metrics.subject import Timing
from governance.models import Model
from governance.tables import Reader

CALLS = 1_000
WARM_UP_CALLS = 20
LEAST_CALLS = 100
LATENCY_SECONDS = 10
"""A slow model is timed for this long, or for LEAST_CALLS, instead of for CALLS."""
BATCH_ROWS = 10_000
BATCH_REPEATS = 3


def time_model(scorer: Scorer, model: Model, reader: Reader, threads: int) -> Timing:
    first = next(rows for part in reader.parts for rows in reader.read(part) if rows.height)
    features = scorer.features(first.head(BATCH_ROWS)).rechunk()
    with local_executor([model], 1):
        one_row = _one_row_seconds(scorer, features)
    batch = features[np.arange(BATCH_ROWS) % features.height]
    with local_executor([model], threads) as executor:
        rates = []
        for _ in range(BATCH_REPEATS):
            start = perf_counter()
            rows = sum(len(scores) for scores in executor.results(scorer.predict, iter([batch] * threads)))
            rates.append(rows / (perf_counter() - start))
    return Timing(np.sort(one_row) * 1000, statistics.median(rates), BATCH_ROWS, threads)


def _one_row_seconds(scorer: Scorer, features: pl.DataFrame) -> list[float]:
    seconds: list[float] = []
    deadline = perf_counter() + LATENCY_SECONDS
    for call in range(WARM_UP_CALLS + CALLS):
        row = features.slice(call % features.height, 1)
        start = perf_counter()
        scorer.predict(row)
        seconds.append(perf_counter() - start)
        if start > deadline and len(seconds) >= WARM_UP_CALLS + LEAST_CALLS:
            break
    return seconds[WARM_UP_CALLS:]

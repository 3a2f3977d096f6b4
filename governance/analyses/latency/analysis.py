"""Time a model on the holdout's first rows."""

import statistics
from time import perf_counter

import numpy as np
import polars as pl

from governance import record
from governance.analyses.base import Analysis, Observed, Result
from governance.analyses.latency.metrics import Timing
from governance.engine.scorer import Scorer
from governance.engine.tallying import first_rows
from governance.engine.threads import local_executor
from governance.metrics.subject import Absent
from governance.models import Model, Scores, alike

CALLS = 1_000
WARM_UP_CALLS = 20
LEAST_CALLS = 100
LATENCY_SECONDS = 10
"""A slow model is timed for this long, or for LEAST_CALLS, instead of for CALLS."""
BATCH_ROWS = 10_000
BATCH_REPEATS = 3
QUANTILES = [0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 1.0]


class LatencyAnalysis(Analysis):
    name = "latency"

    def finish(self, collected: None, observed: Observed) -> Result:
        run = observed.run
        if run.scorer.model is None:
            return Result()
        run.progress("Timing the model", 0, None)
        features = run.scorer.features(first_rows(observed.holdout.job, BATCH_ROWS)).rechunk()
        timing, scores = _time(run.scorer, run.scorer.model, features, run.threads)
        if not alike(run.scorer.model, scores, run.scorer.predict(features.head(len(scores)))):
            why = "Single rows get other scores than they do in a batch, so other code would be timed."
            return Result(inputs={"timing": Absent(why)})
        section = record.Latency(
            calls=len(timing.one_row_ms),
            quantiles=QUANTILES,
            milliseconds=np.quantile(timing.one_row_ms, QUANTILES, method="inverted_cdf").tolist(),
            batch_rows=timing.batch_rows,
            batch_threads=timing.threads,
            code=run.scorer.model.one_row_path,
            checked_rows=len(scores),
        )
        return Result(section, inputs={"timing": timing})


def _time(scorer: Scorer, model: Model, features: pl.DataFrame, threads: int) -> tuple[Timing, Scores]:
    with local_executor([model], 1):
        one_row, scores = _one_row_seconds(scorer, features)
    batch = features[np.arange(BATCH_ROWS) % features.height]
    with local_executor([model], threads) as executor:
        rates = []
        for _ in range(BATCH_REPEATS):
            start = perf_counter()
            rows = sum(map(len, executor.results(scorer.predict, iter([batch] * threads))))
            rates.append(rows / (perf_counter() - start))
    return Timing(np.sort(one_row) * 1000, statistics.median(rates), BATCH_ROWS, threads), scores


def _one_row_seconds(scorer: Scorer, features: pl.DataFrame) -> tuple[list[float], Scores]:
    """Return the time of each call, and the scores of the rows that were called for."""
    seconds, scores = [], []
    deadline = perf_counter() + LATENCY_SECONDS
    for call in range(WARM_UP_CALLS + CALLS):
        row = features.slice(call % features.height, 1)
        start = perf_counter()
        scores.append(scorer.predict(row))
        seconds.append(perf_counter() - start)
        if start > deadline and len(seconds) >= WARM_UP_CALLS + LEAST_CALLS:
            break
    return seconds[WARM_UP_CALLS:], np.concatenate(scores[: features.height])

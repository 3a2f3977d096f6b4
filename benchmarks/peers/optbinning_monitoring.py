"""Time optbinning's ScorecardMonitoring on the samples and bins of ../characteristics.py."""

import sys
import time
from pathlib import Path

import pandas as pd
from optbinning import BinningProcess, Scorecard
from optbinning.scorecard import ScorecardMonitoring
from sklearn.linear_model import LogisticRegression

EDGES = [-1.3, -0.8, -0.4, 0.0, 0.4, 0.8, 1.3]

expected, actual = (
    pd.read_parquet(Path(sys.argv[1]) / f"{name}.parquet") for name in ("reference", "holdout")
)
expected_labels, actual_labels = (rows.pop("label").astype(int) for rows in (expected, actual))
fixed = {"user_splits": EDGES, "user_splits_fixed": [True] * len(EDGES), "monotonic_trend": None}
process = BinningProcess(list(expected), binning_fit_params=dict.fromkeys(expected, fixed))
card = Scorecard(process, LogisticRegression()).fit(expected.head(20_000), expected_labels.head(20_000))

start = time.process_time()
monitoring = ScorecardMonitoring(card).fit(actual, actual_labels, expected, expected_labels)
monitoring.psi_variable_table(style="detailed")
print(f"ScorecardMonitoring, in memory: {time.process_time() - start:.2f} CPU seconds")

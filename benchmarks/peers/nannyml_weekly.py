"""Print NannyML's weekly alerts, at its default thresholds, on the worlds that benchmarks.weekly saves.

It watches all rows together. Its realised ROC-AUC takes the approved rows once every chargeback has come,
which is 13 weeks after a week ends.
"""

import os
import sys
import warnings
from collections import defaultdict
from pathlib import Path

# Telemetry must be off before NannyML is imported.
os.environ.update(DO_NOT_TRACK="1", NML_DISABLE_USAGE_LOGGING="1")

import nannyml as nml
import numpy as np
import pandas as pd

COLUMNS = ["live", "velocity", "device_age", "distance", "amount"]
WEEKLY = {"timestamp_column_name": "paid_at", "chunk_period": "W"}
WEEKS_TO_MATURE = 13


def read(path):
    rows = pd.read_parquet(path, columns=[*COLUMNS, "paid_at", "action", "fraud"])
    return rows.assign(paid_at=pd.to_datetime(rows["paid_at"]), approved=rows.pop("action") == "approve")


def alerts(calculator, reference, rows):
    results = calculator.fit(reference).calculate(rows).filter(period="analysis").to_df()
    return results.loc[:, results.columns.get_level_values(-1) == "alert"].to_numpy(bool).any(axis=1)


def main():
    warnings.simplefilter("ignore")
    history, by_world = int(sys.argv[1]), defaultdict(lambda: defaultdict(list))
    for path in map(Path, sys.argv[2:]):
        reference, rows = read(path.with_suffix(".reference")), read(path)
        rows = rows[rows["paid_at"] >= rows["paid_at"].min() + pd.Timedelta(weeks=history)].reset_index(
            drop=True
        )
        outcomes = nml.PerformanceCalculator(
            metrics=["roc_auc"],
            problem_type="classification_binary",
            y_true="fraud",
            y_pred_proba="live",
            **WEEKLY,
        )
        approved = (table[table["approved"]].reset_index(drop=True) for table in (reference, rows))
        seen = by_world[path.stem.partition("-")[0]]
        seen["drift"].append(alerts(nml.UnivariateDriftCalculator(COLUMNS, **WEEKLY), reference, rows))
        seen["missing values"].append(alerts(nml.MissingValuesCalculator(COLUMNS, **WEEKLY), reference, rows))
        seen["ROC-AUC"].append(alerts(outcomes, *approved))
    for world, seen in by_world.items():
        for name, trials in seen.items():
            flags, wait = np.array(trials), WEEKS_TO_MATURE if name == "ROC-AUC" else 0
            first = np.where(flags.any(axis=1), flags.argmax(axis=1) + 1 + wait, np.inf)
            print(
                f"{world}, {name}: alerts in {flags.any(axis=1).sum()} of {len(flags)} trials and "
                f"{flags.mean():.1%} of weeks; the first after a median of {np.median(first):g} weeks"
            )


if __name__ == "__main__":
    main()

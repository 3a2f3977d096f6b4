"""Print point values of the usual metrics as JSON, using scikit-learn and pandas."""

import argparse
import json

import numpy as np
import pandas as pd
from sklearn import metrics

THRESHOLD = 0.5
BINS = 10
VALUE = {"tn": 0, "fp": -5, "fn": -100, "tp": 95}


def expected_calibration_error(label, score):
    """Row-weighted mean of |event rate - mean score| over equal-width bins."""
    bins = np.minimum((score * BINS).astype(int), BINS - 1)
    return np.abs(np.bincount(bins, weights=label - score)).sum() / len(label)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", metavar="IN.parquet")
    args = parser.parse_args()

    frame = pd.read_parquet(args.input, columns=["label", "score"])
    label, score = frame["label"].to_numpy(), frame["score"].to_numpy()
    matrix = metrics.confusion_matrix(label, score >= THRESHOLD, labels=[0, 1])
    counts = dict(zip(["tn", "fp", "fn", "tp"], matrix.ravel().tolist(), strict=True))
    result = {
        "rows": len(frame),
        "average_precision": metrics.average_precision_score(label, score),
        "roc_auc": metrics.roc_auc_score(label, score),
        **counts,
        "brier": metrics.brier_score_loss(label, score),
        "log_loss": metrics.log_loss(label, score),
        "ece": expected_calibration_error(label, score),
        "net_utility": sum(VALUE[cell] * count for cell, count in counts.items()),
    }
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()

"""Choose a threshold with MAPIE on each of some holdouts, and print them with the CPU time as JSON."""

import json
import sys
import time
import warnings

import numpy as np
from mapie.risk_control import BinaryClassificationController

SETTINGS = {
    "MAPIE's defaults, 95%": {"confidence_level": 0.95},
    "MAPIE, a fixed sequence, 97.5%": {"confidence_level": 0.975, "fwer_method": "fixed_sequence"},
}

file, metric, limit = sys.argv[1:]
holdouts, results = dict(np.load(file)), {}
warnings.simplefilter("ignore")  # it warns of each holdout on which no threshold is valid
for name, settings in SETTINGS.items():
    start, thresholds = time.process_time(), []
    for labels, scores in zip(holdouts["labels"], holdouts["scores"], strict=True):
        controller = BinaryClassificationController(
            lambda scores: np.column_stack([1 - scores, scores]),
            risk="fpr" if metric == "false_alert_rate" else metric,
            target_level=float(limit),
            best_predict_param_choice="recall",
            **settings,
        )
        thresholds.append(controller.calibrate(scores, labels.astype(int)).best_predict_param)
    results[name] = thresholds, time.process_time() - start
print(json.dumps(results))

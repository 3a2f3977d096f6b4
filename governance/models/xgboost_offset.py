"""The sign that an XGBoost model was trained on top of a `base_margin`, which its file does not keep."""

import json
import math
from typing import Any

_LEAST_STEP, _LEAST_ERRORS = 0.5, 4
"""In log-odds and in standard errors: more than drawing a subsample of the rows would explain."""


def had_base_margin(booster: Any) -> bool:
    """Whether the first tree shows that training used a `base_margin`.

    Where XGBoost fits the intercept, the first tree's root is near zero unless rows started from other
    margins. Margins that were right on average, and a `base_score` that was set by hand, leave no sign.
    """
    learner = json.loads(booster[:1].save_raw("json"))["learner"]
    settings, tree = learner["learner_model_param"], learner["gradient_booster"]["model"]["trees"][0]
    base, step = float(settings["base_score"].strip("[]")), tree["base_weights"][0]
    if settings.get("boost_from_average") != "1" or base == 0.5 or not 0 < base < 1:
        return False
    # XGBoost 2 fitted the intercept by one Newton step from 0, which falls short in just this way.
    intercept, mean = math.log(base / (1 - base)), base + step * base * (1 - base)
    if abs(intercept) <= 2 and abs(4 * mean - 2 - intercept) < 0.25:
        return False
    return bool(abs(step) > _LEAST_STEP and step**2 * tree["sum_hessian"][0] > _LEAST_ERRORS**2)

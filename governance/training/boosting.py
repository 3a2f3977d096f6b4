"""The XGBoost member."""

import numpy as np
import xgboost

from governance.models.base import Scores
from governance.models.bundle.encoding import Matrix
from governance.training.fitted import LabelArray
from governance.training.parameters import XGBoostParameters


class FittedBoosting:
    def __init__(
        self,
        parameters: XGBoostParameters,
        matrix: Matrix,
        labels: LabelArray,
        weights: Scores | None,
        seed: int,
    ) -> None:
        settings = parameters.model_dump(exclude={"n_estimators"})
        # A first Newton step on a few rare events can be enormous; max_delta_step bounds it.
        settings |= {"objective": "binary:logistic", "max_delta_step": 5, "nthread": 1, "seed": seed}
        rows = xgboost.QuantileDMatrix(matrix, label=labels, weight=weights, nthread=1)
        self._booster = xgboost.train(settings, rows, parameters.n_estimators)

    def margins(self, matrix: Matrix) -> Scores:
        rows = xgboost.DMatrix(matrix, nthread=1)
        return np.asarray(self._booster.predict(rows, output_margin=True), np.float64)

    def stored(self) -> bytes:
        return bytes(self._booster.save_raw("ubj"))

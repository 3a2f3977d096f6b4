"""The model's final scores on the whole holdout: ranking, calibration and money."""

import numpy as np

from governance.analyses.base import Analysis, Observed, Result
from governance.metrics import exhibits
from governance.record import Hindsight, ThresholdCurve
from governance.stats.scale import Scale


class PerformanceAnalysis(Analysis):
    name = "performance"

    def finish(self, collected: None, observed: Observed) -> Result:
        subject, scorer = observed.subject(), observed.run.scorer
        holdout, complete = observed.run.plan.holdout, not subject.tally.unknown_rows
        # Without the declined rows' outcomes, nothing shows what another threshold would be worth.
        curve = exhibits.threshold_curve(subject, scorer.risk_thresholds.get(None)) if complete else None
        fields = {
            "weighted": bool(holdout.weight or (holdout.propensity and not holdout.declined)),
            "precision_recall": exhibits.precision_recall(subject.tally),
            "roc": exhibits.roc(subject.tally),
            "delong": exhibits.delong(subject.tally, subject.confidence),
            "calibration": exhibits.calibration(subject),
            "threshold_curve": curve and _curve_in_units(curve, scorer.risk_scale),
            "hindsight": _best_in_units(exhibits.hindsight(subject), scorer.risk_scale) if complete else None,
        }
        return Result(fields=fields)


def _curve_in_units(curve: ThresholdCurve, scale: Scale) -> ThresholdCurve:
    values = curve.model_dump() | {"thresholds": scale.own(np.array(curve.thresholds)).tolist()}
    return ThresholdCurve(
        **{
            key: column_values and column_values[:: -1 if scale.safer else 1]
            for key, column_values in values.items()
        }
    )


def _best_in_units(best: Hindsight | None, scale: Scale) -> Hindsight | None:
    if best is None or best.threshold is None:
        return best
    return best.model_copy(update={"threshold": scale.threshold(best.threshold)})

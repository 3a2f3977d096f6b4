"""Tell a level that has moved from a ranking that has, in the rows where outcomes have worsened."""

import numpy as np
import polars as pl

from governance.analyses.remedies.analysis import CHANCE, KeptRows
from governance.analyses.remedies.trials import Trial
from governance.engine.aliases import LABEL
from governance.engine.cluster_hashes import mixed
from governance.metrics.calibration import observed_expected
from governance.metrics.ranking import roc_auc
from governance.policy import Measured
from governance.policy.verdict import Limits
from governance.record import Measurement, Segment
from governance.record.review.cells import parts, split_off_period
from governance.record.review.changes import Worsening
from governance.stats.scale import Scale
from governance.tables import ROW

KEPT_GINI = 0.9
"""A ranking has moved if its Gini is clearly under this share of what it was."""
USUAL_LEVEL = Limits(0.9, 1.1)
"""A level has moved if observed / expected is clearly outside this range."""
FIRST_PERIODS = 4


def worsening(kept: KeptRows, measured: Measured, segment: Segment | None) -> Worsening | None:
    subject = measured.subjects[segment]
    ranking, level = (metric.measure(subject)[0] for metric in (roc_auc, observed_expected))
    if ranking.value is None or ranking.high is None:
        return None
    earlier = _earlier_roc_auc(kept, measured, segment)
    trial, so_far = _trial(kept, segment), subject.get("so_far")
    if so_far and trial.has_enough:
        trial = trial.completed(so_far.share_due)
    threshold = (
        trial.moved_threshold() if trial.has_enough and kept.analysis.scorer.scale == Scale() else None
    )
    return Worsening(
        segment=segment,
        events=roc_auc.events(subject),
        level_moved=USUAL_LEVEL.judge(level, "interval") == "fail",
        ranking_moved=ranking.high < (0.5 + KEPT_GINI * (earlier - 0.5) if earlier else 0.6),
        observed_expected=level.value,
        roc_auc=ranking.value,
        earlier_roc_auc=earlier,
        threshold=threshold,
        regains=trial.regains() if trial.has_enough else [],
    )


def _earlier_roc_auc(kept: KeptRows, measured: Measured, segment: Segment | None) -> float | None:
    """Return the segment's best-founded earlier ROC-AUC: its first periods', or else the reference's.

    A reference that the model was trained on flatters it, so the log's own past comes first.
    """
    time = next((division.column for division in measured.divisions if division.is_time), None)
    rows, period = split_off_period(segment, time)
    first: list[Measurement] = []
    for other in measured.by_column[segment.column] if segment and period else []:
        own_rows, own_period = split_off_period(other, time)
        if own_rows == rows and own_period and own_period < (period or "") and len(first) < FIRST_PERIODS:
            first += [own for own in roc_auc.measure(measured.subjects[other]) if own.low is not None]
    now = roc_auc.measure(measured.subjects[segment])[0].high or 1
    past = float(np.median([own.value or 0 for own in first])) if first else None
    reference = roc_auc.measure(kept.reference)[0].value if kept.reference and rows is None else None
    # The first periods may be from after the change, too.
    if reference and (past is None or (past <= now and reference < 0.999)):
        return reference
    return past


def _trial(kept: KeptRows, segment: Segment | None) -> Trial:
    analysis, table = kept.analysis, kept.rows
    for part in parts(segment) if segment else []:
        table = table.filter(pl.col(analysis.marks[part.column]).eq_missing(part.value))
    rows, labels = analysis.scorer.rows(table), table[LABEL].to_numpy()
    weights = (1 if rows.weights is None else rows.weights) / table[CHANCE].to_numpy()
    units = table[ROW].to_numpy().astype(np.uint64) if rows.clusters is None else rows.clusters
    return Trial(
        labels,
        rows.scores.astype(float),
        weights,
        first_half=mixed(mixed(units)) % 2 == 0,
        features=table.select(list(analysis.features)),
        is_probability=rows.probability,
        threshold=analysis.scorer.risk_thresholds.get(None),
    )

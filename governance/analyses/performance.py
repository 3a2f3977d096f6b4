"""The model's final scores on the whole holdout: ranking, calibration and money."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from governance.analyses.base import Analysis, Observed, Result
from governance.formatting import Unit, counted, figure
from governance.metrics import exhibits
from governance.metrics.calibration import ece
from governance.metrics.subject import Subject
from governance.policy.caveats import Gravity, Said
from governance.record import Hindsight, Record, ThresholdCurve
from governance.stats.scale import Scale

FEW_EVENTS = 200
LARGEST = 5


class Performance(Analysis):
    name = "performance"

    def finish(self, collected: None, observed: Observed) -> Result:
        subject, scorer = observed.subject(), observed.run.scorer
        curve = exhibits.threshold_curve(subject, scorer.risk_thresholds.get(None))
        fields = {
            "weighted": observed.run.plan.holdout.weight is not None,
            "precision_recall": exhibits.precision_recall(subject.tally),
            "roc": exhibits.roc(subject.tally),
            "delong": exhibits.delong(subject.tally, subject.confidence),
            "calibration": exhibits.calibration(subject),
            "threshold_curve": curve and _curve_in_units(curve, scorer.risk_scale),
            "hindsight": _best_in_units(exhibits.hindsight(subject), scorer.risk_scale),
        }
        return Result(fields=fields)

    def caveats(self, record: Record, subject: Subject) -> Iterator[Said]:
        yield from _correction(record)
        yield from _evidence(record, subject)
        yield from _ece_limits(record, subject)
        yield from _amounts(subject)


def _curve_in_units(curve: ThresholdCurve, scale: Scale) -> ThresholdCurve:
    values = curve.model_dump() | {"thresholds": scale.own(np.array(curve.thresholds)).tolist()}
    return ThresholdCurve(**{key: own and own[:: -1 if scale.safer else 1] for key, own in values.items()})


def _best_in_units(best: Hindsight | None, scale: Scale) -> Hindsight | None:
    if best is None or best.threshold is None:
        return best
    return best.model_copy(update={"threshold": scale.threshold(best.threshold)})


def _correction(record: Record) -> Iterator[Said]:
    rate = record.model.negative_sampling_rate
    if rate is not None:
        yield Said(
            Gravity.SERIOUS,
            "correction",
            f"The scores were corrected for downsampling, at a negative sampling rate of {rate:g}. "
            "The results hold only if the same correction is applied in use.",
        )
    # Points and grades are set to a PD by design, and no sampling rate can correct them.
    raw = not (record.model.scale or record.model.master_scale)
    if raw and (implied := record.calibration and record.calibration.implied_sampling_rate):
        value, low, high = (figure(end, "number") for end in (implied.value, implied.low, implied.high))
        remedy = (
            ""
            if record.model.training or rate
            else " If so, set model.negative_sampling_rate to the true share."
        )
        yield Said(
            Gravity.SERIOUS,
            "downsampling",
            "The scores seem too high by a constant shift in log-odds. That looks like uncorrected "
            f"downsampling, with a share of about {value} ({low} to {high}) of non-events kept"
            f"{' on top of the correction' if rate else ''}.{remedy}",
        )


def _evidence(record: Record, subject: Subject) -> Iterator[Said]:
    tally, recall, ranking = subject.tally, record.measurement("recall"), record.measurement("roc_auc")
    if subject.get("labels"):
        return
    if not tally.event_rows or not tally.other_rows:
        missing = "non-events" if tally.event_rows else "events"
        text = f"The holdout has no {missing}, so nothing shows that the model tells the classes apart."
        yield Said(Gravity.SERIOUS, "one_class", text)
    elif (draws := record.clusters.event_clusters if record.clusters else tally.event_rows) < FEW_EVENTS:
        few = counted(tally.event_rows, "event") + (
            f" in {counted(draws, 'cluster')}" if record.clusters else ""
        )
        shown, name, unit = (recall, "recall", "share") if recall else (ranking, "ROC-AUC", "number")
        if shown and shown.low is not None:
            low, high = (figure(end, cast(Unit, unit)) for end in (shown.low, shown.high))
            yield Said(
                Gravity.NOTABLE,
                "few_events",
                f"With {few}, {name} could be anywhere from {low} to {high}. So few cannot show a difference "
                "of a few points between two models, or between two kinds of event.",
            )
        elif draws < 2:
            text = f"With {few}, {name} has no interval, so nothing shows how far off it may be."
            yield Said(Gravity.GRAVE, "few_events", text)


def _ece_limits(record: Record, subject: Subject) -> Iterator[Said]:
    for finding in record.findings:
        if finding.metric != ece.name or finding.at_most is None or record.calibration is None:
            continue
        if finding.checks[0].measurement.segment or finding.checks[0].measurement.value is None:
            continue
        limit, zero = finding.at_most, record.calibration.ece_all_zero
        _, noise = exhibits.ece_noise(subject, **finding.checks[0].measurement.parameters)  # type: ignore[arg-type]
        lead = f"The ECE limit of '{finding.id}', {limit:g},"
        if limit >= zero:
            yield Said(
                Gravity.NOTABLE,
                "ece_limit_blind",
                f"{lead} cannot tell a calibrated model from one that scores every row 0, "
                f"which gets {figure(zero, 'number', limits=[limit])}.",
            )
        if limit < noise and finding.evidence != "not_rejected":
            yield Said(
                Gravity.NOTABLE,
                "ece_limit_below_noise",
                f"{lead} is below the noise: a perfectly calibrated model could get "
                f"{figure(noise, 'number', limits=[limit])} on these rows by chance.",
            )


def _amounts(subject: Subject) -> Iterator[Said]:
    tally = subject.tally
    if tally.events.amounts is None or tally.event_rows < 4 * LARGEST:
        return
    values = tally.events.amounts * tally.event_weights
    whole, top = float(values.sum()), float(np.partition(values, -LARGEST)[-LARGEST:].sum())
    if top > whole / 3:
        yield Said(
            Gravity.MINOR,
            "large_amounts",
            f"The {LARGEST} largest events hold {figure(top / whole, 'share')} of the amount, so the money "
            "figures turn on whether those few are caught.",
        )

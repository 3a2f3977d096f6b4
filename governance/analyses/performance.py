"""The model's final scores on the whole holdout: ranking, calibration and money."""

from collections.abc import Iterator

import numpy as np

from governance.analyses.base import Analysis, Observed, Result
from governance.formatting import counted, figure
from governance.metrics import exhibits
from governance.metrics.calibration import ece
from governance.metrics.subject import Subject
from governance.policy.caveats import Gravity, Said
from governance.record import Record

FEW_EVENTS = 200
LARGEST = 5


class Performance(Analysis):
    name = "performance"

    def finish(self, collected: None, observed: Observed) -> Result:
        subject = observed.subject()
        fields = {
            "weighted": subject.tally.weighted,
            "precision_recall": exhibits.precision_recall(subject.tally),
            "roc": exhibits.roc(subject.tally),
            "delong": exhibits.delong(subject.tally, subject.confidence),
            "calibration": exhibits.calibration(subject),
            "threshold_curve": exhibits.threshold_curve(subject, observed.run.scorer.threshold),
            "hindsight": exhibits.hindsight(subject),
        }
        models = (one.model for one in (observed.run.scorer, observed.run.rival) if one and one.model)
        assumed = [
            Said(Gravity.SERIOUS, "model_assumption", text) for one in models for text in one.assumptions
        ]
        return Result(fields=fields, caveats=assumed)

    def caveats(self, record: Record, subject: Subject) -> Iterator[Said]:
        yield from _correction(record)
        yield from _evidence(record, subject)
        yield from _ece_limits(record, subject)
        yield from _amounts(subject)
        if record.model.training and record.model.threshold_source == "plan":
            text = "The threshold is the plan's, not the one that the bundle chose out of fold."
            yield Said(Gravity.MINOR, "threshold", text)


def _correction(record: Record) -> Iterator[Said]:
    rate = record.model.negative_sampling_rate
    if rate is not None:
        yield Said(
            Gravity.SERIOUS,
            "correction",
            f"The scores were corrected for downsampling, at a negative sampling rate of {rate:g}. "
            "The results hold only if the same correction is applied in use.",
        )
    if implied := record.calibration.implied_sampling_rate:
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
    tally, recall = subject.tally, record.measurement("recall")
    if not tally.event_rows or not tally.other_rows:
        missing = "non-events" if tally.event_rows else "events"
        text = f"The holdout has no {missing}, so nothing shows that the model tells the classes apart."
        yield Said(Gravity.SERIOUS, "one_class", text)
    elif tally.event_rows < FEW_EVENTS and recall:
        yield Said(
            Gravity.NOTABLE,
            "few_events",
            f"With {counted(tally.event_rows, 'event')}, recall could be anywhere from "
            f"{figure(recall.low, 'share')} to {figure(recall.high, 'share')}. So few cannot show a "
            "difference of a few points between two models, or how the model does on any one kind of event.",
        )
    if (ranking := record.measurement("roc_auc")) and ranking.high is not None and ranking.high < 0.5:
        text = (
            "Events score lower than non-events. "
            "Check that holdout.positive and the model mean the same class."
        )
        yield Said(Gravity.GRAVE, "reversed", text)


def _ece_limits(record: Record, subject: Subject) -> Iterator[Said]:
    for finding in record.findings:
        if finding.metric != ece.name or finding.at_most is None or finding.checks[0].measurement.segment:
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
        if limit < noise:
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

"""What a reader must know before trusting the decision, in plain sentences and gravest first."""

from collections.abc import Iterator

import numpy as np

from governance.formatting import counted, figure
from governance.metrics import REGISTRY, Subject
from governance.metrics.exhibits import ece_noise
from governance.record import Caveat, Record

FEW_EVENTS = 200
LARGEST = 5

Said = Iterator[tuple[str, str]]


def caveats(record: Record, subject: Subject, assumptions: list[str]) -> list[Caveat]:
    said = (
        *_left_out(record),
        *_odd_limits(record),
        *_correction(record),
        *(("model_assumption", text) for text in assumptions),
        *_evidence(record, subject),
        *_gaps(record),
        *_ece_limits(record, subject),
        *_independence(record),
        *_amounts(record, subject),
        *_arrangements(record),
    )
    return [Caveat(topic=topic, text=text) for topic, text in said]


def _left_out(record: Record) -> Said:
    table = record.holdout
    if table.set_aside_rows:
        yield (
            "set_aside",
            "Set aside for breaking a schema rule: "
            f"{table.set_aside_rows:,} of {table.rows_read:,} rows, with "
            f"{counted(table.set_aside_events, 'event')} and "
            f"{counted(table.set_aside_unlabelled, 'unlabelled row')}. "
            f"No figure includes them.{_if_all_were_false_alerts(record)}",
        )
    if table.immature_rows:
        yield (
            "immature",
            "Left out because their outcome is not known yet: "
            f"{counted(table.immature_rows, 'row')} dated after "
            f"{table.mature_until}, with {counted(table.immature_events, 'event')} so far.",
        )


def _if_all_were_false_alerts(record: Record) -> str:
    """Rows that break a rule are often the odd ones that a model alerts on."""
    caught, raised = (record.measurement(name) for name in ("true_positives", "false_positives"))
    others = record.holdout.set_aside_rows - record.holdout.set_aside_events
    if record.weighted or not others or not (caught and caught.value and raised):
        return ""
    worst = caught.value / (caught.value + (raised.value or 0) + others)
    return (
        f" If the non-events among them were all false alerts, precision would be {figure(worst, 'share')}."
    )


def _correction(record: Record) -> Said:
    rate = record.model.negative_sampling_rate
    if rate is not None:
        yield (
            "correction",
            f"The scores were corrected for downsampling, at a negative sampling rate of {rate:g}. "
            "The results hold only if the same correction is applied in use.",
        )
    if implied := record.calibration.implied_sampling_rate:
        value, low, high = (figure(end, "number") for end in (implied.value, implied.low, implied.high))
        yield (
            "downsampling",
            "The scores seem too high by a constant shift in log-odds. That looks like uncorrected "
            "downsampling, with "
            f"a share of about {value} ({low} to {high}) of non-events "
            f"kept{' on top of the correction' if rate else ''}."
            + (
                ""
                if record.model.training or rate
                else " If so, set model.negative_sampling_rate to the true share."
            ),
        )


def _evidence(record: Record, subject: Subject) -> Said:
    tally, recall = subject.tally, record.measurement("recall")
    if not tally.event_rows or not tally.other_rows:
        missing = "non-events" if tally.event_rows else "events"
        yield (
            "one_class",
            f"The holdout has no {missing}, so nothing shows that the model tells the classes apart.",
        )
    elif tally.event_rows < FEW_EVENTS and recall:
        yield (
            "few_events",
            f"With {counted(tally.event_rows, 'event')}, recall could be anywhere from "
            f"{figure(recall.low, 'share')} "
            f"to {figure(recall.high, 'share')}. So few cannot show a difference of a few points "
            "between two models, "
            "or how the model does on any one kind of event.",
        )
    if (ranking := record.measurement("roc_auc")) and ranking.high is not None and ranking.high < 0.5:
        yield (
            "reversed",
            (
                "Events score lower than non-events. "
                "Check that holdout.positive and the model mean the same class."
            ),
        )
    if fragile := [
        one.id for one in record.findings if one.status == "pass" and any(c.fragile for c in one.checks)
    ]:
        yield (
            "fragile",
            f"Passed on the estimate only, with an interval that crosses the limit: {_listed(fragile)}. "
            "Another holdout could fail.",
        )


def _gaps(record: Record) -> Said:
    for division in record.divisions:
        if division.empty:
            yield (
                "empty_segments",
                f"No row has {division.column} in: {_listed(division.empty)}. No finding covers them.",
            )


def _ece_limits(record: Record, subject: Subject) -> Said:
    zero = record.calibration.ece_all_zero
    for finding in record.findings:
        if finding.metric != "ece" or finding.at_most is None or finding.checks[0].measurement.segment:
            continue
        limit = finding.at_most
        _, noise = ece_noise(subject, **finding.checks[0].measurement.parameters)  # type: ignore[arg-type]
        if limit >= zero:
            yield (
                "ece_limit_blind",
                f"The ECE limit of '{finding.id}', {limit:g}, cannot tell a calibrated model from "
                "one that scores "
                f"every row 0, which gets {figure(zero, 'number', limits=[limit])}.",
            )
        if limit < noise:
            yield (
                "ece_limit_below_noise",
                f"The ECE limit of '{finding.id}', {limit:g}, is below the noise: "
                "a perfectly calibrated model "
                f"could get {figure(noise, 'number', limits=[limit])} on these rows by chance.",
            )


def _independence(record: Record) -> Said:
    overlap, events = record.measurement("overlap_rows"), record.measurement("overlap_events")
    if overlap is None or overlap.value is None:
        why = "there are no features to compare" if record.reference else "the plan has no reference"
        yield (
            "overlap_unchecked",
            f"This run did not check for overlap with the training data, because {why}.",
        )
    elif overlap.value and events:
        yield (
            "overlap",
            f"The reference has the same features as {counted(int(overlap.value), 'holdout row')} "
            f"({counted(int(events.value or 0), 'event')}). The leakage section gives the results "
            "without them.",
        )
    if (ids := record.measurement("shared_ids")) and ids.value:
        yield "shared_ids", f"The reference has the id of {counted(int(ids.value), 'holdout row')} too."
    if (alone := record.measurement("single_feature_auc")) and (alone.value or 0) >= 0.99:
        yield (
            "leaky_feature",
            f"The feature {alone.note} alone predicts the label almost perfectly (ROC-AUC "
            f"{figure(alone.value, 'number')}). Check that it is known at the time of scoring.",
        )


def _amounts(record: Record, subject: Subject) -> Said:
    if subject.amounts is None or subject.tally.event_rows < 4 * LARGEST:
        return
    values = subject.amounts * subject.tally.event_weights
    whole, top = float(values.sum()), float(np.partition(values, -LARGEST)[-LARGEST:].sum())
    if top > whole / 3:
        yield (
            "large_amounts",
            f"The {LARGEST} largest events hold {figure(top / whole, 'share')} of the amount, so the money "
            "figures turn on whether those few are caught.",
        )


def _arrangements(record: Record) -> Said:
    passed = {finding.id for finding in record.findings if finding.status == "pass"}
    for use in record.waivers:
        if not use.applied and use.waiver.requirement not in passed:
            yield (
                "waiver_unused",
                f"The waiver of '{use.waiver.requirement}' waives nothing. {use.explanation}",
            )
    if record.model.training and record.model.threshold_source == "plan":
        yield "threshold", "The threshold is the plan's, not the one that the bundle chose out of fold."
    if record.weighted:
        yield (
            "weights",
            "Rows have sampling weights: rates, counts of alerts and amounts stand for the population.",
        )


def _odd_limits(record: Record) -> Said:
    vacuous, backwards = [], []
    for finding in record.findings:
        if finding.metric is None:
            continue
        metric = REGISTRY[finding.metric]
        if finding.at_least in (None, metric.bounds[0]) and finding.at_most in (None, metric.bounds[1]):
            vacuous.append(finding.id)
        guard = {"higher": finding.at_least, "lower": finding.at_most}.get(metric.better, 0)
        # A challenger's gain is rightly limited from either side.
        if guard is None and "challenger" not in metric.needs:
            backwards.append(finding.id)
    if backwards:
        yield (
            "limit_backwards",
            f"A worse model would pass more easily. "
            f"Check that at_least and at_most are not swapped in: {_listed(backwards)}.",
        )
    if vacuous:
        yield "limit_vacuous", f"No value could break the limits of: {_listed(vacuous)}."


def _listed(ids: list[str], most: int = 5) -> str:
    return ", ".join(ids[:most]) + (f" and {len(ids) - most} more" if len(ids) > most else "")

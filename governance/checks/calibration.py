"""Calibration: corrections of the scores, and limits that cannot judge it."""

from collections.abc import Iterator

from governance.checks.registry import Sign, check
from governance.checks.wording import Phrase
from governance.formatting import figure
from governance.metrics import exhibits
from governance.metrics.calibration import ece
from governance.metrics.subject import Subject
from governance.record import Finding, Record


@check(
    "note",
    "The scores were corrected for downsampling, at a negative sampling rate of {rate:g}.",
    "The results hold only if the same correction is applied in use.",
)
def correction(record: Record) -> Iterator[Sign]:
    """The plan has the scores corrected for downsampling."""
    if (rate := record.model.negative_sampling_rate) is not None:
        yield Sign(rate=rate)


@check(
    "note",
    "The scores seem too high by a constant shift in log-odds. That looks like uncorrected downsampling, "
    "with a share of about {share:number} ({low:number} to {high:number}) of non-events kept{on_top}.",
    "If the model was trained so, set model.negative_sampling_rate to the true share: ask the developer, "
    "because one that is estimated from the holdout must not be used.",
)
def downsampling(record: Record, subject: Subject) -> Iterator[Sign]:
    """The probabilities are too high by a constant shift in log-odds, as after training on downsampled rows.

    Points and grades are set to a PD by design, and no sampling rate can correct them. Downsampling would
    hold on every day alike, so events that dwindle in the latest rows are late, and not its sign.
    """
    model, implied = record.model, record.calibration and record.calibration.implied_sampling_rate
    if implied and not (model.scale or model.master_scale):
        if (timeline := subject.get("timeline")) and timeline.fall_in_events(least_fall=1):
            return
        on_top = Phrase(" on top of the correction" if model.negative_sampling_rate else "")
        yield Sign(share=implied.value, low=implied.low, high=implied.high, on_top=on_top)


def _ece_limits(record: Record) -> Iterator[tuple[Finding, float]]:
    for finding in record.findings:
        if finding.metric == ece.name and finding.at_most is not None:
            measurement = finding.checks[0].measurement
            if measurement.segment is None and measurement.value is not None:
                yield finding, finding.at_most


@check(
    "note",
    "The ECE limit of '{id}', {limit:g}, cannot tell a calibrated model from one that scores every row 0, "
    "which gets {zero}.",
    "A limit on observed_expected can.",
)
def ece_limit_blind(record: Record) -> Iterator[Sign]:
    """A model that scores every row 0 would meet a limit on ECE."""
    for finding, limit in _ece_limits(record):
        if record.calibration and limit >= (zero := record.calibration.ece_all_zero):
            yield Sign(id=finding.id, limit=limit, zero=figure(zero, "number", limits=[limit]))


@check(
    "note",
    "The ECE limit of '{id}', {limit:g}, is below the noise: a perfectly calibrated model could get {noise} "
    "on these rows by chance.",
    "Use evidence: not_rejected, or more rows.",
)
def ece_limit_below_noise(record: Record, subject: Subject) -> Iterator[Sign]:
    """A perfectly calibrated model could miss a limit on ECE by chance."""
    for finding, limit in _ece_limits(record):
        _, noise = exhibits.ece_noise(subject, **finding.checks[0].measurement.parameters)  # type: ignore[arg-type]
        if limit < noise and finding.evidence != "not_rejected":
            yield Sign(id=finding.id, limit=limit, noise=figure(noise, "number", limits=[limit]))

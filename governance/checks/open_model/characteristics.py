"""The model since development, and the features that it is made of."""

from collections.abc import Iterator

from governance.checks.registry import Sign, check
from governance.checks.wording import Phrase
from governance.metrics.subject import Subject
from governance.record import Record

SHARP_FALL, SHARP_SHARE, CLEAR_FALL = 0.10, 0.15, 0.05
FEW_ALERTS_LEFT = 0.1
"""Of the reference's alert rate. Below it, the reference has not been cut where the holdout has."""
MANY_DECLINED = 0.02
"""Of the rows. Fewer cannot explain a sharp fall."""
_FIND_THE_CAUSE = (
    "Find whether the model is overfitted or the population has changed. If it was fitted on the reference, "
    "compare it with rows that it has not seen."
)
_UNLIKE_SAMPLES = (
    "Only approved rows have outcomes here, which lowers any model's Gini. For a fair comparison, keep only "
    "the rows of the reference that would have been approved."
)


@check(
    "condition",
    "Gini has fallen from {before:number} in the reference to {now:number} in the holdout.",
    "{remedy}",
)
def fall_from_development(record: Record, subject: Subject) -> Iterator[Sign]:
    """Gini is 0.10 and 15% below the reference's, and the whole interval shows a fall of over 0.05.
    It is only a note if the holdout has approved rows alone and the reference has all applicants.
    """
    now, change = record.measurement("gini"), record.measurement("gini_change")
    if not now or not change or now.value is None or change.value is None or change.high is None:
        return
    before = now.value - change.value
    if -change.value >= max(SHARP_FALL, SHARP_SHARE * before) and change.high < -CLEAR_FALL:
        # A review of the latest periods is not held to a fall that may be over.
        is_past = record.policy.purpose == "review" and any(finding.latest for finding in record.findings)
        is_unfair = _only_holdout_is_approved(record, subject)
        remedy = Phrase(_UNLIKE_SAMPLES if is_unfair else _FIND_THE_CAUSE)
        at_stake: list[str] | None = [] if is_past or is_unfair else None
        yield Sign(at_stake, before=before, now=now.value, remedy=remedy, charted_metric="gini")


def _only_holdout_is_approved(record: Record, subject: Subject) -> bool:
    """Whether the holdout lacks the outcomes of the riskiest rows, and the reference has them."""
    if record.declined and record.declined.unknown_rows >= MANY_DECLINED * subject.distribution.rows:
        return not (record.reference and record.reference.table.declined_rows)
    # Alerts also vanish when the scores collapse, so the rows must be seen to stop at the threshold.
    edge, shift = subject.get("truncation"), record.measurement("alert_rate_shift")
    is_cut = edge and edge.at_threshold and edge.whose == "model"
    return bool(is_cut and shift and shift.high is not None and shift.high < FEW_ALERTS_LEFT)


@check(
    "note",
    "Some features are nearly the same: {pairs:list}.",
    "Read their points and contributions together, because either could stand for the other.",
)
def similar_features(record: Record) -> Iterator[Sign]:
    """Two of the model's features have a rank correlation of 0.95 or more, either way."""
    if record.characteristics and record.characteristics.similar and record.model.features:
        pairs = record.characteristics.similar
        yield Sign(pairs=[Phrase("{first} and {second}", **dict(pair)) for pair in pairs])


@check(
    "note",
    "The points table has a bin called Special for {features:list}, and does not say which codes it holds. "
    "No row was given its points.",
    "If there are special codes, write them in its place, as in -9%,%-8.",
)
def special_codes_unknown(record: Record) -> Iterator[Sign]:
    """A points table has optbinning's Special bin, whose codes the export leaves out."""
    characteristics = record.characteristics
    features = [
        feature.name
        for feature in (characteristics.features if characteristics else ())
        if any(row.bin == "Special" and row.points is not None and not row.share for row in feature.bins)
    ]
    if features:
        yield Sign(features=features)

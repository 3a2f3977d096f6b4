"""Estimates made without labels: whether they can be relied on."""

from collections.abc import Iterator

from governance.checks.registry import Sign, check
from governance.checks.stakes import Stakes
from governance.checks.wording import Phrase
from governance.record import Measurement, Record, Segment
from governance.record.outcomes.labels import incomplete_periods
from governance.stats.intervals import z_score

MARGINS = 2
"""How many times further below the estimate than its interval reaches. Many periods are looked at."""
LEAST_EVENTS = 20
LARGE_SHORTFALL = 0.1
"""In a review, the share of its estimate by which an outcome must fall short."""


@check(
    "block",
    "The model was trained on the reference, so the estimates are too hopeful.",
    "Use labelled rows that it has not seen as the reference.",
)
def estimates_in_sample(record: Record, trained_on_reference: bool, stakes: Stakes) -> Iterator[Sign]:
    """The estimates learn from the file that the bundle was trained on."""
    if record.estimates and trained_on_reference:
        yield Sign(stakes.passes_on(lambda metric: metric.estimated))


@check(
    "block",
    "The estimates may be far out: the reference has too little like these rows in {features:list}.",
    "Use a later reference, or wait for the labels.",
)
def estimates_unmatched(record: Record, stakes: Stakes) -> Iterator[Sign]:
    """The reference cannot be weighted to resemble the holdout in some feature."""
    if record.estimates and record.estimates.unmatched:
        yield Sign(stakes.passes_on(lambda metric: metric.estimated), features=record.estimates.unmatched)


@check(
    "block",
    "The labels show that the model did clearly worse than estimated{when}. The link between the features "
    "and "
    "the outcome may have changed.",
    "Do not rely on the estimates, and consider retraining.",
    otherwise="condition",
)
def estimates_missed(record: Record, stakes: Stakes) -> Iterator[Sign]:
    """In rows that all have their labels, the outcome is far below its estimate. A review looks only at the
    latest such period.
    """
    if record.estimates is None:
        return
    from governance.analyses.estimates.metrics import OUTCOMES

    names = {"events", *OUTCOMES, *OUTCOMES.values()}
    measured = {
        (measurement.metric, measurement.segment): measurement
        for measurement in record.measurements
        if measurement.metric in names and not measurement.parameters
    }

    is_review, level = record.policy.purpose == "review", record.policy.confidence
    stretch = z_score(1 - (1 - level) / record.policy.looks) / z_score(level)
    least = LARGE_SHORTFALL if is_review else 0

    def falls_short(place: Segment | None) -> bool:
        events = measured.get(("events", place))
        pairs = (
            (measured.get((guess, place)), measured.get((known, place))) for guess, known in OUTCOMES.items()
        )
        enough = events is not None and (events.value or 0) >= LEAST_EVENTS
        return enough and any(
            guess and known and _is_far_below(known, guess, stretch, least) for guess, known in pairs
        )

    waiting = incomplete_periods(record.labels)
    labelled = [
        Segment(column=division.column, value=value)
        for division in record.divisions
        if division.is_time
        for value in division.values
        if value and value not in waiting
    ]
    periods = [period.value for period in (labelled[-1:] if is_review else labelled) if falls_short(period)]
    complete = not (record.holdout.unlabelled_rows or record.holdout.immature_rows)
    if periods or (complete and not (is_review and labelled) and falls_short(None)):
        when = Phrase(" in {periods:list}" if periods else "", periods=periods)
        yield Sign(stakes.passes_on(lambda metric: metric.estimated), when=when)


def _is_far_below(known: Measurement, guess: Measurement, stretch: float, least: float) -> bool:
    """`stretch` widens the outcome's interval, and `least` is the share of the estimate that must be lost."""
    if known.value is None or known.high is None or guess.value is None or guess.low is None:
        return False
    high = known.value + stretch * (known.high - known.value)
    margin = max(MARGINS * (guess.value - guess.low), least * guess.value)
    return high < guess.low and guess.value - known.value > margin


@check(
    "note",
    "The pass of {ids:list} rests on an estimate. It cannot see a change in how the outcome follows from the "
    "score and the features, such as a new way to cheat, so it can be confidently wrong.",
    "Validate again when the labels have come.",
)
def estimates_unconfirmed(record: Record, stakes: Stakes) -> Iterator[Sign]:
    """A blocking requirement passes on an estimate, and some rows have no label to confirm it."""
    lacks_labels = record.holdout.unlabelled_rows or record.holdout.immature_rows
    if lacks_labels and (ids := stakes.passes_on(lambda metric: metric.estimated)):
        yield Sign(ids=ids)

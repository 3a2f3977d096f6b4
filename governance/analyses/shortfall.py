"""Say when the labels that have come show the estimates to be too high."""

from collections.abc import Iterator

from governance.metrics.estimated import OUTCOMES
from governance.policy.caveats import Gravity, Said, listed
from governance.record import Measurement, Record, Segment

MARGINS = 2
"""How many times further below the estimate than its interval reaches. Many periods are looked at."""
LEAST_EVENTS = 20


def caveats(record: Record) -> Iterator[Said]:
    """Only rows that all have their labels are held to their estimate."""
    if record.estimates is None:
        return
    names = {"events", *OUTCOMES, *OUTCOMES.values()}
    found = {
        (one.metric, one.segment): one
        for one in record.measurements
        if one.metric in names and not one.parameters
    }

    def falls_short(place: Segment | None) -> bool:
        events = found.get(("events", place))
        pairs = ((found.get((guess, place)), found.get((known, place))) for guess, known in OUTCOMES.items())
        enough = events is not None and (events.value or 0) >= LEAST_EVENTS
        return enough and any(guess and known and _is_far_below(known, guess) for guess, known in pairs)

    waiting = {one.period for one in record.labels if one.labelled < one.rows}
    periods = [
        value
        for division in record.segments
        if division.is_time
        for value in division.values
        if value and value not in waiting and falls_short(Segment(column=division.column, value=value))
    ]
    complete = not (record.holdout.unlabelled_rows or record.holdout.immature_rows)
    if periods or (complete and falls_short(None)):
        when = f" in {listed(periods, 4)}" if periods else ""
        text = (
            f"The labels show that the model did clearly worse than estimated{when}. The link between the "
            "features and the outcome may have changed, so do not rely on the estimates."
        )
        yield Said(Gravity.SERIOUS, "estimates_missed", text)


def _is_far_below(known: Measurement, guess: Measurement) -> bool:
    if known.value is None or known.high is None or guess.value is None or guess.low is None:
        return False
    return known.high < guess.low and guess.value - known.value > MARGINS * (guess.value - guess.low)

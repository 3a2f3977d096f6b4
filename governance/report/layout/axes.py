"""Ticks and series that several charts share."""

import math
from collections.abc import Sequence

from governance.record import Measurement
from governance.report.wording import percent

QUARTERS = {share: percent(share) for share in (0, 0.25, 0.5, 0.75, 1)}


def with_gaps(measurements: Sequence[Measurement | None], field: str) -> list[float]:
    """Return one field of each measurement, with NaN where a line must break."""
    values = (getattr(measurement, field, None) for measurement in measurements)
    return [math.nan if value is None else value for value in values]


def spaced_labels(labels: Sequence[str]) -> dict[float, str]:
    """Choose as many evenly spaced labels as fit along an axis without touching."""
    room = max(40 // (max(map(len, labels), default=1) + 3), 1)
    step = max(math.ceil(len(labels) / room), 1)
    return {place: labels[place] for place in range((step - 1) // 2, len(labels) - (step - 1) // 3, step)}

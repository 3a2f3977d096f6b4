"""Which rows have labels, where labels come late."""

from collections.abc import Iterable

from governance.record.base import Stored


class LabelCount(Stored):
    period: str | None
    """Null stands for the rows that have no time."""
    rows: int
    labelled: int
    """The rows whose outcome is known, and which the metrics that need labels are measured on."""
    immature: int
    events: int


def incomplete_periods(counts: Iterable[LabelCount]) -> set[str | None]:
    """Return the periods in which some row has no label yet."""
    return {count.period for count in counts if count.labelled < count.rows}

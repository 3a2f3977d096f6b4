"""The section on which rows have labels."""

from itertools import groupby

from governance.formatting import counted, figure
from governance.record.outcomes.labels import LabelCount
from governance.report.sections.base import Presenter

_ROWS = 15


class LabelsPresenter(Presenter):
    def rows(self) -> list[LabelCount]:
        """Return the table's rows. Of many periods, merge like neighbours, and then the earliest."""
        counts = self._record.labels
        if len(counts) <= _ROWS:
            return counts

        def state(count: LabelCount) -> object:
            return (
                bool(count.labelled) if count.period and count.labelled in (0, count.rows) else count.period
            )

        runs = [list(run) for _, run in groupby(counts, key=state)]
        earliest = [count for run in runs[: 1 - _ROWS] for count in run]
        return [self._merged(run) for run in (earliest, *runs[1 - _ROWS :]) if run]

    def summary(self) -> str:
        counts = self._record.labels
        rows, labelled = sum(count.rows for count in counts), sum(count.labelled for count in counts)
        if not labelled:
            return f"None of the {counted(rows, 'row')} has a label yet."
        share = figure(labelled / rows, "share", limits=[1])
        return (
            f"{labelled:,} of {counted(rows, 'row')} ({share}) have a label. "
            "What needs labels was measured on those alone, and the rest on every row."
        )

    @staticmethod
    def _merged(run: list[LabelCount]) -> LabelCount:
        sums = {
            name: sum(getattr(count, name) for count in run)
            for name in ("rows", "labelled", "immature", "events")
        }
        return LabelCount(period=f"{run[0].period} to {run[-1].period}", **sums) if run[1:] else run[0]

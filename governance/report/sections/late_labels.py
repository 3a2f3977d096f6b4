"""The section on labels that arrive late."""

from governance.formatting import counted, figure
from governance.record import Measurement
from governance.record.outcomes.late_labels import DuePeriod, LateLabels
from governance.report.layout.canvas import Chart, round_ticks, short
from governance.report.sections.base import Presenter, in_readers_words

_ROWS = 14


class LateLabelsPresenter(Presenter):
    @property
    def _late(self) -> LateLabels:
        assert self._record.late_labels
        return self._record.late_labels

    @in_readers_words
    def summary(self) -> str:
        late = self._late
        if late.median_days is None:
            return late.reason or ""
        delay = (
            f"Half of the events' labels arrive within {counted(late.median_days, 'day')}, and a row counts "
            f"as "
            f"mature at {counted(late.maturity_days, 'day')}."
        )
        if late.share_due is None:
            return f"{delay} Every row is mature."
        due = figure(late.share_due, "share", limits=[1])
        events = counted(late.events, "event")
        return f"{delay} The rows have {events} so far, or about {due} of all that will come."

    def chart(self) -> Chart:
        curve, colours = self._late.curve, self._colours
        days, ends = [point.days for point in curve], (0, max(curve[-1].days, 1))
        with self._canvas("The share of events whose label has arrived, by age") as chart:
            chart.line(days, [point.share for point in curve], "Estimate", colours.accent)
            lows, highs = [point.low for point in curve], [point.high for point in curve]
            chart.band(days, lows, highs, f"Its {self._say.confidence} interval", colours.tint)
            chart.x_axis("Age in days", ends, {tick: short(tick) for tick in round_ticks(*ends)})
            chart.y_range("Events arrived", [0, 1], share=True)
            return chart.finish()

    def periods_shown(self) -> list[tuple[DuePeriod, Measurement | None]]:
        """Return the latest periods, each with its observed / expected if its labels are due."""
        column = self.periods.column if self.periods else None
        pairs = (
            (due, self._find.one("observed_expected", column, due.period))
            for due in self._late.periods[-_ROWS:]
        )
        return [
            (due, ratio if due.is_due and ratio and ratio.value is not None else None) for due, ratio in pairs
        ]

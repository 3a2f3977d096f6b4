"""The section on performance that was estimated without labels."""

import math

from governance.formatting import counted
from governance.record import Measurement
from governance.record.outcomes.labels import incomplete_periods
from governance.report.layout.axes import spaced_labels, with_gaps
from governance.report.layout.canvas import Chart, canvas
from governance.report.sections.base import (
    Presenter,
)

_OUTCOMES = {f"estimated_{name}": name for name in ("roc_auc", "pr_auc", "precision", "recall")}


class EstimatesPresenter(Presenter):
    def with_outcomes(self) -> list[tuple[Measurement, Measurement | None]]:
        """Return each estimate for the whole holdout, with its outcome if there is one."""
        pairs = (
            (estimate, self._find.like(estimate, _OUTCOMES[estimate.metric]))
            for estimate in self._find.show(*_OUTCOMES)
        )
        return [
            (estimate, outcome if outcome and outcome.value is not None else None)
            for estimate, outcome in pairs
        ]

    def charted_metrics(self) -> list[str]:
        return [
            name
            for name in self._find.wanted(_OUTCOMES)
            if sum(bool(estimate and estimate.value is not None) for estimate in self._by_period(name)) > 1
        ]

    def chart(self, metric: str) -> Chart:
        assert self.periods
        colours, info, kind = self._colours, self._say.info(_OUTCOMES[metric]), self.periods.kind
        values, lows, highs = (with_gaps(self._by_period(metric), end) for end in ("value", "low", "high"))
        outcomes, partial, x = (
            with_gaps(self._by_period(_OUTCOMES[metric]), "value"),
            self._lacks_labels(),
            range(len(values)),
        )
        title = self._say.info(metric).title
        with canvas(f"{title} by {kind}", colours) as chart:
            chart.line(x, values, "Estimate", colours.accent)
            chart.band(x, lows, highs, f"Its {self._say.confidence} interval", colours.tint)
            for is_partial, label in ((False, "Outcome"), (True, "Outcome on some rows only")):
                known = [at for at in x if not math.isnan(outcomes[at]) and partial[at] == is_partial]
                chart.points(
                    known, [outcomes[at] for at in known], label, colours.ink, "D", hollow=is_partial
                )
            ends, rule = (-0.5, len(values) - 0.5), self._find.requirement(metric, self.periods.column)
            limits = [rule.at_least] if rule and rule.at_least is not None else []
            for limit in limits:
                chart.line(ends, [limit, limit], "Limit", colours.ink, "dashed")
            chart.x_axis(kind.capitalize(), ends, spaced_labels(self._period_names()))
            drawn = [y for y in (*values, *lows, *highs, *outcomes, *limits) if not math.isnan(y)]
            chart.y_range(
                info.title if any(not math.isnan(y) for y in outcomes) else title,
                drawn,
                share=info.unit == "share",
            )
            return chart.finish()

    def reading(self, metric: str) -> str:
        """Count the outcomes that the chart shows inside the band. `estimates_missed` judges the others."""
        assert self.periods
        kind = self.periods.kind
        periods = zip(
            self._by_period(metric), self._by_period(_OUTCOMES[metric]), self._lacks_labels(), strict=True
        )
        inside = [
            estimate.low <= outcome.value <= estimate.high
            for estimate, outcome, lacks_labels in periods
            if estimate and estimate.low is not None and estimate.high is not None
            if outcome and outcome.value is not None and not lacks_labels
        ]
        if not inside:
            return f"No {kind} has all its labels and an interval to check them against."
        checked = counted(len(inside), kind)
        return f"The outcome is inside the interval in {sum(inside):,} of {checked} with all labels."

    def _period_names(self) -> list[str]:
        return [value for value in self.periods.values if value is not None] if self.periods else []

    def _by_period(self, metric: str) -> list[Measurement | None]:
        column = self.periods.column if self.periods else None
        return [self._find.one(metric, column, name) for name in self._period_names()]

    def _lacks_labels(self) -> list[bool]:
        incomplete = incomplete_periods(self._record.labels)
        return [name in incomplete for name in self._period_names()]

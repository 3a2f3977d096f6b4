"""The sections on segments, fairness groups and periods. A long table shows the failing and the worst."""

import math
from collections.abc import Sequence

from governance.formatting import SHARES, counted
from governance.record import Division, Finding, Measurement, Segment
from governance.record.vocabulary import verbatim
from governance.report.layout.axes import spaced_labels, with_gaps
from governance.report.layout.canvas import Canvas, Chart
from governance.report.sections.base import (
    Presenter,
    in_readers_words,
    rows_per_table,
)

_SEGMENT_ROWS = 120
"""The rows that all the tables of segments share."""
_FEW_EVENTS = 20


class SegmentsPresenter(Presenter):
    def metrics(self, division: Division) -> list[str]:
        """Return up to four metrics that have values, led by those that the policy limits."""
        usual = ["recall", "precision", "pr_auc", "observed_expected", "roc_auc", "alert_rate", "score_psi"]
        if self._record.look.words == "credit":
            usual = ["gini", "observed_expected", "alert_rate", *usual]
        return self._find.known([*self._find.limited(division)[:3], *usual], division)[:4]

    def comparisons(self, division: Division) -> list[str]:
        """Return the comparisons of groups that have values, led by those that the policy limits."""
        names = ("approval_ratio", "alert_rate_ratio", "recall_gap", "false_alert_rate_gap")
        known = self._find.known([*names, "observed_expected_ratio"], division)
        return sorted(known, key=lambda name: not self._find.requirement(name, division.column))

    def charted_metrics(self, division: Division) -> list[str]:
        """Return up to four metrics to chart. One needs a value in two periods, or it would be a dot."""
        usual: Sequence[str] = (
            "recall",
            "precision",
            "alert_rate",
            "observed_expected",
            "roc_auc",
            "score_psi",
        )
        if self._record.look.words == "credit":
            usual = ("gini", "observed_expected", "alert_rate", "score_psi", *usual)
        flagged = [caveat.metric for caveat in self._record.caveats if caveat.metric]
        names = dict.fromkeys([*self._find.limited(division)[:2], *flagged, *usual])
        dated = division.model_copy(update={"values": [v for v in division.values if v is not None]})
        return [name for name in names if self._find.across(name, dated)[1:]][:4]

    def shown_values(self, division: Division, metric: str) -> list[str | None]:
        """Return all the values, or else those that miss a limit and then the most clearly bad."""
        most = rows_per_table(_SEGMENT_ROWS, len(self._record.divisions))
        if len(division.values) <= most:
            return division.values
        checks = (check for finding in self._record.findings for check in finding.checks)
        failing = {check.measurement.segment for check in checks if check.status == "fail"}

        def rank(value: str | None) -> tuple[bool, float]:
            fails = Segment(column=division.column, value=value) in failing
            return not fails, self._best_case(self._find.one(metric, division.column, value))

        worst = sorted(division.values, key=rank)[: min(most, 15)]
        return worst if division.kind == "values" else [value for value in division.values if value in worst]

    def extremes(self, metric: str, division: Division) -> str:
        """Say where a metric is lowest and highest."""
        say, known = self._say, sorted(self._find.across(metric, division), key=lambda m: m.value or 0)
        if len(known) < 2:
            return ""
        if known[0].value == known[-1].value:
            return f"{say.info(metric).title} is {say.value(known[0])} wherever it has a value."
        low, high = (f"{say.quoted(m)}, at {say.estimate(m)}" for m in (known[0], known[-1]))
        return f"{say.info(metric).title} is lowest in {low}, and highest in {high}."

    @in_readers_words
    def few_events(self, division: Division) -> str:
        thin = sum((m.value or 0) < _FEW_EVENTS for m in self._find.across("events", division))
        few = f"{'has' if thin == 1 else 'have'} fewer than {_FEW_EVENTS} events, too few to show much"
        return f"Of {counted(len(division.values), 'segment')}, {thin} {few}." if thin else ""

    def time_chart(self, metric: str, division: Division) -> Chart:
        colours, info = self._colours, self._say.info(metric)
        periods = [value for value in division.values if value is not None]
        by_period = [self._find.one(metric, division.column, period) for period in periods]
        values, lows, highs = (with_gaps(by_period, end) for end in ("value", "low", "high"))
        x, ends = range(len(periods)), (-0.5, max(len(periods), 1) - 0.5)
        with self._canvas(f"{verbatim(info.title)} by {division.kind}") as chart:
            chart.band(x, lows, highs, f"{self._say.confidence} interval", colours.tint)
            if len(periods) < 3 or any(map(math.isnan, lows)):  # a period on its own has no band
                chart.whiskers(list(zip(x, lows, highs, strict=True)), colours.accent)
            chart.line(x, values, None, colours.accent)
            chart.points(x, values, division.kind.capitalize(), colours.accent)
            levels = self._draw_levels(chart, ends, metric, self._find.requirement(metric, division.column))
            chart.x_axis(division.kind.capitalize(), ends, spaced_labels(periods))
            known = [y for y in (*values, *lows, *highs, *levels) if not math.isnan(y)]
            chart.y_range(verbatim(info.title), known, share=info.unit in SHARES)
            return chart.finish()

    def _draw_levels(
        self, chart: Canvas, ends: Sequence[float], metric: str, finding: Finding | None
    ) -> list[float]:
        """Draw the limits that hold for each period, or else the whole holdout's value."""
        if finding:
            levels, label = [finding.at_least, finding.at_most], "Limit"
        else:
            levels, label = [self._find.value(metric)], "Whole holdout"
        known = [level for level in levels if level is not None]
        for place, level in enumerate(known):
            chart.line(ends, [level, level], None if place else label, self._colours.ink, "dashed")
        return known

    def _best_case(self, measurement: Measurement | None) -> float:
        """Return the best end of the interval, so that a single event cannot make a segment the worst."""
        if measurement is None or measurement.value is None:
            return math.inf
        info = self._say.info(measurement.metric)
        low, high = (measurement.value if end is None else end for end in (measurement.low, measurement.high))
        if info.target is not None:
            return min(info.target - low, high - info.target)
        return high if info.better == "higher" else -low

"""The section on what the alerts are worth: the decision curve and net utility."""

import math
from collections.abc import Sequence
from itertools import groupby

from governance.formatting import figure
from governance.record.vocabulary import verbatim
from governance.report.layout.canvas import Canvas, Chart, round_ticks, short
from governance.report.sections.base import (
    Presenter,
    in_readers_words,
)
from governance.report.wording import clipped


class UtilityPresenter(Presenter):
    def decision_chart(self) -> Chart:
        """Draw net benefit by threshold, on a log scale so that the line for alerting on all rows shows."""
        curve, colours, in_use = self._record.threshold_curve, self._colours, self._say.scores.charted_cut
        assert curve is not None
        own, every = ([1000 * y for y in side] for side in (curve.net_benefit, curve.net_benefit_all))
        is_log = self._say.scores.charts_probability
        x = [math.log10(threshold) for threshold in curve.thresholds] if is_log else curve.thresholds
        top = max([*own, *every, 0]) or 1
        bottom = max(min([*own, -0.15 * top]), -top)
        with self._canvas("Net benefit against threshold") as chart:
            if is_log:
                least = min([*x, -1])
                ends, powers = (least - 0.01, 0.0), range(0, math.floor(least) - 1, math.floor(least / 5))
                ticks = {float(power): f"{10.0**power:g}" for power in powers if power >= least - 0.01}
                unit = ", as a PD" if self._record.model.master_scale else ""
                chart.x_axis(f"Threshold{unit} (log scale)", ends, ticks)
                in_use = math.log10(in_use) if in_use else None
            else:
                ends = self._threshold_axis(chart, x)
            chart.line(x, own, "Model", colours.accent)
            chart.line(x, [max(y, -50 * top) for y in every], "Alert on all", colours.ink, "dashed")
            chart.line(ends, [0, 0], "Alert on none", colours.ink, "dotted")
            if in_use is not None:
                chart.line([in_use, in_use], [bottom, top], "Threshold in use", colours.muted, "mixed")
            chart.y_range("Net benefit, in events per 1,000 rows", [bottom, top])
            return chart.finish()

    @in_readers_words
    def decision_reading(self) -> str:
        useful, in_use = self._useful_thresholds(), self._say.scores.charted_cut
        if not useful:
            return "At no threshold drawn does the model beat both alerting on all rows and on none."
        first, last = (figure(end, "number", limits=[in_use]) for end in (useful[0], useful[-1]))
        text = "The main range of thresholds where the model beats alerting on all rows and on none"
        if in_use is None:
            return f"{text} is {first} to {last}."
        holds = "holds" if useful[0] <= in_use <= useful[-1] else "does not hold"
        return f"{text}, {first} to {last}, {holds} the threshold in use."

    def chart(self) -> Chart:
        curve, colours, best = self._record.threshold_curve, self._colours, self._record.hindsight
        assert curve is not None
        values, in_use = curve.net_utility or [], self._find.value("net_utility") or 0
        hindsight = best if best and best.metric == "net_utility" else None
        top = max([*values, in_use, hindsight.value if hindsight else 0, 0])
        # Alerting on nearly every row can lose so much that the rest of the curve would look flat.
        bottom = min(max(min([*values, 0]), -(top or math.inf) / 2), in_use)
        with self._canvas("Net utility against threshold") as chart:
            chart.line(curve.thresholds, values, "Model", colours.accent)
            ends = self._threshold_axis(
                chart, [0, 1] if self._say.scores.charts_probability else curve.thresholds
            )
            chart.line(ends, [0, 0], "No model", colours.ink, "dotted")
            if (at := self._say.scores.charted_cut) is not None:
                chart.line([at, at], [bottom, top], "Threshold in use", colours.muted, "mixed")
            if hindsight and hindsight.threshold is not None:
                x, y = [hindsight.threshold], [hindsight.value]
                chart.points(x, y, "Best in hindsight", colours.ink, "^", hollow=True)
            currency = f", in {verbatim(clipped(self._say.currency, 20))}" if self._say.currency else ""
            chart.y_range(f"Net utility{currency}", [bottom, top])
            return chart.finish()

    @in_readers_words
    def hindsight(self) -> str:
        if not (best := self._record.hindsight):
            return ""
        could, did = self._say.figure(best.value, best.metric), self._say.value(self._find.one(best.metric))
        yardstick = "net utility" if best.metric == "net_utility" else "F1"
        if could == did and self._say.scores.is_cut:
            return f"On this holdout, no other threshold would have given a noticeably better {yardstick}."
        if best.threshold is None:
            return "On this holdout, no threshold would have done better than raising no alert."
        against = f" against {verbatim(did)} at the threshold in use" if self._say.scores.is_cut else ""
        at = f"{best.threshold:.4g}" if abs(best.threshold) < 1000 else f"{best.threshold:.0f}"
        at = f"at a PD of {at}" if self._record.model.master_scale else at
        return (
            f"On this holdout, the best threshold by {yardstick} would have been {at}, "
            f"giving {verbatim(could)}{against}. It was picked after seeing the outcomes, "
            "so it flatters the model, and no finding uses it."
        )

    def _useful_thresholds(self) -> list[float]:
        """Return the longest unbroken run of thresholds where the model beats alerting on all and on none."""
        if not (curve := self._record.threshold_curve):
            return []
        points = zip(curve.thresholds, curve.net_benefit, curve.net_benefit_all, strict=True)
        runs = groupby(points, key=lambda point: point[1] > max(point[2], 0))
        return max(([point[0] for point in run] for wins, run in runs if wins), key=len, default=[])

    def _threshold_axis(self, chart: Canvas, thresholds: Sequence[float]) -> tuple[float, float]:
        in_use, scores = self._record.model.threshold, self._say.scores
        every = [*thresholds, *([] if in_use is None else [in_use])] or [0.0]
        ends = (min(every), max(every))
        title = "Threshold" + {"Points": ", in points", "PD": ", as a PD"}.get(scores.charted_unit, "")
        chart.x_axis(title, ends, {tick: short(tick) for tick in round_ticks(*ends)})
        return ends

"""What each of the report's charts shows."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import cycle, groupby

from governance.record import Band, Division, Finding, Measurement, Record
from governance.record.vocabulary import verbatim
from governance.report.layout.canvas import Canvas, Chart, Marker, canvas, round_ticks, short
from governance.report.layout.palette import Palette
from governance.report.lookup import Lookup
from governance.report.wording import Wording, clipped, percent

_QUARTERS = {share: percent(share) for share in (0, 0.25, 0.5, 0.75, 1)}
_LEAST_SHOWN = 1e-6


class Charts:
    def __init__(self, record: Record, say: Wording, find: Lookup, colours: Palette) -> None:
        self._record, self._say, self._find, self._colours = record, say, find, colours
        self._canvas = partial(canvas, colours=colours, word=say.words)

    def precision_recall(self, *, challenger: bool = False) -> Chart:
        record, colours, value = self._record, self._colours, self._find.value
        rival = record.challenger.precision_recall if challenger and record.challenger else None
        with self._canvas("Precision against recall" + (", both models" if challenger else "")) as chart:
            if own := record.precision_recall:
                x, y = [0, *own.recall], [*own.precision[:1], *own.precision]
                chart.line(x[: len(y)], y, "Model", colours.accent, steps="steps-pre")
            if rival:
                x, y = [0, *rival.recall], [*rival.precision[:1], *rival.precision]
                chart.line(x[: len(y)], y, self._say.rival, colours.ink, "dashed", steps="steps-pre")
            if (rate := self.event_rate()) is not None:
                chart.line([0, 1], [rate, rate], "Chance", colours.muted, "dotted")
            recall, precision = value("recall"), value("precision")
            if recall is not None and precision is not None:
                chart.points([recall], [precision], "Threshold in use", colours.ink, "D", hollow=True)
            chart.x_axis("Recall", (0, 1), _QUARTERS)
            chart.y_axis("Precision", (-0.02, 1.03), _QUARTERS)
            return chart.finish()

    def roc(self, *, challenger: bool = False) -> Chart:
        record, colours, value = self._record, self._colours, self._find.value
        rival = record.challenger.roc if challenger and record.challenger else None
        with self._canvas("ROC curve" + (", both models" if challenger else "")) as chart:
            if own := record.roc:
                chart.line(own.false_alert_rate, own.recall, "Model", colours.accent)
            if rival:
                chart.line(rival.false_alert_rate, rival.recall, self._say.rival, colours.ink, "dashed")
            chart.line([0, 1], [0, 1], "Chance", colours.muted, "dotted")
            recall, specificity = value("recall"), value("specificity")
            if recall is not None and specificity is not None:
                chart.points([1 - specificity], [recall], "Threshold in use", colours.ink, "D", hollow=True)
            chart.x_axis("False-alert rate", (-0.01, 1), _QUARTERS)
            chart.y_axis("Recall", (0, 1.03), _QUARTERS)
            return chart.finish()

    def reliability(self, *, stages: bool = False) -> Chart:
        """Both axes are logarithmic, or every band of a rare event would sit in one corner."""
        assert self._record.calibration is not None
        colours, bands, forecast = self._colours, self._record.calibration.bands, self._say.scores.forecast
        earlier = [view for view in self._record.views if stages and view.kind == "stage"]
        every = [*bands, *(band for view in earlier for band in view.bands)]
        rates = [rate for band in every for rate in (band.mean_score, band.event_rate) if rate > 0]
        floor = math.floor(math.log10(max(min([*rates, 0.1]), _LEAST_SHOWN)))

        def place(rate: float) -> float:
            return max(math.log10(rate), floor) if rate > 0 else floor

        def spots(some: Sequence[Band]) -> tuple[list[float], list[float]]:
            return [place(b.mean_score) for b in some], [place(b.event_rate) for b in some]

        with self._canvas(f"Event rate against {forecast}" + (", by stage" if stages else "")) as chart:
            chart.line([floor, 0], [floor, 0], "Perfect calibration", colours.muted, "dotted")
            markers: tuple[Marker, ...] = ("s", "^", "D")
            for view, marker in zip(earlier, cycle(markers)):
                x, y = spots([band for band in view.bands if band.events])
                chart.line(x, y, None, colours.muted, "dashed")
                chart.points(x, y, view.name, colours.muted, marker, hollow=True)
            label = "Final scores" if stages else f"Band, with its {self._say.confidence} interval"
            chart.points(*spots([band for band in bands if band.events]), label, colours.accent)
            if not stages:
                chart.whiskers(
                    [(place(b.mean_score), place(b.low), place(b.high)) for b in bands], colours.accent
                )
                empty = spots([band for band in bands if not band.events])
                chart.points(*empty, "Band with no event", colours.accent, "v", hollow=True)
            ticks = {float(power): percent(10.0**power) for power in range(0, floor - 1, -1)}
            if any(band.mean_score < 10.0**floor for band in every):
                ticks[floor] = f"≤{ticks[floor]}"
            across = dict(list(ticks.items())[:: 2 if floor < -4 else 1])
            chart.x_axis(f"Mean {forecast} (log scale)", (floor, 0), across)
            chart.y_axis("Observed event rate (log scale)", (floor, 0), ticks)
            return chart.finish()

    def decision_curve(self) -> Chart:
        """On a plain scale of probabilities, alerting on all would hide in the axis when events are rare."""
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
                unit = ", as a PD" * bool(self._record.model.master_scale)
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

    def utility(self) -> Chart:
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

    def over_time(self, metric: str, division: Division) -> Chart:
        colours, info = self._colours, self._say.info(metric)
        periods = [value for value in division.values if value is not None]
        found = [self._find.one(metric, division.column, period) for period in periods]
        values, lows, highs = (with_gaps(found, end) for end in ("value", "low", "high"))
        x, ends = range(len(periods)), (-0.5, max(len(periods), 1) - 0.5)
        with self._canvas(f"{verbatim(info.title)} by {division.kind}") as chart:
            chart.band(x, lows, highs, f"{self._say.confidence} interval", colours.tint)
            if len(periods) < 3 or any(map(math.isnan, lows)):  # a period on its own has no band
                chart.whiskers(list(zip(x, lows, highs, strict=True)), colours.accent)
            chart.line(x, values, None, colours.accent)
            chart.points(x, values, division.kind.capitalize(), colours.accent)
            levels = self._levels(chart, ends, metric, self._find.requirement(metric, division.column))
            chart.x_axis(division.kind.capitalize(), ends, spaced_labels(periods))
            known = [y for y in (*values, *lows, *highs, *levels) if not math.isnan(y)]
            chart.y_range(verbatim(info.title), known, share=info.unit == "share")
            return chart.finish()

    def score_drift(self) -> Chart:
        """Draw the share of rows on the risky side of each cut: the tail is where alerts are made."""
        reference, colours = self._record.reference, self._colours
        assert reference is not None
        edges, sides = reference.score_edges, (reference.reference_shares, reference.holdout_shares)
        scores, cuts = self._say.scores, range(1, len(edges) + 1)
        safer = scores.safer and not scores.charts_probability
        then, now = ([sum(one[:cut] if safer else one[cut:]) for cut in cuts] for one in sides)
        floor = math.floor(math.log10(min([0.1, *(share for share in then + now if share > 0)])))
        x = range(len(edges))
        with self._canvas("Scores in the holdout and in the reference") as chart:
            y = [math.log10(share) if share > 0 else floor for share in then]
            chart.line(x, y, "Reference", colours.ink, "dashed")
            y = [math.log10(share) if share > 0 else floor for share in now]
            chart.line(x, y, None, colours.accent)
            chart.points(x, y, "Holdout", colours.accent)
            ticks = spaced_labels([f"{edge:.2g}" if abs(edge) < 10 else f"{edge:.0f}" for edge in edges])
            chart.x_axis(
                f"{scores.charted_unit}, at the cuts between the reference's bins",
                (-0.5, max(len(edges), 1) - 0.5),
                ticks,
            )
            decades = {float(power): percent(10.0**power) for power in range(floor, 1)}
            chart.y_axis(f"Rows in {'lower' if safer else 'higher'} bins (log scale)", (floor, 0), decades)
            return chart.finish()

    def latency(self) -> Chart:
        latency, colours = self._record.latency, self._colours
        assert latency is not None
        with self._canvas("Time to score one row") as chart:
            # Each step along the axis is ten times rarer, so that the slow tail has room.
            tail = [(q, ms) for q, ms in zip(latency.quantiles, latency.milliseconds, strict=True) if q < 1]
            x, y = [-math.log10(1 - q) for q, _ in tail], [ms for _, ms in tail]
            chart.line(x, y, "One row", colours.accent)
            ends = (0, max([*x, 2.0]) + 0.05)
            ticks = {-math.log10(1 - q): f"P{short(100 * q)}" for q in (0.5, 0.9, 0.99, 0.999)}
            chart.x_axis(
                "Percentile of calls", ends, {at: text for at, text in ticks.items() if at <= ends[1]}
            )
            chart.y_range("Milliseconds", [0, *y])
            return chart.finish()

    def event_rate(self) -> float | None:
        """Return the share of rows that are events, in the population if the rows are weighted."""
        cells = ("true_positives", "false_negatives", "false_positives", "true_negatives")
        counts = [self._find.value(cell) or 0 for cell in cells]
        if any(counts):
            return sum(counts[:2]) / sum(counts)
        curve, holdout = self._record.precision_recall, self._record.holdout
        if self._record.weighted:
            return curve.precision[-1] if curve and curve.precision else None
        events, labelled = self._find.value("events"), holdout.rows_used - holdout.unlabelled_rows
        return events / labelled if events is not None and labelled else None

    def useful_thresholds(self) -> list[float]:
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

    def _levels(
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


def with_gaps(found: Sequence[Measurement | None], field: str) -> list[float]:
    return [math.nan if (y := getattr(one, field, None)) is None else y for one in found]


def spaced_labels(labels: Sequence[str]) -> dict[float, str]:
    """Choose as many evenly spaced labels as fit along an axis without touching."""
    room = max(40 // (max(map(len, labels), default=1) + 3), 1)
    step = max(math.ceil(len(labels) / room), 1)
    return {place: labels[place] for place in range((step - 1) // 2, len(labels) - (step - 1) // 3, step)}

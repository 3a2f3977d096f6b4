"""The history's page: for each model, its runs, and each metric over time against its limit."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from governance.formatting import SHARES
from governance.record import Caveat, Finding, Measurement
from governance.report import verdict
from governance.report.formats.html import VERDICT_NAMES
from governance.report.history.board import WAIVER_NOTICE_DAYS, BoardRow, needing_attention
from governance.report.history.changes import changes, title
from governance.report.history.decisions import ModelDecision, model_decision
from governance.report.history.reuse import HoldoutUse
from governance.report.history.runs import HEADLINES, RunSummary
from governance.report.layout.axes import spaced_labels
from governance.report.layout.canvas import Canvas, Chart, Stroke, canvas
from governance.report.layout.outline import Outline
from governance.report.layout.palette import Palette, palette
from governance.report.layout.templating import Engine
from governance.report.wording import in_utc

_RUNS_ON_PAPER, _TRENDS_ON_PAPER = 5, 2


@dataclass(frozen=True)
class HistoryPoint:
    number: int
    """The run's position among its model's runs."""
    run: RunSummary
    measurement: Measurement
    finding: Finding | None


@dataclass(frozen=True)
class Trend:
    title: str
    points: list[HistoryPoint]
    chart: Chart | None
    """None with fewer than two values."""


@dataclass(frozen=True)
class ModelHistory:
    name: str
    decision: ModelDecision
    runs: Sequence[RunSummary]
    changes: list[list[str]]
    trends: list[Trend]

    @property
    def earlier_caveats(self) -> list[tuple[list[int], Caveat]]:
        """For each topic that the latest run does not show: the runs that had it, and its last words."""
        by_topic: dict[str, dict[int, Caveat]] = {}
        for number, run in enumerate(self.runs, 1):
            for caveat in run.record.caveats:
                by_topic.setdefault(caveat.topic, {}).setdefault(number, caveat)
        return [
            (list(by_run), by_run[max(by_run)])
            for by_run in by_topic.values()
            if len(self.runs) not in by_run
        ]


def history_page(
    board: Sequence[BoardRow],
    models: Mapping[str, Sequence[RunSummary]],
    holdouts: Sequence[HoldoutUse],
    *,
    on_paper: bool = False,
) -> str:
    """Return the HTML. On paper, a model has only its latest runs and its first charts."""
    every = [run for runs in models.values() for run in runs]
    look = max(every, key=lambda run: in_utc(run.record.created)).record.look
    colours = palette(look.colour)
    sections = [_section(row, models[row.name], colours, on_paper) for row in board]
    names = {"look": look, "colours": colours, "outline": Outline(), "model_decision": model_decision}
    return Engine({}, VERDICT_NAMES | names).page(
        "history.html",
        sections=sections,
        runs=every,
        reused=[holdout for holdout in holdouts if len(holdout.models) > 1],
        board=board,
        attention=list(needing_attention(board)),
        notice_days=WAIVER_NOTICE_DAYS,
        on_paper=on_paper,
        runs_shown=_RUNS_ON_PAPER if on_paper else len(every),
    )


def _section(row: BoardRow, runs: Sequence[RunSummary], colours: Palette, on_paper: bool) -> ModelHistory:
    series = list(_series(runs).items())[: _TRENDS_ON_PAPER if on_paper else None]
    return ModelHistory(
        row.name,
        row.decision,
        runs,
        [[], *(list(changes(*two)) for two in pairwise(runs))],
        [Trend(key, points, _chart(key, points, runs, colours)) for key, points in series],
    )


def _series(runs: Sequence[RunSummary]) -> dict[str, list[HistoryPoint]]:
    """Follow whatever any run's policy limits, and the headline metrics, through every run that has it."""
    series: dict[str, dict[int, HistoryPoint]] = {}
    for number, run in enumerate(runs, 1):
        seen: Counter[str] = Counter()
        for finding in run.record.findings:
            if measurement := verdict.measured(finding):
                name = title(finding, run.say)
                seen[name] += 1
                name += f", limit {seen[name]}" if seen[name] > 1 else ""
                series.setdefault(name, {})[number] = HistoryPoint(number, run, measurement, finding)
    for number, run in enumerate(runs, 1):
        for measurement in run.record.measurements:
            name = run.say.title(measurement) + (
                f", {run.say.segment(measurement.segment)}" if measurement.segment else ""
            )
            headline = measurement.metric in HEADLINES and not (measurement.segment or measurement.parameters)
            if name in series or (headline and measurement.value is not None):
                series.setdefault(name, {}).setdefault(number, HistoryPoint(number, run, measurement, None))
    return {name: [points[number] for number in sorted(points)] for name, points in series.items()}


def _chart(
    name: str, points: Sequence[HistoryPoint], runs: Sequence[RunSummary], colours: Palette
) -> Chart | None:
    valued = [(p.number - 1, p.measurement.value, p) for p in points if p.measurement.value is not None]
    if len(valued) < 2:
        return None
    spans = [
        (x, low, high)
        for x, _, point in valued
        if (low := point.measurement.low) is not None and (high := point.measurement.high) is not None
    ]
    values = {x: y for x, y, _ in valued}
    with canvas(name, colours) as chart:
        across = range(len(runs))
        chart.line(across, [values.get(x, math.nan) for x in across], None, colours.accent)
        chart.whiskers(spans, colours.accent)
        met = [(x, y) for x, y, p in valued if not p.finding or p.finding.measured == "pass"]
        unmet = [(x, y) for x, y, p in valued if p.finding and p.finding.measured != "pass"]
        label = "Value, with its interval" if spans else "Value"
        chart.points([x for x, _ in met], [y for _, y in met], label, colours.accent)
        chart.points([x for x, _ in unmet], [y for _, y in unmet], "Not met", colours.fail, "s", hollow=True)
        limits = _limits(chart, points, colours)
        dated = "Last day of the data" if all(run.last_row for run in runs) else "Day of the data or run"
        chart.x_axis(dated, (-0.5, len(runs) - 0.5), spaced_labels([str(run.period_end) for run in runs]))
        info = points[-1].run.say.info(points[-1].measurement.metric)
        drawn = [*values.values(), *limits, *(y for span in spans for y in span[1:])]
        chart.y_range(info.title, drawn, share=info.unit in SHARES)
        return chart.finish()


def _limits(chart: Canvas, points: Sequence[HistoryPoint], colours: Palette) -> list[float]:
    """Draw each run's own limits, and return their values."""
    findings = {point.number - 1: point.finding for point in points if point.finding}
    kinds: dict[Stroke, str] = {"dashed": "Limit", "dotted": "Warning limit"}
    drawn: list[float] = []
    for stroke, label in kinds.items():
        rules = {x: finding if stroke == "dashed" else finding.warn for x, finding in findings.items()}
        xs: list[float] = []
        ys: list[float] = []
        for side in ("at_least", "at_most"):
            for x, rule in rules.items():
                if rule and (limit := getattr(rule, side)) is not None:
                    # An unchanged limit goes on as one line, or its dashes would start again at each run.
                    if xs and (xs[-2], ys[-2]) == (x - 0.5, limit):
                        xs[-2] = x + 0.5
                    else:
                        xs += [x - 0.5, x + 0.5, math.nan]
                        ys += [limit, limit, math.nan]
                        drawn.append(limit)
        if xs:
            chart.line(xs, ys, label, colours.ink, stroke)
    return drawn

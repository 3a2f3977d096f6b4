"""One page from many records: each metric over time against its limit, and what changed between runs."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from governance.errors import InputError
from governance.record import Finding, Measurement, Record, Role
from governance.report import verdict
from governance.report.canvas import Chart, canvas
from governance.report.charts import spaced_labels
from governance.report.document import VERDICT_NAMES
from governance.report.engine import Engine
from governance.report.outline import Outline
from governance.report.palette import Palette, palette
from governance.report.wording import Wording, in_utc

_HEADLINES = (
    *("events", "recall", "precision", "alert_rate", "pr_auc", "roc_auc", "observed_expected", "ece"),
    *("net_utility", "score_psi", "latency_p99_ms"),
)


@dataclass(frozen=True)
class Run:
    number: int
    name: str
    record: Record
    say: Wording
    changes: list[str]


@dataclass(frozen=True)
class Point:
    run: Run
    measurement: Measurement
    finding: Finding | None


@dataclass(frozen=True)
class Trend:
    title: str
    points: list[Point]
    chart: Chart


def history_page(named: Sequence[tuple[str, Record]]) -> str:
    if not named:
        raise InputError("There is no record to draw a history from. Give at least one run's folder.")
    runs: list[Run] = []
    for name, record in sorted(named, key=lambda pair: (in_utc(pair[1].created), pair[0])):
        changes = list(_changes(runs[-1].record, record)) if runs else []
        runs.append(Run(len(runs) + 1, name, record, Wording(record), changes))
    look = runs[-1].record.look
    colours = palette(look.colour)
    trends = [
        Trend(title, points, _chart(title, points, runs, colours)) for title, points in _series(runs).items()
    ]
    models = list(dict.fromkeys(run.record.model.name for run in runs))
    engine = Engine({}, VERDICT_NAMES | {"look": look, "colours": colours, "outline": Outline()})
    return engine.page("history.html", runs=runs, trends=trends, models=models)


def _changes(before: Record, after: Record) -> Iterator[str]:
    old, new = Wording(before), Wording(after)

    def file_changed(role: Role) -> bool:
        first, second = ((found := record.input(role)) and found.sha256 for record in (before, after))
        return first != second

    if before.decision != after.decision:
        yield f"Result: from {verdict.DECISIONS[before.decision]} to {verdict.DECISIONS[after.decision]}."
    if old.model != new.model:
        yield f"Model: was {old.model}."
    elif file_changed("model"):
        yield "Model: another file under the same name and version."
    elif (model := after.input("model")) and model.sha256 is None:
        yield "Model: a Python object, which cannot be compared with the one before."
    if before.model.threshold != after.model.threshold:
        yield f"Threshold: from {before.model.threshold} to {after.model.threshold}."
    rates = [record.model.negative_sampling_rate or 1 for record in (before, after)]
    if rates[0] != rates[1]:
        yield f"Correction: from a sampling rate of {rates[0]} to {rates[1]}."
    if old.policy != new.policy:
        yield f"Policy: was {old.policy}."
    elif file_changed("policy"):
        yield "Policy: other text under the same name and version."
    was, now = _terms(before, old), _terms(after, new)
    for name in was | now:
        if was.get(name) != now.get(name):
            yield f"Requirement {name}: was {was.get(name, 'absent')}; is {now.get(name, 'absent')}."
    if file_changed("waivers"):
        yield "The waivers changed."
    if not file_changed("holdout"):
        yield "The holdout is the same as before."


def _terms(record: Record, say: Wording) -> dict[str, str]:
    return {
        f.id: f"{_title(f, say)} {say.limit(f)} ({f.severity}, on the {f.evidence})"
        for f in record.findings
        if not f.built_in
    }


def _title(finding: Finding, say: Wording) -> str:
    found = verdict.measured(finding)
    return f"{say.title(found)}, worst by {finding.each}" if found and finding.each else say.subject(finding)


def _series(runs: Sequence[Run]) -> dict[str, list[Point]]:
    """Follow whatever any run's policy limits, and the headline metrics, through every run that has it."""
    series: dict[str, dict[int, Point]] = {}
    for run in runs:
        seen: Counter[str] = Counter()
        for finding in run.record.findings:
            if found := verdict.measured(finding):
                title = _title(finding, run.say)
                seen[title] += 1
                title += f", limit {seen[title]}" if seen[title] > 1 else ""
                series.setdefault(title, {})[run.number] = Point(run, found, finding)
    for run in runs:
        for found in run.record.measurements:
            title = run.say.title(found) + (f", {run.say.segment(found.segment)}" if found.segment else "")
            if title in series or (found.metric in _HEADLINES and not (found.segment or found.parameters)):
                series.setdefault(title, {}).setdefault(run.number, Point(run, found, None))
    return {title: [points[number] for number in sorted(points)] for title, points in series.items()}


def _chart(title: str, points: Sequence[Point], runs: Sequence[Run], colours: Palette) -> Chart:
    valued = [(p.run.number - 1, p.measurement.value, p) for p in points if p.measurement.value is not None]
    spans = [
        (x, low, high)
        for x, _, point in valued
        if (low := point.measurement.low) is not None and (high := point.measurement.high) is not None
    ]
    limits = [
        (point.run.number - 1, limit)
        for point in points
        if point.finding
        for limit in (point.finding.at_least, point.finding.at_most)
        if limit is not None
    ]
    with canvas(title, colours) as chart:
        chart.line([x for x, _, _ in valued], [y for _, y, _ in valued], None, colours.accent)
        chart.whiskers(spans, colours.accent)
        met = [(x, y) for x, y, p in valued if not p.finding or p.finding.measured == "pass"]
        unmet = [(x, y) for x, y, p in valued if p.finding and p.finding.measured != "pass"]
        chart.points([x for x, _ in met], [y for _, y in met], "Value", colours.accent)
        chart.points([x for x, _ in unmet], [y for _, y in unmet], "Not met", colours.fail, "s", hollow=True)
        if limits:
            across = [end for x, _ in limits for end in (x - 0.5, x + 0.5, math.nan)]
            chart.line(
                across, [end for _, y in limits for end in (y, y, math.nan)], "Limit", colours.ink, "dashed"
            )
        first, last = (in_utc(run.record.created).date() for run in (runs[0], runs[-1]))
        labels = spaced_labels([str(run.number) for run in runs])
        chart.x_axis(f"Run, from {first} to {last}", (-0.5, len(runs) - 0.5), labels)
        info = points[-1].run.say.info(points[-1].measurement.metric)
        drawn = [y for _, y, _ in valued] + [y for _, y in limits] + [y for span in spans for y in span[1:]]
        chart.y_range(info.title, drawn, share=info.unit == "share")
        return chart.finish()

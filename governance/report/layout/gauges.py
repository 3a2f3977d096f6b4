"""The small pictures in table rows: a value and its interval, against limits or against other rows."""

from collections.abc import Iterable
from dataclasses import dataclass

from markupsafe import Markup

from governance.record import Finding, Measurement
from governance.report.layout.palette import Palette

_WIDTH, _HEIGHT, _MARGIN = 120, 14, 13


@dataclass(frozen=True)
class GaugeScale:
    least: float
    most: float

    def x(self, value: float) -> float:
        if self.most == self.least:
            return _WIDTH / 2
        share = (value - self.least) / (self.most - self.least)
        return round(min(max(_MARGIN + share * (_WIDTH - 2 * _MARGIN), 0), _WIDTH), 1)


class Gauges:
    def __init__(self, colours: Palette) -> None:
        self._colours = colours

    @staticmethod
    def scale(measurements: Iterable[Measurement | None], *marks: float | None) -> GaugeScale:
        """Return a scale that holds these values, intervals and marks."""
        ends = [
            end
            for measurement in measurements
            if measurement
            for end in (measurement.value, measurement.low, measurement.high)
        ]
        known = [end for end in (*ends, *marks) if end is not None] or [0.0]
        return GaugeScale(min(known), max(known))

    def against(
        self, measurement: Measurement | None, finding: Finding, scale: GaugeScale | None = None
    ) -> Markup:
        """Draw a measurement over the shaded range that the requirement allows."""
        if measurement is None or not measurement.has_figure:
            return Markup()
        if finding.warn and finding.at_least is None and finding.at_most is None:
            finding = finding.model_copy(update=dict(finding.warn))
        limits = [limit for limit in (finding.at_least, finding.at_most) if limit is not None]
        if scale is None:
            # Without an interval, only zero can show whether the value is near its limit or far from it.
            scale = self.scale([measurement], *limits, 0 if measurement.low is None else None)
        start = 0 if finding.at_least is None else scale.x(finding.at_least)
        end = _WIDTH if finding.at_most is None else scale.x(finding.at_most)
        shapes = [self._box(start, end, 2, self._colours.tint)]
        shapes += [self._upright(scale.x(limit), 'stroke-width="1.3"') for limit in limits]
        return self._svg([*shapes, *self._estimate(measurement, scale)])

    def beside(self, measurement: Measurement | None, scale: GaugeScale, mark: float | None = None) -> Markup:
        """Draw a measurement on a scale that other rows share, with a dashed line at `mark`."""
        if measurement is None or measurement.value is None:
            return Markup()
        shapes = [] if mark is None else [self._upright(scale.x(mark), 'stroke-dasharray="2 1.5"')]
        return self._svg([*shapes, *self._estimate(measurement, scale)])

    def _estimate(self, measurement: Measurement, scale: GaugeScale) -> list[str]:
        colour, shapes = self._colours.accent, []
        if measurement.low is not None and measurement.high is not None:
            shapes.append(self._box(scale.x(measurement.low), scale.x(measurement.high), 6, colour))
        if measurement.value is None:
            return shapes
        centre = scale.x(measurement.value or 0)
        return [*shapes, f'<circle cx="{centre}" cy="7" r="3.3" fill="{colour}" stroke="#fff"/>']

    def _upright(self, x: float, style: str) -> str:
        return f'<path d="M{x} 0V{_HEIGHT}" stroke="{self._colours.ink}" {style}/>'

    @staticmethod
    def _box(start: float, end: float, inset: int, colour: str) -> str:
        return f'<path d="M{start} {inset}H{end}V{_HEIGHT - inset}H{start}Z" fill="{colour}"/>'

    def _svg(self, shapes: list[str]) -> Markup:
        track = f'<path d="M0 7H{_WIDTH}" stroke="{self._colours.rule}"/>'
        opening = f'<svg class="gauge" viewBox="0 0 {_WIDTH} {_HEIGHT}" aria-hidden="true">'
        return Markup(f"{opening}{track}{''.join(shapes)}</svg>")

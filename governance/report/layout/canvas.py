"""One small chart as inline SVG. It is written directly: the same bytes anywhere, and quick to lay out."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from markupsafe import Markup, escape

from governance.report.layout.palette import Palette
from governance.report.wording import percent

# In points: half a page wide, which is also a phone's width, so that text is never scaled far.
_WIDTH, _HEIGHT, _TOP, _RIGHT, _BOTTOM = 245, 146, 18, 232, 120
_DASHES = {"solid": "", "dashed": "4 2", "dotted": "1 1.6", "mixed": "5 1.5 1 1.5"}
Stroke = Literal["solid", "dashed", "dotted", "mixed"]
Marker = Literal["o", "s", "^", "D", "v"]
_CORNERS = {
    "o": [(math.cos(step * math.pi / 8), math.sin(step * math.pi / 8)) for step in range(16)],
    "s": [(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
    "^": [(0, -1.1), (1.1, 1), (-1.1, 1)],
    "v": [(0, 1.1), (1.1, -1), (-1.1, -1)],
    "D": [(0, -1.3), (1.3, 0), (0, 1.3), (-1.3, 0)],
}
Point = tuple[float, float]


@dataclass(frozen=True)
class Chart:
    title: str
    shapes: Markup
    """The inside of an svg element."""
    key: list[tuple[Markup, str]]
    """A sample of each line or marker, with its meaning. The page sets it, so it never covers the data."""
    view_box: str = f"0 0 {_WIDTH} {_HEIGHT}"


@dataclass(frozen=True)
class _Axis:
    title: str
    ends: tuple[float, float]
    ticks: dict[float, str]

    def place(self, value: float, start: float, end: float) -> float:
        share = (value - self.ends[0]) / ((self.ends[1] - self.ends[0]) or 1)
        return start + min(max(share, 0), 1) * (end - start)


class Canvas:
    """Series differ in dash or marker as well as in colour, so that they survive a greyscale print.

    Add the series and both axes in any order, then call `finish`. NaN leaves a gap, and a line ends
    where it leaves the upright axis' range.
    """

    def __init__(self, title: str, colours: Palette, word: Callable[[str], str] = str) -> None:
        self._title, self._colours, self._word = word(title), colours, word
        self._key: list[tuple[Markup, str]] = []
        self._series: list[tuple[list[Point], Callable[[Iterable[list[Point]]], str]]] = []
        self._x = self._y = _Axis("", (0, 1), {})

    def line(
        self,
        x: Sequence[float],
        y: Sequence[float],
        label: str | None,
        colour: str,
        stroke: Stroke = "solid",
        *,
        steps: Literal["default", "steps-pre", "steps-post"] = "default",
    ) -> None:
        points = list(zip(x, y, strict=True))
        if steps != "default":
            turns = zip(x, y[1:], strict=False) if steps == "steps-pre" else zip(x[1:], y, strict=False)
            points[1:] = [point for pair in zip(turns, points[1:], strict=True) for point in pair]
        style = f'fill="none" stroke="{colour}" stroke-width="{1.5 if stroke == "solid" else 1}"'
        style += f' stroke-dasharray="{_DASHES[stroke]}"' if _DASHES[stroke] else ""
        self._series.append((points, lambda runs: _path(runs, style)))
        self._explain(label, _path([[(0, 4), (17, 4)]], style))

    def points(
        self,
        x: Sequence[float],
        y: Sequence[float],
        label: str | None,
        colour: str,
        marker: Marker = "o",
        *,
        hollow: bool = False,
    ) -> None:
        def marks(runs: Iterable[list[Point]], size: float = 2.2 if len(x) < 30 else 1.1) -> str:
            spots = (spot for run in runs for spot in run)
            shapes = ([(a + size * c, b + size * d) for c, d in _CORNERS[marker]] for a, b in spots)
            return _path(shapes, f'stroke="{colour}" fill="{"#fff" if hollow else colour}"', "Z")

        if x:
            self._series.append(
                ([p for point in zip(x, y, strict=True) for p in (point, (0, math.nan))], marks)
            )
            self._explain(label, marks([[(8.5, 4)]], 2.6))

    def whiskers(self, spans: Sequence[tuple[float, float, float]], colour: str) -> None:
        """Draw each (x, low, high)."""
        points = [(at, end) for at, low, high in spans for end in (low, high, math.nan)]
        self._series.insert(0, (points, lambda runs: _path(runs, f'stroke="{colour}" stroke-width=".9"')))

    def band(
        self, x: Sequence[float], low: Sequence[float], high: Sequence[float], label: str, colour: str
    ) -> None:
        outline: list[Point] = []
        for _, run in groupby(zip(x, low, high, strict=True), key=lambda span: math.isnan(sum(span))):
            spans = list(run)
            outline += [*((a, b) for a, b, _ in spans), *((a, c) for a, _, c in spans[::-1]), (0, math.nan)]
        self._series.insert(0, (outline, lambda runs: _path(runs, f'fill="{colour}"', "Z")))
        self._explain(label, f'<path d="M0 0H17V8H0Z" fill="{colour}"/>')

    def x_axis(self, title: str, ends: tuple[float, float], ticks: dict[float, str]) -> None:
        self._x = _Axis(self._word(title), ends, ticks)

    def y_axis(self, title: str, ends: tuple[float, float], ticks: dict[float, str]) -> None:
        self._y = _Axis(self._word(title), ends, ticks)

    def y_range(self, title: str, values: Sequence[float], *, share: bool = False) -> None:
        """Set an upright axis of round numbers that holds the values."""
        least, most = min(values, default=0), max(values, default=1)
        margin = (most - least) * 0.06 or abs(most) * 0.1 or 1
        ends = (least - margin, most + margin)
        self.y_axis(title, ends, {tick: (percent if share else short)(tick) for tick in round_ticks(*ends)})

    def finish(self) -> Chart:
        left = min(10 + 4.5 * max([4, *map(len, self._y.ticks.values())]), 98)
        across = {self._x.place(at, left, _RIGHT): text for at, text in self._x.ticks.items()}
        up = {self._y.place(at, _BOTTOM, _TOP): text for at, text in self._y.ticks.items()}
        grid = [[(x, _TOP), (x, _BOTTOM)] for x in across] + [[(left, y), (_RIGHT, y)] for y in up]
        parts = [
            _path(grid, f'stroke="{self._colours.rule}" stroke-width=".4"'),
            _path(
                [[(left, _BOTTOM), (_RIGHT, _BOTTOM)]], f'stroke="{self._colours.muted}" stroke-width=".6"'
            ),
        ]
        for points, draw in self._series:
            runs = _within(points, *sorted(self._y.ends))
            placed = (
                [(self._x.place(x, left, _RIGHT), self._y.place(y, _BOTTOM, _TOP)) for x, y in run]
                for run in runs
            )
            parts.append(draw(placed))
        labels = [(x, _BOTTOM + 11.0, "middle", text) for x, text in across.items()]
        labels += [(left - 4, y + 2.6, "end", text) for y, text in up.items()]
        labels += [
            ((left + _RIGHT) / 2, _HEIGHT - 3, "middle", self._x.title),
            (1, 9, "start", self._y.title),
        ]
        parts.append(f'<g font-size="7.5" fill="{self._colours.muted}">')
        parts += [
            f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{side}">{escape(text)}</text>'
            for x, y, side, text in labels
        ]
        return Chart(self._title, Markup("".join(parts) + "</g>"), self._key)

    def _explain(self, label: str | None, shape: str) -> None:
        if label:
            sample = Markup(f'<svg viewBox="0 0 17 8" aria-hidden="true">{shape}</svg>')
            self._key.append((sample, self._word(label)))


@contextmanager
def canvas(title: str, colours: Palette, word: Callable[[str], str] = str) -> Iterator[Canvas]:
    """`title` describes the chart to a screen reader. `word` rewords it, the key and the axes' titles."""
    yield Canvas(title, colours, word)


def round_ticks(least: float, most: float) -> list[float]:
    """Return at most seven round numbers in the range.

    >>> round_ticks(480, 710)
    [500.0, 550.0, 600.0, 650.0, 700.0]
    """
    rough = (most - least) / 6 or 1
    step = next(
        s for n in (1, 2, 2.5, 5, 10, 20) if (s := n * 10.0 ** math.floor(math.log10(rough))) >= rough
    )
    return [count * step for count in range(math.ceil(least / step), math.floor(most / step) + 1)]


def short(number: float) -> str:
    """Word a round number for an axis."""
    for size, suffix in ((1e12, "tn"), (1e9, "bn"), (1e6, "m")):
        if abs(number) >= size:
            return short(number / size) + suffix
    return f"{number + 0.0:,.10f}".rstrip("0").rstrip(".").replace("-", "−")


def _within(points: Sequence[Point], least: float, most: float) -> Iterator[list[Point]]:
    """Split a series at its gaps, and cut each step of it where it crosses the range's ends."""
    run: list[Point] = []
    for (x0, y0), (x, y) in zip([(0, math.nan), *points], [*points, (0, math.nan)], strict=True):
        crossed = [end for end in (least, most)[:: 1 if y > y0 else -1] if (y0 - end) * (y - end) < 0]
        run += [(x0 + (x - x0) * (end - y0) / (y - y0), end) for end in crossed]
        if least <= y <= most:
            run.append((x, y))
        elif run:
            yield run
            run = []


def _path(runs: Iterable[Sequence[Point]], style: str, close: str = "") -> str:
    steps = (" ".join(at for at, _ in groupby(f"{x:.1f} {y:.1f}" for x, y in run)) for run in runs)
    drawn = "".join(f"M{step}{close}" for step in steps)
    return f'<path d="{drawn}" {style}/>' if drawn else ""

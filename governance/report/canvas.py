"""One small matplotlib chart as inline SVG: the same bytes whatever the user's settings."""

import io
import math
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from governance.formatting import printable
from governance.report.palette import Palette
from governance.report.wording import percent

# Half a page wide, which is also a phone's width, so that text is never scaled far.
_INCHES = (3.4, 2.2)
_DASHES = {"solid": (), "dashed": (4, 2), "dotted": (1, 1.6), "mixed": (5, 1.5, 1, 1.5)}
Stroke = Literal["solid", "dashed", "dotted", "mixed"]
Marker = Literal["o", "s", "^", "D", "v"]
_MARKERS = {
    "o": "M7.5 5a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
    "s": "M8 2h6v6h-6z",
    "^": "M11 1.5l3.5 7h-7z",
    "v": "M11 8.5l3.5-7h-7z",
    "D": "M11 1l4 4l-4 4l-4-4z",
}


@dataclass(frozen=True)
class Chart:
    title: str
    shapes: Markup
    """The inside of an svg element."""
    key: list[tuple[Markup, str]]
    """A sample of each line or marker, with its meaning. The page sets it, so it never covers the data."""
    view_box: str = f"0 0 {_INCHES[0] * 72:g} {_INCHES[1] * 72:g}"


class Canvas:
    """Series differ in dash or marker as well as in colour, so that they survive a greyscale print."""

    def __init__(self, axes: Axes, title: str) -> None:
        self.axes = axes
        self._title = title
        self._key: list[tuple[Markup, str]] = []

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
        dashes, width = _DASHES[stroke], 1.5 if stroke == "solid" else 1.0
        self.axes.plot(x, y, color=colour, linewidth=width, linestyle=(0, dashes), drawstyle=steps)
        pattern = f' stroke-dasharray="{" ".join(str(1.3 * dash) for dash in dashes)}"' if dashes else ""
        self._explain(
            label, f'<path d="M0 5H22" stroke="{colour}" stroke-width="{width * 1.3:.1f}"{pattern}/>'
        )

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
        if not x:
            return
        fill, size = "#ffffff" if hollow else colour, 4.5 if len(x) < 30 else 2
        self.axes.plot(
            x, y, marker, color=colour, markerfacecolor=fill, markersize=size, clip_on=False, zorder=3
        )
        self._explain(label, f'<path d="{_MARKERS[marker]}" stroke="{colour}" fill="{fill}"/>')

    def whiskers(self, spans: Sequence[tuple[float, float, float]], colour: str) -> None:
        """Draw each (x, low, high), all as one path."""
        x = [end for at, _, _ in spans for end in (at, at, math.nan)]
        y = [end for _, low, high in spans for end in (low, high, math.nan)]
        self.axes.plot(x, y, color=colour, linewidth=0.9)

    def band(
        self, x: Sequence[float], low: Sequence[float], high: Sequence[float], label: str, colour: str
    ) -> None:
        self.axes.fill_between(x, low, high, color=colour, linewidth=0)
        self._explain(label, f'<path d="M0 0H22V10H0Z" fill="{colour}"/>')

    def x_axis(self, title: str, ends: tuple[float, float], ticks: dict[float, str]) -> None:
        self.axes.set_xticks(list(ticks), [printable(text) for text in ticks.values()])
        self.axes.set_xlim(ends)
        self.axes.figure.text(0.57, 0.02, printable(title), ha="center", va="bottom")

    def y_axis(self, title: str, ends: tuple[float, float], ticks: dict[float, str]) -> None:
        self.axes.set_yticks(list(ticks), list(ticks.values()))
        self.axes.set_ylim(ends)
        self.axes.figure.text(0.005, 0.985, printable(title), ha="left", va="top")

    def y_range(self, title: str, values: Sequence[float], *, share: bool = False) -> None:
        """Set an upright axis of round numbers that holds the values."""
        least, most = min(values, default=0), max(values, default=1)
        margin = (most - least) * 0.06 or abs(most) * 0.1 or 1
        ends = (least - margin, most + margin)
        ticks = MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]).tick_values(*ends)
        word: Callable[[float], str] = percent if share else short
        step = float(ticks[1] - ticks[0])
        inside = [round(tick / step) * step for tick in map(float, ticks) if ends[0] <= tick <= ends[1]]
        self.y_axis(title, ends, {tick: word(tick) for tick in inside})

    def finish(self) -> Chart:
        longest = max((len(label.get_text()) for label in self.axes.get_yticklabels()), default=0)
        left = min(0.04 + 0.019 * max(longest, 4), 0.4)
        self.axes.set_position((left, 0.175, 0.95 - left, 0.705))
        buffer = io.StringIO()
        blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        # savefig would lay the chart out once more before it draws.
        writer: Any = FigureCanvasSVG(self.axes.get_figure(root=True))
        writer.print_svg(buffer, metadata=blank)
        return Chart(self._title, _shapes(buffer.getvalue()), self._key)

    def _explain(self, label: str | None, shape: str) -> None:
        if label:
            self._key.append((Markup(f'<svg viewBox="0 0 22 10" aria-hidden="true">{shape}</svg>'), label))


@contextmanager
def canvas(title: str, colours: Palette) -> Iterator[Canvas]:
    """`title` describes the chart to a screen reader, and keeps its ids apart from other charts'."""
    settings: Any = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    settings |= {
        "svg.fonttype": "none",
        "svg.hashsalt": printable(title),
        "text.parse_math": False,
        "text.color": colours.muted,
        "font.family": "DejaVu Sans",
        "font.size": 7.5,
        "axes.edgecolor": colours.muted,
        "axes.linewidth": 0.6,
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.titley": 1.0,
        "grid.color": colours.rule,
        "grid.linewidth": 0.4,
        **{f"axes.spines.{side}": False for side in ("top", "right", "left")},
        **{f"{axis}tick.labelcolor": colours.muted for axis in "xy"},
        "xtick.bottom": False,
        "ytick.left": False,
    }
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        # The page's fonts draw the text. Matplotlib's only measure it.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        axes = Figure(_INCHES, frameon=False).add_axes((0, 0, 1, 1), facecolor="none")
        axes.xaxis.set_label_coords(0, 0)
        axes.yaxis.set_label_coords(0, 0)
        yield Canvas(axes, title)


def short(number: float) -> str:
    """Word a round number for an axis."""
    for size, suffix in ((1e12, "tn"), (1e9, "bn"), (1e6, "m")):
        if abs(number) >= size:
            return short(number / size) + suffix
    return f"{number + 0.0:,.10f}".rstrip("0").rstrip(".").replace("-", "−")


def _shapes(document: str) -> Markup:
    """Drop what would clash with the page: the root, the style rule, repeated ids and the typeface."""
    body = document[document.index("</defs>") + len("</defs>") : document.rindex("</svg>")]
    body = re.sub(r'<g id="[^"]*"', "<g", body)
    body = re.sub(r"(<text [^>]*?) ?font-family: 'DejaVu Sans';?", r"\1", body)
    return Markup(re.sub(r">\s+<", "><", body))

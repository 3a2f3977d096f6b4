"""The section on latency."""

import math

from governance.report.layout.canvas import Chart, short
from governance.report.sections.base import (
    Presenter,
)


class LatencyPresenter(Presenter):
    def chart(self) -> Chart:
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

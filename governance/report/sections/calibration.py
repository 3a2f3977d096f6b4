"""The section on calibration: the reliability diagram and the score bands."""

import math
from collections.abc import Sequence
from itertools import cycle

from governance.formatting import figure
from governance.record import Band
from governance.record.vocabulary import verbatim
from governance.report.layout.canvas import Chart, Marker
from governance.report.sections.base import (
    Presenter,
    by_interval,
    in_readers_words,
)
from governance.report.wording import percent

_LEAST_SHOWN, _LEAST_P = 1e-6, 0.0001


class CalibrationPresenter(Presenter):
    @property
    def tail(self) -> float:
        """The probability in each tail of a two-sided interval."""
        return (1 - self._record.policy.confidence) / 2

    def reliability_chart(self, *, stages: bool = False) -> Chart:
        """Draw event rates against scores.

        Both axes are logarithmic, or every band of a rare event would sit in one corner.
        """
        assert self._record.calibration is not None
        colours, bands, forecast = self._colours, self._record.calibration.bands, self._say.scores.forecast
        earlier = [view for view in self._record.views if stages and view.kind == "stage"]
        every = [*bands, *(band for view in earlier for band in view.bands)]
        rates = [rate for band in every for rate in (band.mean_score, band.event_rate) if rate > 0]
        floor = math.floor(math.log10(max(min([*rates, 0.1]), _LEAST_SHOWN)))

        def place(rate: float) -> float:
            return max(math.log10(rate), floor) if rate > 0 else floor

        def spots(shown: Sequence[Band]) -> tuple[list[float], list[float]]:
            return [place(b.mean_score) for b in shown], [place(b.event_rate) for b in shown]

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

    @in_readers_words
    def reading(self) -> str:
        ratio = self._find.one("observed_expected")
        if not ratio or ratio.value is None:
            return "Where the event rate is above the score, risk is understated."
        unbiased = "this holdout shows no overall bias, though one within that range is possible"
        level = by_interval(ratio, 1, "the model overstates risk", unbiased, "the model understates risk")
        level = level and f", so {level}"
        shape = by_interval(self._find.one("calibration_slope"), 1, "overconfident", "", "underconfident")
        text = f"Observed events are {self._say.estimate(ratio)} times those that the scores predict{level}."
        return text + (f" The slope shows that the scores are {shape}." if shape else "")

    def band_risk(self, band: Band) -> tuple[str, str]:
        """Return the Jeffreys p-value, and what it says of the band's risk."""
        p, tail = band.jeffreys_p, self.tail
        shown = figure(p, "number", limits=[tail, 1 - tail])
        if min(p, 1 - p) < _LEAST_P < tail:
            shown = f"< {_LEAST_P}" if p < 0.5 else f"> {1 - _LEAST_P}"
        return shown, "understated" if p < tail and band.events else "overstated" if p > 1 - tail else "–"

    @in_readers_words
    def why_unmeasured(self) -> str:
        if self._say.scores.only_ranks:
            return (
                "Calibration has no value, because the score only ranks the rows. It is not a probability, "
                "so there is no forecast to compare with the observed event rates."
            )
        ratio = self._find.one("observed_expected")
        return f"Calibration has no value. {verbatim((ratio and ratio.reason) or 'No row has a label.')}"

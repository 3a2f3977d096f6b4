"""A model's scores and thresholds, in their own units."""

from collections.abc import Callable

import numpy as np

from governance.formatting import counted
from governance.record import ModelFacts
from governance.record.exhibits import ScoreBand
from governance.record.scoring import ThresholdBy
from governance.stats.scale import Scale

_MOST_CUTS = 40


class ScoresPresenter:
    def __init__(self, model: ModelFacts, words: Callable[[str], str]) -> None:
        self._model, self._words = model, words
        scale = model.scale
        self._scale = Scale(scale.safer, not scale.points, scale.points) if scale else Scale()
        self.main = model.threshold_by or model.threshold
        self.is_cut = self.main is not None
        self.safer = self._scale.safer
        self.is_probability = scale is None
        self.only_ranks = self._scale.ranks and not model.master_scale
        self.unit = "Points" if self._scale.points else "PD" if model.grade_column else "Score"
        """What an axis in the score's own units is called."""
        self.charts_probability = self.is_probability or bool(model.master_scale)
        """On a master scale, the record's curves and bins are in the grades' PDs, whatever the score."""
        self.charted_unit = "PD" if model.master_scale else self.unit
        self.forecast = "score" if not (scale or model.master_scale) else "PD"
        """What the probability that calibration is about is called."""
        if self.forecast == "PD" and not model.master_scale and words("event") != "default":
            self.forecast = "probability"

    @property
    def charted_cut(self) -> float | None:
        """The threshold in the curves' units. One that splits a grade is no PD, and is not drawn."""
        model, grades = self._model, self._model.master_scale
        if self.is_probability or not grades or model.threshold is None:
            return model.threshold
        at = next((at for at, grade in enumerate(grades) if grade.min_points == model.threshold), None)
        alerted = [] if at is None else grades[at + self.safer :]
        return alerted[0].pd if alerted else None

    def meaning(self) -> str:
        model, way = self._model, f"Higher is {'safer' if self.safer else 'riskier'}"
        graded = f"on a master scale of {counted(len(model.master_scale), 'grade')}"
        if model.grade_column:
            return f"The PD of the grade in the column {model.grade_column}, {graded}"
        if self._scale.points:
            base, odds, doubling = map(number, self._scale.points)
            text = f"Points. {way}: the odds are {odds} to 1 at {base}, and double every {doubling}"
        elif model.scale:
            text = f"{way}. It only ranks, and is not a probability" if self.only_ranks else way
        else:
            text = self._words("The probability of an event")
        return f"{text}. Each row takes the PD of its grade, {graded}" if model.master_scale else text

    def rule(self) -> str:
        """Say in a sentence which rows are alerts."""
        further = [f"{name} {self.brief(cut)}" for name, cut in self._model.thresholds.items()]
        if self.main is None:
            text = self._words("No main threshold." if further else "No threshold is set.")
            if self._model.scale:
                text += f" Higher scores are {'safer' if self.safer else 'riskier'}."
        elif isinstance(self.main, ThresholdBy):
            side = "below" if self.safer else "at or above"
            text = self._words(f"Alerts {side} a threshold of ") + f"{self.brief(self.main)}."
        elif self.safer:
            text = self._words("Alerts below ") + number(self.main)
            text += " points." if self._scale.points else "; higher is safer."
        else:
            what = "PD" if self._model.grade_column else "score"
            text = self._words(f"Alerts at a {what} of {number(self.main)} or more.")
        return text + (self._words(" Further thresholds: ") + "; ".join(further) + "." if further else "")

    @staticmethod
    def exactly(cut: float) -> str:
        """Word a threshold with every digit that it has."""
        return f"{cut:.15g}".replace("-", "−", cut < 0)

    @staticmethod
    def brief(cut: float | ThresholdBy | None) -> str:
        if not isinstance(cut, ThresholdBy):
            return "none" if cut is None else number(cut)
        ends = dict.fromkeys(map(number, (min(cut.cuts), max(cut.cuts))))
        return f"{' to '.join(ends)}, by {cut.by}"

    @staticmethod
    def full(cut: float | ThresholdBy) -> str:
        if not isinstance(cut, ThresholdBy):
            return number(cut)
        parts = [f"{value}: {number(at)}" for value, at in cut.values.items()]
        if parts[_MOST_CUTS:]:
            parts[_MOST_CUTS:] = [f"{len(parts) - _MOST_CUTS:,} more that the record lists"]
        parts += [] if cut.default is None else [f"any other: {number(cut.default)}"]
        return f"By {cut.by}. {'; '.join(parts)}"

    def band(self, band: ScoreBand) -> tuple[str, str]:
        """Name a band by the thresholds that its rows are beyond, with its scores if all rows share them."""
        cuts: dict[str | None, float | ThresholdBy] = {} if self.main is None else {None: self.main}
        cuts.update(self._model.thresholds.items())
        names = [self._words("main threshold") if name is None else name for name in band.alert_at]
        title = self._words("Alerted at: ") + ", ".join(names) if names else self._words("Not alerted")
        plain = {name: cut for name, cut in cuts.items() if not isinstance(cut, ThresholdBy)}
        if len(plain) < len(cuts):
            return title, ""
        floors = [cut for name, cut in plain.items() if (name in band.alert_at) != self.safer]
        ceilings = [cut for name, cut in plain.items() if (name in band.alert_at) == self.safer]
        if floors and ceilings:
            return title, f"{number(max(floors))} to below {number(min(ceilings))}"
        return title, f"{number(max(floors))} or more" if floors else f"below {number(min(ceilings))}"

    def own(self, probability: float) -> str:
        """Word a probability as the points that it stands for, or return nothing if there are none."""
        if not self._scale.points or self._model.master_scale or not 0 < probability < 1:
            return ""
        return f"{self._scale.own(np.array([probability]))[0]:.0f}".replace("-", "−")

    def span(self, start: float, end: float) -> str:
        """Word the probabilities from `start` to below `end` as the points that give them."""
        high, low = self._most_points(start), self._most_points(end)
        return " ".join(filter(None, [low and f"over {low}", high and f"up to {high}"]))

    def _most_points(self, probability: float) -> str:
        """Return the most points, to the hundredth, whose probability is at least this one."""
        if not self.own(probability):
            return ""
        near = np.round(np.round(self._scale.own(np.array([probability])), 2) - [0, 0.01], 2)
        return number(float(near[np.argmax(self._scale.risk(near) >= probability)]))


def number(value: float) -> str:
    """Format a threshold to six digits, or in full if it would round to 1."""
    short = f"{value:.6g}" if abs(value) < 1e3 else f"{value:.12g}"
    return (repr(value) if short == "1" and value != 1 else short).replace("-", "−", value < 0)

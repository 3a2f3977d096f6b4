"""What the figures show, in a sentence or a word. Templates lay these out, and conclude nothing."""

from governance.formatting import counted, figure
from governance.record import Band, Division, Measurement, Record
from governance.report.charts import Charts
from governance.report.lookup import Lookup
from governance.report.wording import Wording

_FEW_EVENTS, _LEAST_P = 20, 0.0001


def side(found: Measurement | None, mark: float, below: str, across: str, above: str) -> str:
    """Choose by where the whole interval lies. Without an interval, nothing is concluded."""
    if found is None or found.low is None or found.high is None:
        return ""
    return below if found.high < mark else above if found.low > mark else across


class Readings:
    def __init__(self, record: Record, say: Wording, find: Lookup, charts: Charts) -> None:
        self._record, self._say, self._find, self._charts = record, say, find, charts
        self.tail = (1 - record.policy.confidence) / 2

    def calibration(self) -> str:
        ratio = self._find.one("observed_expected")
        if not ratio or ratio.value is None:
            return "Above the line, the scores understate risk. Below it, they overstate it."
        unbiased = "this holdout shows no overall bias, and rules out none within that range"
        level = side(ratio, 1, "the model overstates risk", unbiased, "the model understates risk")
        level = level and f", so {level}"
        shape = side(self._find.one("calibration_slope"), 1, "extreme", "", "timid")
        text = f"Observed events are {self._say.estimate(ratio)} times those that the scores predict{level}."
        return text + (f" The slope shows that the scores are too {shape}." if shape else "")

    def band_risk(self, band: Band) -> tuple[str, str]:
        """Return the Jeffreys p-value, and what it says of the band's risk."""
        p, tail = band.jeffreys_p, self.tail
        shown = figure(p, "number", limits=[tail, 1 - tail])
        if min(p, 1 - p) < _LEAST_P < tail:
            shown = f"< {_LEAST_P}" if p < 0.5 else f"> {1 - _LEAST_P}"
        return shown, "understated" if p < tail else "overstated" if p > 1 - tail else "–"

    def challenger(self) -> str:
        gain, close = self._find.one("pr_auc_gain"), ", so this holdout cannot tell them apart"
        ranks = side(gain, 0, ", so it ranks these rows worse", close, ", so it ranks these rows better")
        return f"The challenger’s gain in PR-AUC is {self._say.estimate(gain)}{ranks}."

    def decision_curve(self) -> str:
        useful, in_use = self._charts.useful_thresholds(), self._record.model.threshold
        if not useful:
            return "At no threshold drawn does the model beat both alerting on all rows and on none."
        first, last = (figure(end, "number", limits=[in_use]) for end in (useful[0], useful[-1]))
        holds = "holds" if useful[0] <= in_use <= useful[-1] else "does not hold"
        return (
            "The main range of thresholds where the model beats alerting on all rows and on none, "
            f"{first} to {last}, {holds} the threshold in use."
        )

    def hindsight(self) -> str:
        if not (best := self._record.hindsight):
            return ""
        could, did = self._say.figure(best.value, best.metric), self._say.value(self._find.one(best.metric))
        yardstick = "net utility" if best.metric == "net_utility" else "F1"
        if could == did:
            return f"On this holdout, no other threshold would have given a noticeably better {yardstick}."
        if best.threshold is None:
            return "On this holdout, no threshold would have done better than raising no alert."
        return (
            f"On this holdout, the best threshold by {yardstick} would have been {best.threshold:.4g}, "
            f"giving {could} against {did} at the threshold in use. It was picked after seeing the outcomes, "
            "so it flatters the model, and no finding uses it."
        )

    def extremes(self, metric: str, division: Division) -> str:
        """Say where a metric is lowest and highest."""
        say, known = self._say, sorted(self._find.across(metric, division), key=lambda m: m.value or 0)
        if len(known) < 2:
            return ""
        if known[0].value == known[-1].value:
            return f"{say.info(metric).title} is {say.value(known[0])} wherever it has a value."
        low, high = (f"{say.quoted(m)}, at {say.estimate(m)}" for m in (known[0], known[-1]))
        return f"{say.info(metric).title} is lowest in {low}, and highest in {high}."

    def thin(self, division: Division) -> str:
        thin = sum((m.value or 0) < _FEW_EVENTS for m in self._find.across("events", division))
        few = f"{'has' if thin == 1 else 'have'} fewer than {_FEW_EVENTS} events, too few to show much"
        return f"Of {counted(len(division.values), 'segment')}, {thin} {few}." if thin else ""

"""What the figures show, in a sentence or a word. Templates lay these out, and conclude nothing."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec

from governance.formatting import counted, figure
from governance.record import Band, Division, Measurement, Record
from governance.record.inputs import Joined
from governance.record.vocabulary import verbatim
from governance.report.lookup import Lookup
from governance.report.sections.charts import Charts
from governance.report.wording import Wording

_FEW_EVENTS, _LEAST_P = 20, 0.0001
_Given = ParamSpec("_Given")


def side(found: Measurement | None, mark: float, below: str, across: str, above: str) -> str:
    """Choose by where the whole interval lies. Without an interval, nothing is concluded."""
    if found is None or found.low is None or found.high is None:
        return ""
    return below if found.high < mark else above if found.low > mark else across


def _worded(reading: Callable[Concatenate["Readings", _Given], str]) -> Callable[..., str]:
    def worded(self: "Readings", /, *args: _Given.args, **kwargs: _Given.kwargs) -> str:
        return self._say.words(reading(self, *args, **kwargs))

    return worded


class Readings:
    def __init__(self, record: Record, say: Wording, find: Lookup, charts: Charts) -> None:
        self._record, self._say, self._find, self._charts = record, say, find, charts
        self.tail = (1 - record.policy.confidence) / 2

    @_worded
    def calibration(self) -> str:
        ratio = self._find.one("observed_expected")
        if not ratio or ratio.value is None:
            return "Where the event rate is above the score, risk is understated."
        unbiased = "this holdout shows no overall bias, and rules out none within that range"
        level = side(ratio, 1, "the model overstates risk", unbiased, "the model understates risk")
        level = level and f", so {level}"
        shape = side(self._find.one("calibration_slope"), 1, "overconfident", "", "underconfident")
        text = f"Observed events are {self._say.estimate(ratio)} times those that the scores predict{level}."
        return text + (f" The slope shows that the scores are {shape}." if shape else "")

    @_worded
    def roc(self) -> str:
        text, delong = f"ROC-AUC is {self._say.estimate(self._find.one('roc_auc'))}.", self._record.delong
        if delong is None:
            return text
        low, high = (self._say.figure(end, "roc_auc") for end in (delong.low, delong.high))
        rows = " for independent rows" * bool(self._record.clusters)
        return f"{text} DeLong’s interval, as pROC gives it{rows}, is {low} to {high}; no finding uses it."

    def band_risk(self, band: Band) -> tuple[str, str]:
        """Return the Jeffreys p-value, and what it says of the band's risk."""
        p, tail = band.jeffreys_p, self.tail
        shown = figure(p, "number", limits=[tail, 1 - tail])
        if min(p, 1 - p) < _LEAST_P < tail:
            shown = f"< {_LEAST_P}" if p < 0.5 else f"> {1 - _LEAST_P}"
        return shown, "understated" if p < tail and band.events else "overstated" if p > 1 - tail else "–"

    @_worded
    def challenger(self) -> str:
        gain, close = self._find.one("pr_auc_gain"), ", so this holdout cannot tell them apart"
        ranks = side(gain, 0, ", so it ranks these rows worse", close, ", so it ranks these rows better")
        who = "model" if self._say.rival == "Baseline" else "challenger"
        return f"The {who}’s gain in PR-AUC is {self._say.estimate(gain)}{ranks}."

    @_worded
    def decision_curve(self) -> str:
        useful, in_use = self._charts.useful_thresholds(), self._say.scores.charted_cut
        if not useful:
            return "At no threshold drawn does the model beat both alerting on all rows and on none."
        first, last = (figure(end, "number", limits=[in_use]) for end in (useful[0], useful[-1]))
        text = "The main range of thresholds where the model beats alerting on all rows and on none"
        if in_use is None:
            return f"{text} is {first} to {last}."
        holds = "holds" if useful[0] <= in_use <= useful[-1] else "does not hold"
        return f"{text}, {first} to {last}, {holds} the threshold in use."

    @_worded
    def no_calibration(self) -> str:
        if self._say.scores.only_ranks:
            return (
                "Calibration has no value, because the score only ranks the rows. It is not a probability, "
                "so there is no forecast to compare with the observed event rates."
            )
        ratio = self._find.one("observed_expected")
        return f"Calibration has no value. {verbatim((ratio and ratio.reason) or 'No row has a label.')}"

    def independence(self) -> str:
        """Say what the intervals take as independent, and what they are about."""
        clusters, words = self._record.clusters, self._say.words
        period = "and are about the period observed, not the next one."
        if clusters is None:
            return f"Intervals take the rows as independent, {period}"
        text = f"Intervals take each value of {clusters.column} as one independent draw"
        if self._find.value("events") is not None:
            text += words(f" ({clusters.event_clusters:,} with an event)")
        return f"{text}, {period}"

    @_worded
    def hindsight(self) -> str:
        if not (best := self._record.hindsight):
            return ""
        could, did = self._say.figure(best.value, best.metric), self._say.value(self._find.one(best.metric))
        yardstick = "net utility" if best.metric == "net_utility" else "F1"
        if could == did and self._say.scores.is_cut:
            return f"On this holdout, no other threshold would have given a noticeably better {yardstick}."
        if best.threshold is None:
            return "On this holdout, no threshold would have done better than raising no alert."
        against = f" against {verbatim(did)} at the threshold in use" * self._say.scores.is_cut
        at = f"{best.threshold:.4g}" if abs(best.threshold) < 1000 else f"{best.threshold:.0f}"
        at = f"at a PD of {at}" if self._record.model.master_scale else at
        return (
            f"On this holdout, the best threshold by {yardstick} would have been {at}, "
            f"giving {verbatim(could)}{against}. It was picked after seeing the outcomes, "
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

    @_worded
    def joined(self, joined: Joined) -> str:
        text = (
            f"{joined.matched_rows:,} of {counted(joined.rows, 'row')} matched a label, and "
            f"{joined.unmatched_labels:,} of {counted(joined.labels, 'label')} matched no row."
        )
        text += " Each id that is listed counts as an event." * joined.events_only
        if joined.absent is not None:
            label = verbatim(f"'{joined.absent}'")
            text += f" The {counted(joined.absent_rows, 'row')} not listed took the label {label}."
        return text

    @_worded
    def thin(self, division: Division) -> str:
        thin = sum((m.value or 0) < _FEW_EVENTS for m in self._find.across("events", division))
        few = f"{'has' if thin == 1 else 'have'} fewer than {_FEW_EVENTS} events, too few to show much"
        return f"Of {counted(len(division.values), 'segment')}, {thin} {few}." if thin else ""

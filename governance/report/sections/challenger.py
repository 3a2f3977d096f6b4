"""The section on the challenger or baseline."""

from governance.formatting import figure
from governance.record import Division, Measurement, Segment
from governance.record.cut_offs import SwapCell
from governance.report.sections.base import Presenter, by_interval, in_readers_words
from governance.report.wording import Wording

_GAINS = ("pr_auc_gain", "roc_auc_gain", "recall_gain_at_fpr", "recall_gain_at_budget", "net_utility_gain")
_GAINS_BY_SEGMENT = ("recall_gain_at_budget", "roc_auc_gain", "net_utility_gain", "pr_auc_gain")


def own_value(say: Wording, gain: Measurement, value: float, currency: str = "") -> str:
    """Word one model's own value of what a gain compares."""
    unit = say.info(gain.metric).unit
    return figure(value, "share" if unit == "share_gain" else unit, currency=currency)


class ChallengerPresenter(Presenter):
    @in_readers_words
    def reading(self) -> str:
        gain, close = self._find.one("pr_auc_gain"), ", so this holdout cannot tell them apart"
        ranks = by_interval(
            gain, 0, ", so it ranks these rows worse", close, ", so it ranks these rows better"
        )
        who = "model" if self._say.rival == "Baseline" else "challenger"
        return f"The {who}’s gain in PR-AUC is {self._say.estimate(gain)}{ranks}."

    def gains(self) -> list[Measurement]:
        return self._find.show(*_GAINS)

    def own_values(self, gain: Measurement) -> list[str]:
        """Return the model's own value and the other model's, or dashes if the record lacks them."""
        values = [own_value(self._say, gain, value, self._say.currency) for value in gain.compared or ()] or [
            "–",
            "–",
        ]
        return values[::-1] if self._say.rival == "Baseline" else values

    def segment_gains(self, division: Division) -> list[Measurement]:
        """Return up to three gains that the division's segments have, led by those that the policy limits."""
        judged = [check.measurement for finding in self._record.findings for check in finding.checks[:1]]
        limited = [gain for gain in judged if gain.segment and gain.segment.column == division.column]
        usual = (
            gain
            for metric in self._find.wanted(_GAINS_BY_SEGMENT)
            for gain in self._find.across(metric, division)[:1]
        )
        gains: dict[str, Measurement] = {}
        for gain in [*limited, *usual]:
            if gain.metric in _GAINS:
                gains.setdefault(gain.metric, gain)
        return list(gains.values())[:3]

    def segment_cell(self, like: Measurement, column: str, value: str | None) -> tuple[str, str]:
        """Return one segment's gain with its interval, and the two values that it is the difference of."""
        gain = self._find.like(like, like.metric, Segment(column=column, value=value))
        if gain is None or gain.value is None:
            return "–", ""
        own = " to ".join(own_value(self._say, gain, end) for end in gain.compared or ())
        return self._say.estimate(gain), own and f"from {own}"

    def swap_cell(self, model_alerts: bool, rival_alerts: bool) -> SwapCell:
        assert self._record.swap_set
        cells = self._record.swap_set.cells
        return next(
            cell for cell in cells if (cell.model_alerts, cell.rival_alerts) == (model_alerts, rival_alerts)
        )

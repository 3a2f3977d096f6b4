"""The section on the challenger or baseline."""

from governance.report.sections.base import Presenter, by_interval, in_readers_words


class ChallengerPresenter(Presenter):
    @in_readers_words
    def reading(self) -> str:
        gain, close = self._find.one("pr_auc_gain"), ", so this holdout cannot tell them apart"
        ranks = by_interval(
            gain, 0, ", so it ranks these rows worse", close, ", so it ranks these rows better"
        )
        who = "model" if self._say.rival == "Baseline" else "challenger"
        return f"The {who}’s gain in PR-AUC is {self._say.estimate(gain)}{ranks}."

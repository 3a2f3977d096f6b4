"""The section on the data: how its columns were used, and how its labels were joined."""

from collections import defaultdict

from governance.formatting import counted
from governance.record import ColumnFacts
from governance.record.inputs import Joined
from governance.record.vocabulary import verbatim
from governance.report.sections.base import (
    Presenter,
    in_readers_words,
)

_USES = {"fairness.attribute": "fairness groups", "holdout.segments": "segments", "the model": "feature"}
# Guards against overflow, which tell a reader nothing unless a row broke them.
_GUARDS = ("at most 1e18", "at most 1e18 on an event", "from 1e-12 to 1e12")


class DataPresenter(Presenter):
    def columns(self) -> list[list[ColumnFacts]]:
        """Group the holdout's columns that were treated alike, with their uses and rules in plain words."""
        groups: defaultdict[object, list[ColumnFacts]] = defaultdict(list)
        for column in self._record.holdout.columns:
            uses = [self._say.words(_USES.get(use) or _plain_key(use)) for use in column.used_by]
            rules = [self.rule(rule) for rule in column.rules if rule not in _GUARDS]
            plain = column.model_copy(update={"used_by": uses, "rules": rules})
            groups[column.type, *uses, *rules].append(plain)
        return list(groups.values())

    def rule(self, text: str) -> str:
        if text in _GUARDS:
            return "a size that can be calculated with"
        if text.startswith(("one of ", "a match for ")):
            return text
        return self._say.words(text.removesuffix(" (not empty, null or NaN)"))

    @in_readers_words
    def label_join(self, joined: Joined) -> str:
        text = (
            f"{joined.matched_rows:,} of {counted(joined.rows, 'row')} matched a label, and "
            f"{joined.unmatched_labels:,} of {counted(joined.labels, 'label')} matched no row."
        )
        if joined.events_only:
            text += " Each id that is listed counts as an event."
        if joined.absent is not None:
            label = verbatim(f"'{joined.absent}'")
            text += f" The {counted(joined.absent_rows, 'row')} not listed took the label {label}."
        return text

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


def _plain_key(key: str) -> str:
    """Return 'amount' for holdout.amount, and 'challenger score' for challenger.score."""
    return key.removeprefix("holdout.").removeprefix("model.").replace(".", " ").replace("_", " ")

"""Count the rows on each side of a dozen round thresholds, in the score's own units."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.cut_offs.fingerprint import are_same_rows, fingerprint
from governance.engine.aliases import LABEL, WEIGHT, floats, outcome_weights
from governance.engine.collector import Checked
from governance.engine.scorer import Scorer
from governance.record.cut_offs import CutOff
from governance.record.scoring import ThresholdBy
from governance.stats.ladder import Ladder, coarse_thresholds
from governance.stats.sums import Floats, Indexes
from governance.stats.tally import from_top

EVENT_SHARES = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])
"""The thresholds lie near these quantiles of the events' scores."""


@dataclass(frozen=True)
class CutOffsAnalysis(Analysis):
    name = "cut_offs"
    scorer: Scorer
    ladder: Ladder | None = None

    @classmethod
    def planned(cls, run: Run) -> Self:
        return cls(run.scorer)

    def ready(self, checked: Checked, inspected: None) -> Self:
        scores, scorer = checked.scored_events[self.scorer.own].to_numpy(), self.scorer
        if not len(scores):
            return self
        in_use = [cut for cut in scorer.thresholds.values() if not isinstance(cut, ThresholdBy)]
        rounded = coarse_thresholds(scores, EVENT_SHARES, probability=scorer.spec.is_probability)
        return replace(self, ladder=Ladder.of([*rounded, *in_use], safer=scorer.scale.safer))

    def collect(self, rows: pl.DataFrame) -> Floats | None:
        """Return the weight in each cell: of every row, and of the non-events."""
        if self.ladder is None:
            return None
        scores, others = rows[self.scorer.own].to_numpy(), (~rows[LABEL]).fill_null(False).to_numpy()
        weights, stands_for = floats(rows, WEIGHT), outcome_weights(rows)
        if stands_for is None:
            return self.ladder.count(scores, others)
        cells, size = self.ladder.cells(scores), len(self.ladder) + 1
        return np.array([np.bincount(cells, layer, size) for layer in (weights, stands_for * others)], float)

    def finish(self, collected: Floats | None, observed: Observed) -> Result:
        tally, costs = observed.subject().tally, observed.run.plan.costs
        chosen_on = observed.run.plan.model.chosen_on
        fields = {"chosen_on_holdout": are_same_rows(chosen_on, fingerprint(observed))} if chosen_on else {}
        if self.ladder is None or collected is None or not tally.other_rows:
            return Result(fields=fields)
        cells: Indexes = self.ladder.cells(observed.holdout.events[self.scorer.own].to_numpy())
        amounts, size = tally.events.amounts, len(self.ladder) + 1
        of_amounts = tally.event_weights * (0 if amounts is None else amounts)
        of_events = (np.bincount(cells, layer, size) for layer in (tally.event_weights, of_amounts))
        layers = np.array([*collected, *of_events])
        alerted, quiet = np.array([from_top(layer)[1:] for layer in layers]), np.cumsum(layers, 1)[:, :-1]
        all_rows, all_others, all_events, _ = layers.sum(1)
        table = []
        for threshold, above, below in zip(self.ladder.thresholds, alerted.T, quiet.T, strict=True):
            (alerts, false_alerts, caught, amount), (_, passed, missed, _) = above, below
            precision = caught / (caught + false_alerts) if caught + false_alerts else None
            row = CutOff(
                threshold=threshold,
                alerts=alerts,
                alert_rate=alerts / all_rows,
                event_rate_alerted=precision,
                event_rate_not_alerted=missed / (missed + passed) if missed + passed else None,
                recall=caught / all_events,
                lift=None if precision is None else precision * (all_events + all_others) / all_events,
                caught_amount=None if amounts is None else amount,
                net_utility=None
                if amounts is None or costs is None
                else costs.recovery_rate * amount
                - costs.true_alert * caught
                - costs.false_alert * false_alerts,
            )
            if tally.unknown_rows:  # these depend on the declined rows' outcomes
                row = row.model_copy(update=dict.fromkeys(("recall", "lift", "caught_amount", "net_utility")))
            table.append(row)
        return Result(table[::-1], fields)

"""What each position of a threshold is worth, in each market."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from governance.analyses.operations.daily_alerts import TOTAL
from governance.record import Costs
from governance.stats.special import expit
from governance.stats.sums import Floats, Indexes, ratio
from governance.threshold_search.holdout import MovableHoldout, Name

STRATA, FITTING_ROUNDS = 16, 30
"""Markets are compared within this many ranges of the score, which hold equal shares of the events."""
CLEAR_DIFFERENCE = 4.0
"""A market's odds ratio is shrunk to 1, and wholly so within the root of this many standard errors."""
BEYOND = 8.0
"""How far the log-odds are taken to run past the outer strata."""


@dataclass(frozen=True)
class Curves:
    """Sums over the alerts, by market and position."""

    events: Floats
    caught: Floats
    """The events' weight."""
    amounts: Floats | None
    false_alerts: Floats

    @classmethod
    def of(cls, holdout: MovableHoldout, name: Name, markets: int, positions: int) -> "Curves":
        tally, part = holdout.subject.tally, holdout.whole
        weights, amounts = tally.event_weights, tally.events.amounts
        return cls(
            part.events.alerted(name, np.ones(tally.event_rows), markets, positions),
            part.events.alerted(name, weights, markets, positions),
            None if amounts is None else part.events.alerted(name, weights * amounts, markets, positions),
            part.others.alerted(name, part.others[TOTAL], markets, positions),
        )

    def utility(self, costs: Costs) -> Floats:
        assert self.amounts is not None
        spent = costs.true_alert * self.caught + costs.false_alert * self.false_alerts
        return costs.recovery_rate * self.amounts - spent

    @cached_property
    def same_alerts(self) -> Indexes:
        """Number the positions so that those with the very same alerts have the same number."""
        changes = (np.diff(self.caught) != 0) | (np.diff(self.false_alerts) != 0)
        return np.asarray(np.cumsum(np.insert(changes, 0, False, axis=1), axis=1))

    def path(self, *, by_amount: bool) -> Indexes:
        """Return each market's position at each step of one path from the most alerts to the fewest.

        At each step one more false alert buys about as much in every market. That rests on one number a
        market, its odds ratio at equal scores, so it cannot follow the luck of the rows near a threshold.
        """
        positions = np.arange(self.caught.shape[1])
        events = self.events.sum(0)
        edges = np.unique(np.searchsorted(-events, -events[0] * np.linspace(1, 0, STRATA, endpoint=False)))
        caught, others = (-np.diff(sums[:, edges], append=0) for sums in (self.caught, self.false_alerts))
        counts = np.maximum(self.events[:, 0], 1)
        log_odds, offsets, information = _fit_odds(caught, others)
        variances = np.where(self.events[:, 0] > 0, ratio(self.caught[:, 0], counts * information), 1e9)
        if by_amount and self.amounts is not None and self.amounts[:, 0].any():
            usual = self.amounts[:, 0].sum() / self.caught[:, 0].sum()
            offsets += np.log(np.maximum(ratio(self.amounts[:, 0], self.caught[:, 0]) / usual, 1e-3))
            variances += 2 / counts
        offsets -= np.average(offsets, weights=1 / np.maximum(variances, 1e-12))
        offsets *= np.maximum(1 - CLEAR_DIFFERENCE * variances / np.maximum(offsets**2, 1e-12), 0)
        middles = (edges + np.append(edges[1:], positions[-1])) / 2
        log_odds = np.maximum.accumulate(log_odds)
        levels = np.interp(
            positions,
            [-1, *middles, len(positions)],
            [log_odds[0] - BEYOND, *log_odds, log_odds[-1] + BEYOND],
        )
        levels += positions / len(positions)  # so that it rises everywhere
        steps = np.array([np.interp(levels - offset, levels, positions) for offset in offsets]).round()
        steps[:, 0], steps[:, -1] = 0, positions[-1]
        return steps.astype(np.intp)


def _fit_odds(events: Floats, others: Floats) -> tuple[Floats, Floats, Floats]:
    """Fit log-odds = the stratum's + the market's, by damped Newton steps on each in turn.

    Return both, and the information on each market's. The sums are by market and stratum.
    """
    rows = events + others
    of_strata, of_markets = np.log((events.sum(0) + 0.5) / (others.sum(0) + 0.5)), np.zeros(len(rows))
    for _ in range(FITTING_ROUNDS):
        for axis, effects in enumerate((of_strata, of_markets)):
            chances = expit(of_markets[:, None] + of_strata)
            information = (rows * chances * (1 - chances)).sum(axis)
            effects += np.clip(ratio((events - rows * chances).sum(axis), information), -0.5, 0.5)
            np.clip(effects, -2 * BEYOND, BEYOND, out=effects)
    return of_strata, of_markets, np.maximum(information, 1e-12)

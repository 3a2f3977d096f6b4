"""How heavy a row may be that a weighted sample happens not to hold."""

from dataclasses import dataclass

import numpy as np

from governance.stats.declined import Declined
from governance.stats.distribution import Distribution
from governance.stats.rows import Rows
from governance.stats.sums import Count

ALERTS, QUIET = range(2)


@dataclass(frozen=True)
class UnseenWeights:
    """The weight of one more event and of one more non-event, each among the alerts and among the rest.

    A weight of 0 leaves it to the class's typical weight.
    """

    events: tuple[float, ...] = (0.0, 0.0)
    others: tuple[float, ...] = (0.0, 0.0)
    stands_for: float = 1.0
    """How many times as heavy as an ordinary row a let-through row is."""
    logged: bool = False
    """Whether they come from the declined rows' propensities, and so need not be inferred."""

    @classmethod
    def of(
        cls, events: Rows, others: Distribution, declined: Declined | None, threshold: str | None
    ) -> "UnseenWeights":
        if events.weights is None:
            return cls()
        alerts = events.alerts.get(threshold)
        sides = (events.weights,) * 2 if alerts is None else (events.weights[alerts], events.weights[~alerts])
        of_events = [float(weights.max(initial=0)) for weights in sides]
        of_others = [side.heaviest for side in others.sides.get(threshold, (others.whole,) * 2)]
        if declined and events.propensities is not None and declined.whole.represented:
            factors = [side.stands_for for side in declined.split(threshold)]
            event = Count.of(events.weights * events.propensities, step=1).scale
            other = declined.whole.represented / (declined.rows - declined.unknown_rows)
            return cls(
                tuple(max(seen, event * factor) for seen, factor in zip(of_events, factors, strict=True)),
                tuple(max(seen, other * factor) for seen, factor in zip(of_others, factors, strict=True)),
                declined.whole.stands_for,
                logged=True,
            )
        either = tuple(map(max, of_events, of_others))
        if alerts is None or not len(events) or not others.rows:
            return cls(others=either)
        # Events are seldom thinned for being events, so a heavy one shows that non-events like it were
        # thinned too. The converse holds only if the non-events were not thinned as a class, nor for a low
        # score.
        ordinary = others.weight / others.rows
        by_score = ordinary <= 2 * np.mean(events.weights) and 2 * either[ALERTS] >= either[QUIET]
        if by_score and 2 * ordinary < either[ALERTS]:
            return cls(either, either, either[ALERTS] / float(min(events.weights.min(), ordinary)))
        return cls(tuple(of_events), either)

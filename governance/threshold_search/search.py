"""Search every threshold and market for the best setting at which some limits hold."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from governance.record import Costs
from governance.record.scoring import ThresholdBy
from governance.stats.ladder import Ladder
from governance.stats.sums import Flags, Floats, Indexes
from governance.threshold_search.holdout import Name, Positions, Setting
from governance.threshold_search.limits import Limit, LimitJudge
from governance.threshold_search.testing import first_passing, passing_runs, run_around, stops_between
from governance.threshold_search.worth import Curves

Line = Callable[[int], Setting]

TRIED_ABOVE_ONE, TRIED_ABOVE_MORE = 9, 3
"""The positions that a stricter threshold is tried at, above one looser threshold and above more."""
TIE_BREAK = 1e-7
"""The weight of a threshold's own worth, which decides only where the whole's is the same."""
MOST_CONFIRMED = 50
"""A position between two that were tested may still fail. So many of the best are tried in turn."""


@dataclass(frozen=True)
class Search:
    judge: LimitJudge
    ladder: Ladder
    cuts: Mapping[Name, float | ThresholdBy]
    """As the plan has them."""
    start: Setting
    """The same as positions. It gives the order of the bands."""
    searched: Sequence[Name]
    curves: Mapping[Name, Curves]
    costs: Costs | None
    """None if the best is the one with the most recall."""
    limits: Sequence[Limit]
    is_narrow: bool = False
    """Whether a range that holds only at the policy's own confidence will do. Its middle is then taken."""

    def best(self) -> Setting | None:
        names = [name for name in reversed(list(self.start)) if name in self.searched]
        setting = self._best(self.start, names)
        if setting is None and self.looks > 1 and not self.is_narrow:
            return replace(self, is_narrow=True).best()
        return setting

    @cached_property
    def looks(self) -> int:
        """Each cut that proofs of its own decide could be wrong, so they share the confidence."""
        return max(len({(limit.threshold, limit.market) for limit in self.limits if limit.is_proof}), 1)

    def value(self, setting: Setting) -> float:
        return sum(
            float(self._worth[name][market, position])
            for name in self.searched
            for market, position in enumerate(setting[name])
        )

    def is_unbounded(self, name: Name, market: int) -> bool:
        """Whether nothing counts against an alert. The most recall would then be an alert on every row."""
        own = [limit for limit in self.limits if limit.threshold == name and limit.market in (None, market)]
        return self.costs is None and all(limit.wants == "more" for limit in own)

    def range(self, setting: Setting, name: Name, market: int) -> tuple[int, int]:
        """Return the positions that would do for one market, with everything else as it is set."""
        names, limits = list(setting), []
        for limit in self.limits:
            if limit.threshold == name and limit.market in (None, market):
                limits.append(limit)
            elif limit.spans_bands and names.index(limit.threshold) < names.index(name):
                turned = {"more": "fewer", "fewer": "more", None: None}[limit.wants]
                limits.append(replace(limit, wants=turned))  # type: ignore[arg-type]
        chosen, line = setting[name][market], partial(_with_market, setting, name, market)
        allowed = self._allowed_at(line, limits, self._room(setting, name, market, ()), self.looks, chosen)
        return run_around(allowed, chosen) if allowed[chosen] else (chosen, chosen)

    def alone(self, limit: Limit) -> Flags:
        """Mark the positions at which one limit holds, with all of its markets at the same."""
        line = partial(self.level_with, limit.threshold)
        return self._allowed_at(line, [limit], (0, len(self.ladder) - 1), 1)

    def path(self, name: Name) -> Indexes:
        """Return each market's position at each step from the most alerts to the fewest."""
        if len(self.start[name]) == 1:
            return np.arange(len(self.ladder))[None]
        return self.curves[name].path(by_amount=self.costs is not None)

    def level_with(self, name: Name, position: int) -> Setting:
        return {**self.start, name: (position,) * len(self.start[name])}

    def _best(self, setting: Setting, names: Sequence[Name]) -> Setting | None:
        """Set these thresholds, the strictest first: a band depends on those above it, and on no other."""
        name, looser = names[0], names[1:]
        steps, best = self._steps(setting, name, looser)
        if best is None or not looser:
            return None if best is None else {**setting, name: best}
        places, tried = range(len(steps)), {best: self._best({**setting, name: best}, looser)}
        count = TRIED_ABOVE_MORE if looser[1:] else TRIED_ABOVE_ONE

        def outcome(place: int) -> float:
            if (positions := tuple(steps[place].tolist())) not in tried:
                moved = {**setting, name: positions}
                tried[positions] = self._best(moved, looser) if self._confirmed(moved, name) else None
            return self.value(result) if (result := tried[positions]) else -math.inf

        for _ in range(1 if looser[1:] else 2):
            spread = sorted(
                {places[round(at)] for at in np.linspace(0, len(places) - 1, count)} if places else ()
            )
            if spread:
                at = spread.index(max(spread, key=outcome))
                places = range(spread[max(at - 1, 0)], spread[min(at + 1, len(spread) - 1)] + 1)
        return max(filter(None, tried.values()), key=self.value, default=None)

    def _steps(self, setting: Setting, name: Name, unset: Sequence[Name]) -> tuple[Indexes, Positions | None]:
        """Return the positions that one threshold may take, a row for each step of its path, and the best."""
        own, markets = [limit for limit in self.limits if limit.threshold == name], range(len(setting[name]))
        pooled, size = [limit for limit in own if limit.market is None], len(self.ladder)
        nearest = np.zeros((len(markets), size), np.intp)
        for market in markets:
            limits = [limit for limit in own if limit.market == market]
            line, room = (
                partial(_with_market, setting, name, market),
                self._room(setting, name, market, unset),
            )
            allowed = np.flatnonzero(self._allowed(line, limits, room))
            if not len(allowed):
                return nearest[:0], None
            if self._is_left_alone(name, market):
                allowed = allowed[[np.argmin(np.abs(allowed - self.start[name][market]))]]
            nearest[market] = allowed[np.searchsorted(allowed, np.arange(size)).clip(max=len(allowed) - 1)]
        path = np.take_along_axis(nearest, self.path(name), axis=1).T
        moves = np.flatnonzero((path[1:] != path[:-1]).any(1))
        span = (int(moves[0]), int(moves[-1]) + 1) if len(moves) else (0, 0)
        steps = path[self._allowed(lambda step: {**setting, name: tuple(path[step].tolist())}, pooled, span)]
        worth = self._worth[name]
        ranked = steps[np.argsort(-worth[markets, steps].sum(1), kind="stable")][:MOST_CONFIRMED]
        candidates = [tuple(step) for step in ranked.tolist()]
        if len(markets) > 1 and candidates:
            each_best = tuple(
                int(places[np.argmax(worth[market, places])]) for market, places in enumerate(nearest)
            )
            moved, looks = {**setting, name: each_best}, self.looks * self._scans
            if all(self.judge.passes(limit, moved, looks) for limit in pooled):
                candidates.insert(0, each_best)
        return steps, next(
            (step for step in candidates if self._confirmed({**setting, name: step}, name)), None
        )

    def _is_left_alone(self, name: Name, market: int) -> bool:
        """A market keeps the plan's threshold if it has no rows, or nothing to be chosen by."""
        curves = self.curves[name]
        has_limits = any(limit.threshold == name and limit.market in (None, market) for limit in self.limits)
        has_rows = curves.caught[market, 0] + curves.false_alerts[market, 0] > 0
        return len(self.start[name]) > 1 and not (has_rows and (has_limits or self.costs))

    def _confirmed(self, setting: Setting, name: Name) -> bool:
        return all(self.judge.passes(limit, setting) for limit in self.limits if limit.threshold == name)

    def _room(self, setting: Setting, name: Name, market: int, unset: Sequence[Name]) -> tuple[int, int]:
        """Return the positions that keep the bands in their order."""
        names = list(setting)
        looser, stricter = names[: names.index(name)], names[names.index(name) + 1 :]
        floors = (
            at for other in looser if other not in unset for at in self._beside(setting, name, market, other)
        )
        ceilings = (at for other in stricter for at in self._beside(setting, name, market, other))
        return max(floors, default=-1) + 1, min(ceilings, default=len(self.ladder)) - 1

    def _beside(self, setting: Setting, name: Name, market: int, other: Name) -> Iterator[int]:
        """Yield the positions that another threshold has for the rows of one market."""
        ours, theirs = self.cuts[name], self.cuts[other]
        if not isinstance(theirs, ThresholdBy):
            yield setting[other][0]
            return
        places = range(len(theirs.cuts))
        if isinstance(ours, ThresholdBy) and ours.by == theirs.by:
            value = [*ours.values, None][market]
            named = [*theirs.values, None]
            shared = (
                at for at in places if named[at] == value or (value is None and named[at] not in ours.values)
            )
            yield from (setting[other][at] for at in list(shared) or places[len(theirs.values) :])
        else:
            yield from (setting[other][at] for at in places)

    def _allowed(self, line: Line, limits: Sequence[Limit], span: tuple[int, int]) -> Flags:
        allowed = self._allowed_at(line, limits, span, self.looks)
        if self.is_narrow and not allowed.any():
            passing = np.flatnonzero(self._allowed_at(line, limits, span, 1))
            allowed[passing[len(passing) // 2 :][:1]] = True
        return allowed

    def _allowed_at(
        self,
        line: Line,
        limits: Sequence[Limit],
        span: tuple[int, int],
        looks: float,
        start: int | None = None,
    ) -> Flags:
        (low, high), allowed = span, np.zeros(len(self.ladder), bool)

        def test(limit: Limit, looks: float) -> Callable[[int], bool]:
            return lambda position: self.judge.passes(limit, line(position), looks)

        for limit in limits:
            if limit.wants and low <= high:
                positions = range(low, high + 1)[:: 1 if limit.wants == "fewer" else -1]
                if (edge := first_passing(test(limit, looks), positions)) is None:
                    return allowed
                low, high = (edge, high) if limit.wants == "fewer" else (low, edge)
        if low > high:
            return allowed
        allowed[low : high + 1] = True
        if start is None or not low <= start <= high:
            # Precision is at its best where a floor on recall leaves the fewest alerts.
            start = high if high < span[1] else min(max(self._half_the_events, low), high)
        for limit in limits:
            if not limit.wants and allowed.any():
                tests = test(limit, looks), test(limit, looks * self._scans)
                allowed &= passing_runs(*tests, stops_between(low, high), start, len(allowed))
        return allowed

    @cached_property
    def _events(self) -> Floats:
        """The events that are alerts at each position."""
        return np.asarray(next(iter(self.curves.values())).events.sum(0))

    @cached_property
    def _half_the_events(self) -> int:
        return int(np.searchsorted(-self._events, -self._events[0] / 2))

    @cached_property
    def _scans(self) -> float:
        """How many separate chances a scan of every threshold gives.

        Neighbouring thresholds share most of their alerts, so this grows only with the logarithm of the
        events (Miller and Siegmund 1982).
        """
        return max(math.log(max(self._events[0], 1)), 3)

    @cached_property
    def _worth(self) -> dict[Name, Floats]:
        """By market and position. The thresholds' worths add up to the net utility, or to the events caught.

        A stricter threshold is worth what its band's costs add to those of the band below.
        """
        worth, below, costs = {}, None, self.costs
        for name in self.start:
            curves, rising = self.curves[name], np.arange(len(self.ladder)) * TIE_BREAK**2
            if costs:
                own = curves.utility(costs.of_band(name))
                added, below = own - (curves.utility(below) if below else 0), costs.of_band(name)
                worth[name] = added + TIE_BREAK * own + rising * np.abs(own).max()
            else:
                own = (curves.caught - rising * curves.caught.max()) * (TIE_BREAK**0.5 if worth else 1)
                signs = [[-1 if self.is_unbounded(name, market) else 1] for market in range(len(own))]
                worth[name] = own * signs
        return worth

    def rounded(self, setting: Setting) -> Setting:
        """Among the thresholds that give the very same alerts, take those with the fewest digits."""
        for name in self.searched:
            for market, chosen in enumerate(setting[name]):
                if self._is_left_alone(name, market):
                    continue
                low, high = self._room(setting, name, market, ())
                same = np.flatnonzero(
                    self.curves[name].same_alerts[market] == self.curves[name].same_alerts[market, chosen]
                )
                ranked = [
                    (self.ladder.digits(at), abs(at - chosen), at)
                    for at in same.tolist()
                    if low <= at <= high
                ]
                moved = _with_market(setting, name, market, min(ranked, default=(0, 0, chosen))[2])
                if all(
                    self.judge.passes(limit, moved) for limit in self.limits if limit.market in (None, market)
                ):
                    setting = moved
        return setting


def _with_market(setting: Setting, name: Name, market: int, position: int) -> Setting:
    return {**setting, name: (*setting[name][:market], position, *setting[name][market + 1 :])}

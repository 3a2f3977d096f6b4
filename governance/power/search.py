"""The chance of passing at any size, and the least size at which it is high enough."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from governance.policy import Measured, Requirement
from governance.power.at_once import Holdouts, can_measure
from governance.power.draws import Draws, Figures, figures
from governance.power.pool import Drawn, Pool
from governance.progress import Progress
from governance.record import Finding, Judgement, Segment
from governance.stats.special import ndtri
from governance.stats.sums import Floats

WANTED = 0.8
HOLDOUTS = 400
MOST_DRAWN_ROWS, ENOUGH_EVENTS = 200_000, 1_000
"""Larger holdouts are not drawn: errors are by then taken to shrink with the root of the size."""
FEWEST_EVENTS, MOST_GROWTH, STEP = 5, 10_000, 1.02
HELD_COPIES = 4_000_000
"""Holdouts are drawn in lots, with about this many rows of the pool in a lot."""


@dataclass(frozen=True)
class Goal:
    """An outcome whose chance is wanted: that one requirement passes, or that no requirement blocks."""

    ids: tuple[str, ...]
    release: bool = False


class Search:
    """Searches for the holdout size that a goal needs.

    Sizes are multiples of the plan's holdout. Holdouts are drawn at `size`, and at halves and doubles.
    """

    def __init__(
        self,
        judged: Sequence[tuple[Requirement, Finding]],
        measured: Measured,
        pool: Pool | None,
        size: float,
        progress: Progress,
    ) -> None:
        self._requirements = {requirement.id: requirement for requirement, _ in judged}
        self._checks: dict[str, list[Judgement]] = {
            requirement.id: finding.checks for requirement, finding in judged
        }
        self._measured, self._pool, self._size, self._progress = measured, pool, size, progress
        whole = measured.subjects[None]
        self._seed, self._events = int(whole["seed"]), whole.tally.event_rows
        self._most = MOST_DRAWN_ROWS / whole.tally.rows
        self._drawn: dict[float, dict[str, Draws]] = defaultdict(dict)
        self._normal: dict[str, Draws] = {}
        self.redrawn = self._redrawn()
        """The requirements that a drawn holdout has the inputs for."""
        self._draw(self._rung(size), self.redrawn)

    def chance(self, goal: Goal, size: float) -> float:
        goal_draws = [self._nearest(goal, name, size).resized(size) for name in goal.ids]
        met = [draws.clears() if goal.release else draws.outcomes()[0] for draws in goal_draws]
        return float(np.all(met, axis=0).mean())

    def is_drawn(self, name: str) -> bool:
        """Whether its chance at `size` comes from holdouts of that very size."""
        return name in self.redrawn and self._size <= self._most

    def sizes_needed(self, goals: Sequence[Goal]) -> list[float | None]:
        """Guess each size from the holdouts drawn so far, and draw more near it, until none is new."""
        while True:
            sizes = [self._crossing(goal) for goal in goals]
            wanted: dict[float, set[str]] = defaultdict(set)
            for goal, size in zip(goals, sizes, strict=True):
                if size or all(map(self._lacks_evidence, goal.ids)):
                    rung = self._rung(size or math.inf)
                    wanted[rung] |= (self.redrawn & set(goal.ids)) - set(self._drawn[rung])
            if not any(wanted.values()):
                return sizes
            for rung, names in wanted.items():
                self._draw(rung, names)

    def _crossing(self, goal: Goal) -> float | None:
        """Find the size at which the chance reaches the target.

        Search down from `size` while the chance holds, or else up until it does.
        """
        size = self._size
        if self.chance(goal, size) >= WANTED:
            while size / STEP * self._events >= FEWEST_EVENTS and self.chance(goal, size / STEP) >= WANTED:
                size /= STEP
            return size
        while (size := size * STEP) <= MOST_GROWTH * max(self._size, 1):
            if self.chance(goal, size) >= WANTED:
                return size
        return None

    def _lacks_evidence(self, name: str) -> bool:
        """Whether the only possible obstacle is too few events."""
        low, high = self._requirements[name].allowed
        values = (check.measurement.value for check in self._checks[name])
        return all(value is not None and low <= value <= high for value in values)

    def _rung(self, size: float) -> float:
        """Return the nearest size at which holdouts are drawn."""
        base = min(self._size, self._most)
        top = min(max(base, ENOUGH_EVENTS / self._events), self._most)
        doublings = min(round(math.log2(min(size, 2 * top) / base)), math.floor(math.log2(top / base)))
        return base * 2.0**doublings

    def _nearest(self, goal: Goal, name: str, size: float) -> Draws:
        """Return the draws nearest to a size.

        A goal's requirements use the same holdouts, so they stay correlated.
        """
        if name not in self.redrawn:
            return self._from_interval(name)
        names = self.redrawn & set(goal.ids)
        rungs = [rung for rung, drawn in self._drawn.items() if names <= set(drawn)]
        candidates = [*rungs, 1.0] if self._most < 1 else rungs
        rung = min(candidates, key=lambda candidate: abs(math.log(candidate / size)))
        return self._drawn[rung][name] if rung in rungs else self._from_interval(name)

    def _from_interval(self, name: str) -> Draws:
        if name not in self._normal:
            checks = self._checks[name]
            order = np.random.default_rng([self._seed, *name.encode()]).random((HOLDOUTS, len(checks)))
            if name in self.redrawn:  # keep its correlation with the others
                values = self._drawn[self._rung(self._size)][name].value
                ranks = np.lexsort((order, values), axis=0).argsort(axis=0)
            else:
                ranks = order.argsort(axis=0)
            known = self._measured.subjects
            subjects = [known.get(check.measurement.segment, known[None]) for check in checks]
            luck = ndtri((ranks + 0.5) / HOLDOUTS)
            self._normal[name] = Draws.normal(self._requirements[name], checks, subjects, luck)
        return self._normal[name]

    def _redrawn(self) -> set[str]:
        if self._pool is None:
            return set()
        whole, seen = self._measured.subjects[None], set()
        segments = {check.measurement.segment for checks in self._checks.values() for check in checks}
        segments &= set(self._measured.subjects)  # an empty band or period has no rows to draw
        random = np.random.default_rng(0)
        empty = self._pool.subjects(
            self._pool.draw(random, 0), segments, self._measured.divisions, paired=True
        )
        for name, requirement in self._requirements.items():
            metric, segment = requirement.definition, self._checks[name][0].measurement.segment
            absent = requirement.segment is not None and segment is None
            absent |= any(check.measurement.segment not in segments for check in self._checks[name])
            unlabelled = not metric.needs_labels and whole.distribution.rows > whole.tally.rows
            absent |= bool(metric.depends_on_declined and whole.tally.unknown_rows)
            if not (absent or unlabelled or metric.lacks(empty[segment])):
                seen.add(name)
        return seen

    def _draw(self, size: float, names: set[str]) -> None:
        if not names or self._pool is None:
            return
        pool, random = self._pool, np.random.default_rng([self._seed, round(size * self._events)])
        whole = self._measured.subjects[None]
        metrics = {name: self._requirements[name].definition for name in names}
        at_once = {
            name
            for name, metric in metrics.items()
            if pool.is_plain and can_measure(metric) and not metric.uses_young_rows(whole)
        }
        lot_size, lots = min(max(HELD_COPIES // pool.rows, 1), HOLDOUTS), []
        for done in range(0, HOLDOUTS, lot_size):
            self._progress(f"Drawing holdouts of {size * self._events:,.0f} events", done, HOLDOUTS)
            lot = [pool.draw(random, size) for _ in range(min(lot_size, HOLDOUTS - done))]
            lots.append(self._at_once(pool, lot, at_once) | self._one_by_one(pool, lot, names - at_once))
        for name in names:
            holdouts = np.concatenate([measured[name] for measured in lots])
            self._drawn[size][name] = Draws.of(self._requirements[name], self._checks[name], size, holdouts)

    def _segments(self, names: Collection[str]) -> set[Segment | None]:
        return {check.measurement.segment for name in names for check in self._checks[name]}

    def _at_once(self, pool: Pool, lot: Sequence[Drawn], names: Collection[str]) -> dict[str, Floats]:
        if not names:
            return {}
        copies, confidence = (
            np.stack([drawn.copies for drawn in lot]),
            self._measured.subjects[None].confidence,
        )
        holdouts = {segment: Holdouts(pool.sorted_rows(segment), copies) for segment in self._segments(names)}

        def measure(requirement: Requirement, check: Judgement) -> Floats:
            threshold = requirement.parameters.get("threshold")
            return holdouts[check.measurement.segment].figures(
                requirement.definition,
                None if threshold is None else str(threshold),
                check.confidence or confidence,
            )

        return {
            name: np.stack([measure(self._requirements[name], check) for check in self._checks[name]], axis=1)
            for name in names
        }

    def _one_by_one(self, pool: Pool, lot: Sequence[Drawn], names: Collection[str]) -> dict[str, Floats]:
        segments = self._segments(names)
        paired = any("challenger" in self._requirements[name].definition.needs for name in names)
        measured: dict[str, list[list[Figures]]] = {name: [] for name in names}
        for drawn in lot:
            subjects = pool.subjects(drawn, segments, self._measured.divisions, paired=paired)
            for name, holdouts in measured.items():
                requirement, checks = self._requirements[name], self._checks[name]
                holdouts.append(
                    [figures(requirement, check, subjects[check.measurement.segment]) for check in checks]
                )
        return {name: np.array(holdouts, float) for name, holdouts in measured.items()}

"""Outcomes by day and score band, which reveal missing labels and a model that has stopped ranking."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.engine.aliases import LABEL, TIME, WEIGHT, floats
from governance.engine.collector import MODEL, Checked
from governance.engine.scorer import Scorer
from governance.stats.special import betainc
from governance.stats.sums import Count, Floats, ratio
from governance.tables import DECLINED, IMMATURE

NON_EVENTS, EVENTS, UNLABELLED, YOUNG = range(4)
MOST_SLOTS = 4_000
"""A slot is one day, unless the rows span more days than this."""
MOST_SPLITS = 60
LEAST_EVENTS, LEAST_BLIND_EVENTS = 15, 8
CHANCE = 5e-4
_DAY = 86_400_000_000


@dataclass(frozen=True)
class FallInEvents:
    start: date
    found: float
    expected: float


@dataclass(frozen=True)
class LossOfRanking:
    start: date
    early: float
    late: float


@dataclass(frozen=True)
class Timeline:
    weights: Floats
    """By slot, kind of row and band. The bands' edges are the deciles of the events' scores."""
    forecasts: Floats | None
    """By slot: the sum of the labelled rows' probabilities."""
    first: date | None
    latest: date | None
    slot_days: int
    event_unit: float
    """The weight of one independent event: one row's, times its cluster's rows."""
    other_unit: float

    def day(self, slot: int) -> date:
        assert self.first
        return self.first + timedelta(days=int(slot) * self.slot_days)

    @cached_property
    def _up_to(self) -> Floats:
        return np.cumsum(self.weights[:, : EVENTS + 1], axis=0)

    def _splits(self) -> Iterator[tuple[int, Floats, Floats]]:
        """Yield a slot with the labelled rows before it, and from it on. The latest days are tried most
        densely.
        """
        filled = np.flatnonzero(self.weights[:, : EVENTS + 1].sum(axis=(1, 2)))[1:]
        if not len(filled):
            return
        back = np.unique(np.geomspace(1, len(filled), MOST_SPLITS).round().astype(int))
        for slot in filled[-back]:
            yield int(slot), self._up_to[slot - 1], np.maximum(self._up_to[-1] - self._up_to[slot - 1], 0)

    def fall_in_events(self, least_fall: float = 0.5) -> FallInEvents | None:
        """Find the day from which events are clearly under this share of what the same scores had before."""
        falls = {}
        for slot, early, late in self._splits():
            before, after = early[EVENTS].sum(), late[EVENTS].sum()
            if before < LEAST_EVENTS * self.event_unit or early.sum() < late.sum() / 9:
                continue
            rates = ratio(early[EVENTS], early.sum(axis=0))
            # One heavy row in a risky band would promise many events, so the crude rate caps the banded one.
            expected = float(min(rates @ late.sum(axis=0), before * late.sum() / early.sum()))
            expected *= self._usual_level(slot, rates)
            if after >= least_fall * expected:
                continue
            # Given the events on both sides, the late ones are binomial.
            share = least_fall * expected / (least_fall * expected + before)
            is_clear = betainc(before / self.event_unit, after / self.event_unit + 1, 1 - share) < CHANCE
            # After a burst, a return to what the probabilities forecast is no fall.
            forecast = math.inf if self.forecasts is None else self.forecasts[slot:].sum()
            if is_clear and (after < 0.75 * forecast or after < expected / 10):
                fall = FallInEvents(self.day(slot), float(after), expected)
                falls[fall] = expected - after + (after * math.log(after / expected) if after else 0)
        return max(falls, key=falls.__getitem__, default=None)

    def _usual_level(self, slot: int, rates: Floats) -> float:
        """Return the median of five spans before the slot, relative to their mean.

        The median keeps a burst from setting the baseline.
        """
        expected = np.cumsum(self.weights[:slot, : EVENTS + 1].sum(axis=1) @ rates)
        ends = np.unique(np.searchsorted(expected, expected[-1] * np.arange(1, 6) / 5).clip(max=slot - 1))
        observed = np.diff(self._up_to[ends, EVENTS].sum(axis=1), prepend=0)
        return min(float(np.median(ratio(observed, np.diff(expected[ends], prepend=0)))), 1)

    def loss_of_ranking(self) -> LossOfRanking | None:
        """Find the day from which the Gini is clearly under half of what it was, or has all but gone."""
        losses = {}
        for slot, early, late in self._splits():
            if not ((before := self._area(early)) and (after := self._area(late, LEAST_BLIND_EVENTS))):
                continue
            halfway = (before[0] + 0.5) / 2
            z = (halfway - after[0]) / math.hypot(after[1], before[1] / 2)
            is_halved = z > 3 and self._area(late) is not None
            # Few events cannot show that it is under half, but can show a fall to next to nothing.
            is_gone = after[0] - 0.5 < (before[0] - 0.5) / 3 and before[0] - after[0] > 3.5 * math.hypot(
                after[1], before[1]
            )
            if (is_halved or is_gone) and before[0] - 2 * before[1] > 0.6:
                losses[LossOfRanking(self.day(slot), before[0], after[0])] = z
        return max(losses, key=losses.__getitem__, default=None)

    def has_recovered(self, loss: LossOfRanking) -> bool:
        """Whether the days from some later one on have got back over half of the earlier Gini."""
        areas = (self._area(late) for slot, _, late in self._splits() if self.day(slot) > loss.start)
        return any(area - error > (loss.early + 0.5) / 2 for area, error in filter(None, areas))

    def _area(self, weights: Floats, least: int = LEAST_EVENTS) -> tuple[float, float] | None:
        """Return the ROC-AUC of banded scores, and its standard error if they ranked at random."""
        others, events = weights
        sizes = events.sum() / self.event_unit, others.sum() / self.other_unit
        if min(sizes) < least:
            return None
        if np.count_nonzero(weights.sum(axis=0)) == 1:  # The scores are all alike, so chance plays no part.
            return 0.5, 0.0
        area = events @ (np.cumsum(others) - others / 2) / events.sum() / others.sum()
        return float(area), math.sqrt((1 / sizes[0] + 1 / sizes[1]) / 12)

    def labelling_ratio(self) -> float | None:
        """Return how many times as often risky rows have a label as safe rows of their day, if that is
        clearly not 1.

        It is Mantel and Haenszel's risk ratio, with their test.
        """
        labelled, mature = self.weights[:, : EVENTS + 1].sum(axis=1), self.weights[:, :YOUNG].sum(axis=1)
        rows = mature.sum(axis=1)
        share = ratio(labelled.sum(axis=1), rows)
        for band in range(1, self.weights.shape[2], 2):
            risky, risky_labelled = mature[:, band:].sum(axis=1), labelled[:, band:].sum(axis=1)
            safe, safe_labelled = rows - risky, share * rows - risky_labelled
            variance = (ratio(risky * safe, rows) * share * (1 - share)).sum() * self.other_unit
            if abs((risky_labelled - risky * share).sum()) > 4 * math.sqrt(variance) > 0:
                times = ratio(risky_labelled * safe, rows).sum() / max(
                    ratio(safe_labelled * risky, rows).sum(), 1e-9
                )
                if not 0.8 <= times <= 1.25:
                    return float(times)
        return None

    def last_usual_day(self) -> date | None:
        """Return where the rows end, if a long gap parts them from a stray few that are later."""
        rows = self.weights.sum(axis=(1, 2))
        filled = np.flatnonzero(rows)
        later = rows.sum() - np.cumsum(rows[filled])
        last = int(np.argmax(later <= 0.005 * rows.sum()))
        gaps = np.diff(filled)
        usual_gap = gaps[:last].max(initial=1)
        stray = np.flatnonzero(gaps[last:] > max(3 * usual_gap, 14 / self.slot_days))
        return self.day(filled[last + stray[0]]) + timedelta(self.slot_days - 1) if len(stray) else None


@dataclass(frozen=True)
class TimelineAnalysis(Analysis):
    name = "timelines"
    scorer: Scorer
    edges: Floats = field(default_factory=lambda: np.zeros(0))
    first: date | None = None
    slots: int = 1
    slot_days: int = 1

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        holdout = run.plan.holdout
        return cls(run.scorer) if holdout.label and (holdout.time or holdout.unlabelled == "keep") else None

    def ready(self, checked: Checked, inspected: None) -> Self:
        scores, facts = checked.events[MODEL].scores, checked.facts
        deciles = np.quantile(scores, np.arange(10) / 10, method="lower") if len(scores) else scores
        ready = replace(self, edges=np.unique(deciles))
        if not (facts.first_time and facts.latest_time):
            return ready
        days = (facts.latest_time.date() - facts.first_time.date()).days + 1
        slot_days = math.ceil(days / MOST_SLOTS)
        return replace(
            ready, first=facts.first_time.date(), slots=math.ceil(days / slot_days), slot_days=slot_days
        )

    def collect(self, rows: pl.DataFrame) -> Floats:
        """Return each slot's weights by kind of row and band, with its forecast in the last place."""
        needed = [name for name in (TIME, LABEL, WEIGHT, IMMATURE, self.scorer.risk) if name in rows]
        # Like scores are compared, so the rows that were let through need not stand for the declined.
        rows = rows.select(needed).filter(~rows[DECLINED] if DECLINED in rows else True)
        slots = np.zeros(rows.height, np.intp)
        if self.first:
            rows = rows.drop_nulls(TIME)
            days = rows[TIME].to_physical().to_numpy() // _DAY - (self.first - date(1970, 1, 1)).days
            slots = (days // self.slot_days).clip(0, self.slots - 1)
        risks, weights = rows[self.scorer.risk].to_numpy(), floats(rows, WEIGHT)
        kinds = rows[LABEL].cast(pl.Int8).fill_null(UNLABELLED).to_numpy()
        if IMMATURE in rows:
            kinds = np.where(rows[IMMATURE].to_numpy(), YOUNG, kinds)
        bands = len(self.edges) + 1
        cells = (slots * 4 + kinds) * bands + np.searchsorted(self.edges, risks, "right")
        table = np.bincount(cells, weights, self.slots * 4 * bands).reshape(self.slots, -1)
        forecasts = risks * (kinds <= EVENTS) * (1 if weights is None else weights)
        return np.column_stack([table, np.bincount(slots, forecasts, self.slots)])

    def finish(self, collected: Floats | None, observed: Observed) -> Result:
        if collected is None:
            return Result()
        tally, latest = observed.holdout.tallies[MODEL], observed.holdout.facts.latest_time
        events, others = tally.event_count, tally.other_count
        scales = events.scale, others.scale
        if tally.declined and (chances := tally.events.propensities) is not None:
            as_sampled = Count.of(tally.event_weights * chances, step=1).scale
            scales = as_sampled, observed.subject().distribution.whole.scale
        timeline = Timeline(
            collected[:, :-1].reshape(self.slots, 4, -1),
            collected[:, -1] if tally.events.probability else None,
            self.first,
            latest and latest.date(),
            self.slot_days,
            scales[0] * events.cluster_rows,
            scales[1] * others.cluster_rows,
        )
        return Result(inputs={"timeline": timeline})

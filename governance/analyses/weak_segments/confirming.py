"""Find where a model does much worse on one half of the rows, and confirm it on the other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from governance.analyses.weak_segments.residuals import HIGH, LAYERS, LOW, MIDDLE, Cases, Contrast, deviance
from governance.analyses.weak_segments.search import (
    BinnedColumn,
    Candidate,
    CandidateSearch,
    complexity,
    rows_in,
)
from governance.stats.special import gammaincc
from governance.stats.sums import Flags, Floats

WeaknessKind = Literal["blind", "underrated", "overrated"]

CHANCE: dict[WeaknessKind, float] = {"blind": 0.03, "underrated": 0.005, "overrated": 0.005}
"""The most that chance alone may get a place of each kind reported."""
SHARES = (0.7, 0.2, 0.1)
"""How a half's part of that is shared among its best places."""
BLIND_RATIO, MISRATED_RATIO = 1.5, 2.5
"""The odds ratios that count as much worse."""
LEAST_EVENTS = 5
"""In the half that confirms, counting each cluster once."""
MOST_SHARE = 0.6
"""Of the rows, in a misrated place. A larger one is the norm, from which the others stray."""
MOST_PLACES = 5
SEARCH_LUMP = 0.1
"""The search thins the non-events until each carries this much surprise."""


@dataclass(frozen=True)
class Weakness:
    place: Candidate
    kind: WeaknessKind
    p_value: float
    """On the half that had no part in finding it."""


def halves(cases: Cases, seed: int) -> Flags:
    """Split the rows in two, keeping each cluster whole."""
    return np.asarray((np.random.default_rng(seed).random(cases.clusters.max() + 1) < 0.5)[cases.clusters])


def can_search(cases: Cases, first: Flags) -> bool:
    return all(
        len(np.unique(cases.clusters[half & in_class])) >= LEAST_EVENTS
        for half in (first, ~first)
        for in_class in (cases.labels, ~cases.labels)
    )


def weaknesses(cases: Cases, columns: Sequence[BinnedColumn], first: Flags, seed: int) -> Iterator[Weakness]:
    """Yield the worst segment, and then the worst among the remaining rows, until none is confirmed."""
    left = np.ones(len(first), dtype=bool)
    for _ in range(MOST_PLACES):
        rest = cases[left]
        if not can_search(rest, first[left]):
            return
        sides = [(cases[left & half], np.flatnonzero(left & half)) for half in (first, ~first)]
        confirmed = []
        for (finding, finding_rows), (confirming, other) in (sides, sides[::-1]):
            chosen, values = _thinned(finding, seed)
            search = CandidateSearch(
                [column[finding_rows[chosen]] for column in columns], finding.layers[chosen], values
            )
            totals = np.bincount(finding.layers[chosen], values, LAYERS).astype(np.float64)
            for kind, chance in CHANCE.items():
                places = search.best(partial(_merit, kind, totals), len(SHARES))
                for place, share in zip(places, SHARES, strict=False):
                    p_value = _confirm(kind, confirming, rows_in(place, columns)[other])
                    if p_value <= chance * share / 2:
                        confirmed.append(Weakness(place, kind, p_value))
        if not confirmed:
            return
        worst = max(confirmed, key=partial(_severity, rest, left, columns))
        inside = rows_in(worst.place, columns)
        # A place may be weak in two ways, and missed events matter most.
        yield replace(worst, kind="blind") if _confirm("blind", rest, inside[left]) < 0.001 else worst
        left &= ~inside


def _thinned(cases: Cases, seed: int) -> tuple[Flags, Floats]:
    """Keep the events, and non-events in proportion to their surprise, so that every sum is unbiased."""
    chances = np.where(cases.labels, 1, np.minimum(cases.surprises / SEARCH_LUMP, 1))
    chosen = np.random.default_rng([seed, 1]).random(len(chances)) < chances
    return chosen, cases.surprises[chosen] / chances[chosen]


def _band(sums: Floats, totals: Floats, band: int) -> Floats:
    return deviance(sums[band], sums[3 + band], totals[band], totals[3 + band])


def _merit(kind: WeaknessKind, totals: Floats, sums: Floats) -> Floats:
    if kind == "underrated":
        events, others = sums[:3].sum(axis=0), sums[3:].sum(axis=0)
        return deviance(events, others, totals[:3].sum(), totals[3:].sum())
    wanting = -_band(sums, totals, HIGH)
    if kind == "overrated":
        return wanting
    excess = _band(sums, totals, LOW)
    return excess + np.clip(wanting, 0, np.maximum(2 * excess, 0))


def _severity(rest: Cases, left: Flags, columns: Sequence[BinnedColumn], weakness: Weakness) -> float:
    """Return how much of a segment's outcome its scores fail to explain."""
    sums, totals = rest.sums(rows_in(weakness.place, columns)[left])[:, None], rest.sums()
    unexplained = sum(abs(float(_band(sums, totals, band)[0])) for band in (LOW, MIDDLE, HIGH))
    return unexplained - complexity(weakness.place, len(columns))


def _confirm(kind: WeaknessKind, cases: Cases, inside: Flags) -> float:
    """Return a segment's p-value, or 1 if it is too small or not much worse."""
    events, low, high = cases.labels, cases.bands == LOW, cases.bands == HIGH

    def at_equal_scores(among: Flags) -> Contrast:
        return Contrast.of(cases, inside, cases.surprises, among & events, among & ~events)

    telling = {"blind": events & low, "underrated": events, "overrated": ~events & high}[kind]
    if len(np.unique(cases.clusters[inside & telling])) < LEAST_EVENTS:
        return 1.0
    if kind != "blind" and cases.weights[inside].sum() > MOST_SHARE * cases.weights.sum():
        return 1.0
    if kind == "underrated":
        return at_equal_scores(np.ones_like(events)).p_above(MISRATED_RATIO)
    if kind == "overrated":
        return at_equal_scores(high).p_below(1 / MISRATED_RATIO)
    if (excess := at_equal_scores(low)).ratio < BLIND_RATIO:
        return 1.0
    # Too few events among its high scores add to the evidence (Fisher's method), but are not needed.
    alone = excess.p_above()
    both = float(gammaincc(2, -np.log(max(alone * at_equal_scores(high).p_below(), 1e-300))))
    # A place that is merely risky has too many events at every score. A blind one has more than its share
    # of those that score low, or its scores tell less than they do elsewhere.
    missed = Contrast.of(cases, inside, cases.weights, events & low, events & ~low)
    flat = Contrast.of(cases, low, cases.surprises, inside & events, inside & ~events)
    unranked = min(missed.p_above() if missed.ratio >= BLIND_RATIO else 1.0, flat.p_above(BLIND_RATIO))
    return min(2 * max(min(alone, both), unranked), 1.0)

"""Generators of holdouts whose truth is known.

    from benchmarks.worlds import CREDIT
    table = CREDIT.draw(np.random.default_rng(0), events=300).table()

A row's signal is N(0, 1) for a non-event and N(shift, spread²) for an event. Its score is the true
probability, unless the world has a fault. The number of events is left to chance.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from scipy.special import expit, logit, ndtr, ndtri
from scipy.stats import qmc

from governance.stats.rows import Rows
from governance.stats.sums import Flags, Floats, Hashes, Indexes

SIGNAL, RIVAL, AMOUNT, KIND = range(4)
"""The standard normals behind each row."""
SHARED = np.array([[0.6], [0.6], [0.5], [1.0]])
"""The share of each one's variance that a cluster's rows have in common."""


@dataclass(frozen=True)
class Holdout:
    labels: Flags
    scores: Floats
    weights: Floats | None
    clusters: Hashes | None
    normals: Floats
    world: "World"

    @property
    def threshold(self) -> float:
        return self.world.threshold

    @cached_property
    def rival(self) -> Floats:
        """A second model's scores."""
        return self.world.rival_scores(self.labels, self.normals)

    @cached_property
    def amounts(self) -> Floats:
        return np.exp(4 + self.world.amount_sigma * self.normals[AMOUNT])

    def rows(self, scores: Floats) -> Rows:
        return Rows(scores, {None: scores >= self.threshold}, self.weights, self.amounts, self.clusters)

    def table(self) -> pl.DataFrame:
        columns = {"label": self.labels.astype(np.int8), "score": self.scores, "rival": self.rival}
        more = {"amount": self.amounts, "weight": self.weights, "cluster": self.clusters}
        return pl.DataFrame(columns | {name: one for name, one in more.items() if one is not None})


@dataclass(frozen=True)
class World:
    shift: float
    prevalence: float
    threshold: float
    hidden: float = 0
    """The share of events whose signal is like a non-event's."""
    spread: float = 1
    odds: float = 1
    """What the scores' odds are multiplied by."""
    grades: int | None = None
    """If given, the signal is cut into this many grades, each with its true probability."""
    amount_sigma: float = 1.2
    kept: float = 1
    """The share of non-events that the holdout samples, with weights."""
    clusters: Literal["cards", "months", "rings", "unique"] | None = None
    """cards: five rows on average, geometric. months: 1 to 12. rings: half the events come 19 at a time."""
    rival_shift: float = 1.1
    """The rival's shift over the model's."""
    rival_correlation: float = 0.9
    rival_blind: float = 0
    """A further share of events that only the rival ranks at random."""

    @classmethod
    def with_auc(cls, auc: float, prevalence: float, threshold: float) -> "World":
        return cls(float(np.sqrt(2) * ndtri(auc)), prevalence, threshold)

    def non_events(self, events: float) -> float:
        return events * (1 - self.prevalence) / self.prevalence

    def draw(self, random: np.random.Generator, events: float) -> Holdout:
        """Draw a holdout that has this many events on average."""
        others = round(self.non_events(events) * self.kept)
        if self.clusters is None:
            count, hashes = random.poisson(events), None
            normals = random.standard_normal((4, count + others))
        else:
            own, rest = self._event_clusters(random, events), self._other_clusters(random, others)
            # An event's card has ordinary rows too.
            index = np.concatenate([own + (len(rest) if self.clusters == "unique" else 0), rest])
            count, size = len(own), index.max() + 1
            normals = np.sqrt(SHARED) * random.standard_normal((4, size))[:, index]
            normals[:KIND] += np.sqrt(1 - SHARED[:KIND]) * random.standard_normal((KIND, len(index)))
            hashes = random.integers(2**63, size=size, dtype=np.uint64)[index]
        labels = np.arange(count + others) < count
        return self._holdout(
            labels, normals, np.where(labels, 1, 1 / self.kept) if self.kept < 1 else None, hashes
        )

    def population(self, events: float) -> Holdout:
        """Return weighted Sobol points that stand for the expected holdout. Its values are the truth."""
        own, rest = (ndtri(qmc.Sobol(4, seed=0).random_base2(power) + 2.0**-31).T for power in (18, 20))
        rest[SIGNAL] *= 2  # more points in the tail, where the false alerts are
        density = np.exp(-3 / 8 * rest[SIGNAL] ** 2)
        weights = [
            np.full(own.shape[1], events / own.shape[1]),
            density * self.non_events(events) / density.sum(),
        ]
        labels = np.arange(own.shape[1] + rest.shape[1]) < own.shape[1]
        return self._holdout(labels, np.hstack([own, rest]), np.concatenate(weights), None)

    def _event_clusters(self, random: np.random.Generator, events: float) -> Indexes:
        if self.clusters == "cards":
            sizes = random.geometric(1 / 5, random.poisson(events / 5))
        elif self.clusters == "months":
            sizes = random.integers(1, 13, random.poisson(events / 6.5))
        elif self.clusters == "rings":
            rings = random.poisson(19, random.poisson(events / 2 / 19))
            sizes = np.concatenate([rings, np.ones(random.poisson(events / 2), int)])
        else:
            sizes = np.ones(random.poisson(events), int)
        return np.repeat(np.arange(len(sizes)), sizes)

    def _other_clusters(self, random: np.random.Generator, rows: int) -> Indexes:
        if self.clusters == "months":
            return np.arange(rows) // 12
        return np.arange(rows) if self.clusters == "unique" else np.cumsum(random.random(rows) < 1 / 20)

    def _holdout(
        self, labels: Flags, normals: Floats, weights: Floats | None, hashes: Hashes | None
    ) -> Holdout:
        scores = self._scores(normals[SIGNAL], labels & (normals[KIND] > ndtri(self.hidden)), self.shift)
        return Holdout(labels, scores, weights, hashes, normals, self)

    def rival_scores(self, labels: Flags, normals: Floats) -> Floats:
        close = self.rival_correlation
        noise = close * normals[SIGNAL] + np.sqrt(1 - close**2) * normals[RIVAL]
        seen = labels & (normals[KIND] > ndtri(self.hidden + self.rival_blind))
        return self._scores(noise, seen, self.shift * self.rival_shift)

    def _scores(self, noise: Floats, seen: Flags, shift: float) -> Floats:
        signal = np.where(seen, shift + self.spread * noise, noise)
        evidence = shift * (signal - shift / 2)
        if self.grades:
            edges = np.concatenate([[-np.inf], np.linspace(-1.5, 2.5, self.grades - 1), [np.inf]])
            evidence = np.log(np.diff(ndtr(edges - shift)) / np.diff(ndtr(edges)))[
                np.searchsorted(edges, signal) - 1
            ]
        return expit(logit(self.prevalence) + np.log(self.odds) + evidence)


CREDIT = World.with_auc(0.73, prevalence=0.03, threshold=0.06)
FRAUD = World(shift=4.2, prevalence=0.003, threshold=0.5)
HIDDEN = replace(FRAUD, hidden=0.1)

"""Contributions for any model that can be run, by the most exact method that it allows."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from governance.analyses.explain.shapley import AdditiveTerms, SampledPaths, adds_up
from governance.engine.scorer import Scorer
from governance.errors import InputError
from governance.models import Model
from governance.models.contributions import Contributions, Units
from governance.record.explain import ContributionMethod
from governance.stats.sums import Floats

BOOSTERS = ("xgboost", "lightgbm", "catboost")
BACKGROUND_ROWS = 5_000
PROBED_ROWS = 200
FLOAT32_TOLERANCE = 1e-3
"""How far a booster's contributions, which are 32-bit floats, may be from adding up."""
LAST_LOG_ODDS = 53 * math.log(2)
"""Beyond these, a 64-bit probability rounds to 1."""
UNANIMOUS_LOG_ODDS = math.log(1e6)
"""For a model that gives ordinary rows a probability of exactly 0 or 1, as a forest's votes do."""


@dataclass(frozen=True)
class Explainer:
    """Its methods take the model's own columns, as `Scorer.features` gives them."""

    scorer: Scorer
    model: Model
    sample: pl.DataFrame
    """Rows that are typical of the table."""
    seed: int

    @property
    def units(self) -> Units:
        if self.method == "own" and self.model.contribution_units:
            return self.model.contribution_units
        return "log_odds" if self.scorer.spec.is_probability else "score"

    @property
    def riskier(self) -> int:
        """The sign of a contribution that raises the risk."""
        return -1 if self.scorer.scale.safer else 1

    @cached_property
    def method(self) -> ContributionMethod:
        probed = self.sample.head(PROBED_ROWS)
        if self.model.contribution_units and self._own_add_up(probed):
            return "own"
        if self.sample.height < 2:
            raise InputError(
                "One row is too few to explain, because contributions compare a row with others.",
                "Score more rows together, or give the plan a reference.",
            )
        return "additive" if self._additive.holds(probed) else "sampled"

    @property
    def jitters(self) -> bool:
        """Whether small reversals are to be expected, as they are not in a points table or a linear model."""
        return self.method == "sampled" or any(name in self.model.libraries for name in BOOSTERS)

    @property
    def scorings_per_row(self) -> int:
        """What explaining a row costs, roughly."""
        return self._sampled.scorings_per_row if self.method == "sampled" else self.sample.width

    def prepare(self) -> None:
        """Do the work that all rows share, before several threads would each start on it."""
        self.contributions(self.sample.head(1))

    def score(self, features: pl.DataFrame) -> Floats:
        """Return the log-odds of a probability, and any other score as it is."""
        if not self.scorer.spec.is_probability:
            return self.scorer.predict(features)
        log_odds = self.model.log_odds(self.scorer.as_in_training(features))
        return np.nan_to_num(log_odds, posinf=self._certainty, neginf=-self._certainty) + self._correction

    def contributions(self, features: pl.DataFrame) -> Contributions:
        if features.is_empty():
            return Contributions(np.empty(features.shape), np.empty(0))
        if self.method == "own":
            own = self.model.contributions(self.scorer.as_in_training(features))
            return replace(own, base=own.base + self._correction)
        if self.method == "sampled":
            return self._sampled.contributions(features)
        terms = self._additive.contributions(features)
        # A score that was additive on the probed rows may still have a rule for rare ones.
        if (exceptions := ~adds_up(terms, self.score(features))).any():
            sampled = self._sampled.contributions(features.filter(exceptions))
            terms.values[exceptions], terms.base[exceptions] = sampled.values, sampled.base
        return terms

    def _own_add_up(self, features: pl.DataFrame) -> bool:
        rows, model = self.scorer.as_in_training(features), self.model
        scores = model.log_odds(rows) if model.contribution_units == "log_odds" else model.predict(rows)
        # A 32-bit probability near 0 or 1 no longer tells its log-odds.
        telling = np.abs(scores) < (7 if model.contribution_units == "log_odds" else np.inf)
        return bool(adds_up(model.contributions(rows), scores, FLOAT32_TOLERANCE)[telling].all())

    @property
    def _correction(self) -> float:
        return math.log(self.scorer.spec.negative_sampling_rate or 1)

    @cached_property
    def _certainty(self) -> float:
        """The log-odds that stand for a probability of exactly 1."""
        sizes = np.abs(self.model.log_odds(self.scorer.as_in_training(self.sample)))
        votes = np.isinf(sizes).any() and sizes[np.isfinite(sizes)].max(initial=0) < UNANIMOUS_LOG_ODDS
        return UNANIMOUS_LOG_ODDS if votes else LAST_LOG_ODDS

    @cached_property
    def _background(self) -> pl.DataFrame:
        return self.sample[np.random.default_rng(self.seed).permutation(self.sample.height)[:BACKGROUND_ROWS]]

    @cached_property
    def _additive(self) -> AdditiveTerms:
        return AdditiveTerms(self.score, self._background)

    @cached_property
    def _sampled(self) -> SampledPaths:
        return SampledPaths(self.score, self._background, self.seed)

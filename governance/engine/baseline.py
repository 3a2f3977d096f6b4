"""Read the reference, and compare batches of the holdout with it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

import numpy as np
import polars as pl

from governance.engine.aliases import ID, TIME, WEIGHT, floats
from governance.engine.binning import (
    CategoryBins,
    Hashes,
    NumberBins,
    among,
    comparable,
    fingerprints,
    histogram,
)
from governance.engine.executor import Executor
from governance.engine.sample import Reservoir
from governance.engine.scorer import Scorer
from governance.errors import InputError
from governance.metrics.subject import Drift, Histogram, Shift
from governance.metrics.sums import Floats
from governance.progress import Progress
from governance.record import TableFacts
from governance.tables import Audit, Part, Reader

SAMPLE_CELLS = 5_000_000
SAMPLE_ROWS = 100_000
"""The bins' edges come from a sample. The counts in them come from every row."""


@dataclass
class Profile:
    """A table's rows in the reference's bins."""

    rows: int = 0
    histograms: list[Histogram] = field(default_factory=list)
    """The score, the alerts, and then each feature."""
    shared: Counter[str] = field(default_factory=Counter)
    """The rows whose id, or whose time, the reference has too."""

    def __iadd__(self, other: "Profile") -> Self:
        self.rows += other.rows
        if self.histograms and other.histograms:
            self.histograms = [one + two for one, two in zip(self.histograms, other.histograms, strict=True)]
        else:
            self.histograms = self.histograms or other.histograms
        self.shared += other.shared
        return self


@dataclass(frozen=True)
class Baseline:
    name: str
    facts: TableFacts
    features: Mapping[str, str]
    """The alias of each compared column."""
    threshold: float
    score_bins: NumberBins
    feature_bins: Mapping[str, NumberBins | CategoryBins]
    row_hashes: Hashes
    id_hashes: Hashes | None
    period: tuple[datetime, datetime] | None
    own: Profile = field(default_factory=Profile)

    def overlaps(self, rows: pl.DataFrame) -> pl.Series:
        return pl.Series(among(fingerprints(self._compared(rows)), self.row_hashes))

    def profile(self, rows: pl.DataFrame, scores: Floats) -> Profile:
        weights = floats(rows, WEIGHT)
        histograms = [
            self.score_bins.count(pl.Series(scores), weights),
            histogram((scores >= self.threshold).astype(np.intp), 2, weights),
            *(self.feature_bins[values.name].count(values, weights) for values in self._compared(rows)),
        ]
        shared = Counter[str]()
        if self.id_hashes is not None:
            shared[ID] = int(among(rows[ID].hash().to_numpy(), self.id_hashes).sum())
        if self.period:
            shared[TIME] = int(rows[TIME].is_between(*self.period).sum())
        return Profile(rows.height, histograms, shared)

    def drift(self, holdout: Profile) -> Drift:
        score, alerts, *features = zip(self.own.histograms, holdout.histograms, strict=True)
        shifts = {
            name: Shift(*both, categorical=isinstance(bins, CategoryBins))
            for (name, bins), both in zip(self.feature_bins.items(), features, strict=True)
        }
        return Drift(Shift(*score), Shift(*alerts), shifts)

    def _compared(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return the compared columns, typed as the reference's are."""
        columns = []
        for values in _compared(rows, self.features):
            wanted = pl.Float32() if isinstance(self.feature_bins[values.name], NumberBins) else pl.String()
            if values.dtype != wanted and values.count():
                raise InputError(
                    f"{self.name}: the column '{values.name}' holds "
                    f"{'numbers' if wanted.is_numeric() else 'text'}, "
                    "unlike the holdout's. Store it the same way in both, give it a type under "
                    "holdout.columns, "
                    "or leave it out of reference.features."
                )
            columns.append(values.cast(wanted))
        return pl.DataFrame(columns)


def _compared(rows: pl.DataFrame, features: Mapping[str, str]) -> pl.DataFrame:
    return pl.DataFrame([comparable(rows[alias]).alias(name) for name, alias in features.items()])


@dataclass
class _Seen:
    rows: int = 0
    audit: Audit = field(default_factory=Audit)
    sample: Reservoir = field(default_factory=lambda: Reservoir(0))
    hashes: dict[tuple[str, ...], list[Hashes]] = field(default_factory=dict)

    def __iadd__(self, other: "_Seen") -> Self:
        self.rows += other.rows
        self.audit += other.audit
        self.sample += other.sample
        for key, pieces in other.hashes.items():
            self.hashes.setdefault(key, []).extend(pieces)
        return self

    def distinct(self, *key: str) -> Hashes:
        return _distinct(np.concatenate([np.empty(0, np.uint64), *self.hashes.pop(key, [])]))


def _distinct(hashes: Hashes) -> Hashes:
    """Sort, and drop repeats."""
    return np.asarray(pl.Series(hashes).sort().unique(maintain_order=True).to_numpy())


@dataclass(frozen=True)
class _Inspect:
    """The first pass: check the reference, sample it and fingerprint it."""

    reader: Reader
    features: Mapping[str, str]
    seed: int

    def zero(self) -> _Seen:
        return _Seen()

    def batches(self, part: Part) -> Iterator[tuple[pl.DataFrame, Audit]]:
        return self.reader.check(part)

    def process(self, batch: tuple[pl.DataFrame, Audit]) -> _Seen:
        rows, audit = batch
        compared = _compared(rows, self.features)
        hashes: dict[tuple[str, ...], list[Hashes]] = {
            ("categories", values.name): [values.unique().drop_nulls().hash().to_numpy()]
            for values in compared
            if values.dtype == pl.String
        }
        if self.features:
            hashes["rows",] = [fingerprints(compared)]
        if ID in rows:
            hashes["ids",] = [rows[ID].drop_nulls().hash().to_numpy()]
        weights = floats(rows, WEIGHT)
        most = min(SAMPLE_ROWS, SAMPLE_CELLS // rows.width)
        sample = Reservoir.of(rows, np.ones(rows.height) if weights is None else weights, most, self.seed)
        return _Seen(audit.rows, audit, sample, hashes)


@dataclass(frozen=True)
class _Count:
    """The second pass: score the reference and count it into its own bins."""

    reader: Reader
    scorer: Scorer
    baseline: Baseline

    def zero(self) -> Profile:
        return Profile()

    def batches(self, part: Part) -> Iterator[pl.DataFrame]:
        return self.reader.read(part)

    def process(self, rows: pl.DataFrame) -> Profile:
        return self.baseline.profile(rows, self.scorer.predict(self.scorer.features(rows)))


def read_baseline(
    reader: Reader,
    features: Mapping[str, str],
    scorer: Scorer,
    seed: int,
    executor: Executor,
    progress: Progress,
) -> Baseline:
    total = reader.table.rows
    seen = executor.run(
        _Inspect(reader, features, seed),
        reader.parts,
        lambda rows: progress("Checking the reference", rows, total),
    )
    facts = reader.conclude(seen.audit)
    sample, _ = seen.sample.drawn()
    bins = Baseline(
        name=reader.table.name,
        facts=facts,
        features=features,
        threshold=scorer.threshold,
        score_bins=NumberBins.of(pl.Series(scorer.predict(scorer.features(sample))), tail=True),
        feature_bins={
            values.name: CategoryBins.of(values, seen.distinct("categories", values.name))
            if values.dtype == pl.String
            else NumberBins.of(values)
            for values in _compared(sample, features)
        },
        row_hashes=np.empty(0, np.uint64),
        id_hashes=None,
        period=None,
    )
    own = executor.run(
        _Count(reader, scorer, bins),
        reader.parts,
        lambda rows: progress("Scoring the reference", rows, facts.rows_used),
    )
    return replace(
        bins,
        own=own,
        row_hashes=seen.distinct("rows"),
        id_hashes=seen.distinct("ids") if ID in reader.needs else None,
        period=(facts.first_time, facts.last_time) if facts.first_time and facts.last_time else None,
    )

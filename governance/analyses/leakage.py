"""What the holdout shares with the reference: whole rows, ids and days."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.binning import Hashes, among, distinct, fingerprints
from governance.analyses.comparison import Comparison
from governance.analyses.data import UNSEEN
from governance.columns import Need
from governance.engine.aliases import ID, LABEL, TIME, WEIGHT
from governance.engine.collector import Checked, Collector, Slice
from governance.engine.scorer import Scorer
from governance.engine.tallying import Tallied
from governance.formatting import counted
from governance.metrics.leakage import Overlap
from governance.metrics.subject import Subject
from governance.policy import Objection
from governance.policy.caveats import Gravity, Said
from governance.record import Record
from governance.stats.rows import Rows

WITHOUT_OVERLAP: Slice = ("leakage",)
OVERLAPS = "overlaps"
Prints = dict[str, list[Hashes]]


@dataclass(frozen=True)
class _OfReference(Collector):
    name = "leakage"
    reference: str
    compared: Mapping[str, Need]
    comparison: Comparison | None = None

    def ready(self, checked: Checked, inspected: None) -> Self:
        return replace(self, comparison=Comparison.of(self.reference, self.compared, checked.sample))

    def collect(self, rows: pl.DataFrame) -> Prints:
        prints = {ID: [rows[ID].drop_nulls().hash().to_numpy()]} if ID in rows else {}
        if self.comparison and self.compared:
            prints[OVERLAPS] = [fingerprints(self.comparison.columns(rows))]
        return prints

    @staticmethod
    def merge(total: Prints, more: Prints) -> Prints:
        return {key: pieces + more[key] for key, pieces in total.items()}


@dataclass(frozen=True)
class Leakage(Analysis):
    name = "leakage"
    scorer: Scorer
    own: _OfReference | None
    known: Mapping[str, Hashes] | None = None
    period: tuple[datetime, datetime] | None = None

    @classmethod
    def planned(cls, run: Run) -> Self:
        return cls(run.scorer, _OfReference(run.reference.name, run.compared) if run.reference else None)

    def for_reference(self) -> Collector | None:
        return self.own

    def with_reference(self, reference: Tallied) -> Self:
        first, last = reference.facts.first_time, reference.facts.last_time
        known = {key: distinct(pieces) for key, pieces in reference.collected[self.name].items()}
        period = (first, last) if first and last else None
        return replace(self, own=reference.collector(_OfReference), known=known, period=period)

    def mark(self, rows: pl.DataFrame) -> list[pl.Series]:
        if not (self.known and OVERLAPS in self.known and self.own and self.own.comparison):
            return []
        prints = fingerprints(self.own.comparison.columns(rows))
        return [pl.Series(OVERLAPS, among(prints, self.known[OVERLAPS]))]

    def slices(self, scored: pl.DataFrame) -> Iterator[tuple[Slice, Rows]]:
        if OVERLAPS in scored:
            own = scored.select(self.scorer.tallied_columns(scored))
            yield WITHOUT_OVERLAP, self.scorer.rows(own.filter(~scored[OVERLAPS]))

    def collect(self, rows: pl.DataFrame) -> Counter[str] | None:
        if self.known is None:
            return None
        counts = {}
        if OVERLAPS in rows:
            weight, overlaps = pl.col(WEIGHT) if WEIGHT in rows else pl.repeat(1, pl.len()), pl.col(OVERLAPS)
            counts = rows.select(
                rows=overlaps.sum(),
                events=(overlaps & pl.col(LABEL)).sum(),
                weight=weight.filter(overlaps).sum(),
                whole=weight.sum(),
            ).row(0, named=True)
        if ID in self.known:
            counts[ID] = int(among(rows[ID].hash().to_numpy(), self.known[ID]).sum())
        if self.period:
            counts[TIME] = rows[TIME].is_between(*self.period).sum()
        return Counter(counts)

    def finish(self, collected: Counter[str], observed: Observed) -> Result:
        if self.known is None or observed.reference is None:
            return Result()
        inputs: dict[str, object] = {
            "shared_ids": collected[ID] if ID in self.known else None,
            "period_overlap": collected[TIME] if self.period else None,
        }
        same = observed.run.inputs["reference"].sha256 == observed.run.inputs["holdout"].sha256
        if OVERLAPS in self.known:
            share = collected["weight"] / collected["whole"]
            inputs["overlap"] = Overlap(collected["rows"], collected["events"], share)
            inputs["without_overlap"] = without = observed.subject(WITHOUT_OVERLAP)
            # Its rows in another order or format, or a part of them, are the reference too. That every row
            # overlaps shows this only if the features tell the reference's own rows apart.
            rows = observed.reference.facts.rows_read
            telling = rows == observed.holdout.facts.rows_read or len(self.known[OVERLAPS]) >= rows / 2
            same |= telling and not without.tally.rows
        why = f"The holdout is the reference itself, or a part of it, {UNSEEN}"
        return Result(inputs=inputs, objections=[Objection("holdout-is-reference", why)] * same)

    def caveats(self, record: Record, subject: Subject) -> Iterator[Said]:
        if (overlap := subject.get("overlap")) is None:
            why = "there are no features to compare" if self.own else "the plan has no reference"
            text = f"This run did not check for overlap with the training data, because {why}."
            yield Said(Gravity.NOTABLE, "overlap_unchecked", text)
        elif overlap.rows:
            yield Said(
                Gravity.NOTABLE,
                "overlap",
                f"The reference has the same features as {counted(overlap.rows, 'holdout row')} "
                f"({counted(overlap.events, 'event')}). The leakage section gives the results without them.",
            )
        if ids := subject.get("shared_ids"):
            text = f"The reference has the id of {counted(ids, 'holdout row')} too."
            yield Said(Gravity.NOTABLE, "shared_ids", text)

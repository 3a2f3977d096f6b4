"""What the holdout shares with the reference: whole rows, ids and days."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.binning import Hashes, among, distinct, fingerprints
from governance.analyses.comparison import Compared, Comparison
from governance.analyses.data import UNSEEN
from governance.engine.aliases import ID, LABEL, TIME, WEIGHT
from governance.engine.collector import MODEL, Checked, Collector, Slice
from governance.engine.scorer import Scorer
from governance.engine.tallying import Tallied
from governance.formatting import counted
from governance.metrics.leakage import Overlap
from governance.metrics.subject import Subject
from governance.policy import Objection
from governance.policy.caveats import Gravity, Said, listed
from governance.record import Record
from governance.stats.rows import Rows

WITHOUT_OVERLAP: Slice = ("leakage",)
OVERLAPS, EVENTS = "overlaps", "event prints"
FEW_FEATURES = 5
SAME_LABELS = 0.8
"""If fewer of the holdout's events are events of the reference, it has other outcomes."""
CHECKSUM_BASE = 2**31 - 1
Prints = dict[str, list[Hashes]]


@dataclass(frozen=True)
class _OfReference(Collector):
    name = "leakage"
    compared: Compared
    comparison: Comparison | None = None
    """Of the columns that make a row's fingerprint, if there are any."""

    def ready(self, checked: Checked, inspected: None) -> Self:
        found = Comparison.of(self.compared, checked.sample, checked.facts.rows_used)
        filled = {name: alias for name, alias in found.aliases.items() if found.types[name] != pl.Null}
        # A row number hides every copy. But if little else tells rows apart, all would seem copies.
        rest = {name: alias for name, alias in filled.items() if name not in found.ids}
        if (
            found.ids
            and rest
            and checked.sample.select(rest.values()).n_unique() >= 0.9 * checked.sample.height
        ):
            filled = rest
        return replace(self, comparison=replace(found, aliases=filled) if rest else None)

    def collect(self, rows: pl.DataFrame) -> Prints:
        prints = {ID: [rows[ID].drop_nulls().hash().to_numpy()]} if ID in rows else {}
        if self.comparison:
            own = fingerprints(self.comparison.columns(rows))
            prints |= {OVERLAPS: [own], EVENTS: [own[rows[LABEL].fill_null(False).to_numpy()]]}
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
        return cls(run.scorer, _OfReference(run.comparing) if run.comparing else None)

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
        overlaps = among(prints, self.known[OVERLAPS])
        events = overlaps.copy()
        events[overlaps] = among(prints[overlaps], self.known[EVENTS])
        marks = [pl.Series(OVERLAPS, overlaps), pl.Series(EVENTS, events)]
        return [*marks, pl.Series("checksum", prints % CHECKSUM_BASE)]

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
                same_events=(pl.col(EVENTS) & pl.col(LABEL)).sum(),
                same_others=(~pl.col(EVENTS) & ~pl.col(LABEL)).sum(),
                checksum=pl.col("checksum").sum(),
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
            same |= not without.distribution.rows and self._is_reference(
                collected, observed, observed.reference
            )
        why = f"The holdout is the reference itself, or a part of it, {UNSEEN}"
        return Result(inputs=inputs, objections=[Objection("holdout-is-reference", why)] * same)

    def _is_reference(self, counts: Counter[str], observed: Observed, reference: Tallied) -> bool:
        """Every row overlaps. That is the reference in another order or format, or a part of it, unless
        the features are too coarse to tell its rows apart, or the same customers have new outcomes.
        """
        prints, ours = np.concatenate(reference.collected[self.name][OVERLAPS]), observed.subject()
        alike = len(prints) == counts["rows"] and int((prints % CHECKSUM_BASE).sum()) == counts["checksum"]
        if not alike and len(distinct([prints])) < len(prints) / 2:
            return False
        if self.period and counts[TIME] == counts["rows"]:
            return True
        if ours.tally.event_rows and reference.tallies[MODEL].event_rows:
            swapped = counts["same_events"] + counts["same_others"] <= (1 - SAME_LABELS) * ours.tally.rows
            return swapped or counts["same_events"] >= SAME_LABELS * ours.tally.event_rows
        return not self.period or counts[TIME] > 0

    def caveats(self, record: Record, subject: Subject) -> Iterator[Said]:
        if (overlap := subject.get("overlap")) is None:
            why = "there are no features to compare" if self.own else "the plan has no reference"
            text = f"This run did not check for overlap with the training data, because {why}."
            yield Said(Gravity.NOTABLE, "overlap_unchecked", text)
        elif overlap.rows:
            events = f" ({counted(overlap.events, 'event')})" if subject.tally.rows else ""
            few = self.own and self.own.comparison and len(self.own.comparison.aliases) <= FEW_FEATURES
            chance = few and overlap.share < 0.01
            yield Said(
                Gravity.NOTABLE,
                "overlap",
                f"The reference has the same features as {counted(overlap.rows, 'holdout row')}{events}. "
                + ("With so few features, some match by chance. " if chance else "")
                + ("Both hold the same obligors, so some matches are expected. " if record.migration else "")
                + "The leakage section gives the results without them.",
            )
        found = self.own and self.own.comparison
        if found and (kept := [f"'{name}'" for name in found.ids if name in found.aliases]):
            text = (
                f"Overlap could not be checked without {listed(kept)}, since the other columns do not "
                "tell rows apart. If that is a row number, copied rows were missed."
            )
            yield Said(Gravity.SERIOUS, "overlap_by_id", text)
        if (ids := subject.get("shared_ids")) and not record.migration:  # which follows the same obligors
            text = f"The reference has the id of {counted(ids, 'holdout row')} too."
            yield Said(Gravity.NOTABLE, "shared_ids", text)

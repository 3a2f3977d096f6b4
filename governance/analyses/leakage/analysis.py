"""What the holdout shares with the reference: whole rows, ids and days."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.drift.binning import CategoryHashes, among, distinct, fingerprints
from governance.analyses.drift.compared_columns import ComparedColumns, TypedColumns
from governance.analyses.leakage.copies import Copies, OtherRows
from governance.analyses.leakage.metrics import Overlap
from governance.engine.aliases import ID, LABEL, TIME, WEIGHT
from governance.engine.collector import MODEL, Checked, Collector, Slice
from governance.engine.scorer import Scorer
from governance.engine.tallying import Tallied
from governance.errors import InputError
from governance.plan import ColumnRule, HoldoutSpec
from governance.stats.repeats import Repeats, beyond_chance
from governance.stats.rounding import Rounding, rounding_between
from governance.stats.rows import Rows
from governance.stats.sums import Floats
from governance.tables import Reader

WITHOUT_OVERLAP: Slice = ("leakage",)
WITHOUT_COPIES: Slice = ("leakage", "copies")
OVERLAPS, EVENTS, COPIES = "overlaps", "event prints", "copies"
WITHOUT_IDS: Slice = ("leakage", "ids")
SHARED_ID, EVENT_IDS = "shared id", "scored ids of events"
FEWEST_SAME_IDS = 10
SAMPLED_VALUES = 2_000
"""Of each column, to tell how it was rounded."""
FINE_FEATURES = 0.01
"""Features tell rows apart if fewer than this share of made-up rows match a real one."""
FEWEST_COPIED_EVENTS = 3
SAME_LABELS = 0.8
"""If fewer of the holdout's events are events of the reference, it has other outcomes."""
CHECKSUM_BASE = 2**31 - 1
Prints = dict[str, list[CategoryHashes]]


@dataclass(frozen=True)
class Shared:
    is_reference: bool
    copies: Copies | None
    """None if chance, or the same customers with new outcomes, explains the overlap."""
    compared_ids: list[str]
    same_ids: Copies | None
    """The rows with an id of the reference, if their outcomes and scores show them to be the same rows."""


@dataclass(frozen=True)
class _OfReference(Collector):
    name = "leakage"
    compared: ComparedColumns
    risk: str
    holdout_numbers: Mapping[str, Floats]
    """The first values of the holdout's numeric columns, by alias."""
    comparison: TypedColumns | None = None
    """Of the columns that make a row's fingerprint, if there are any."""
    roundings: Mapping[str, Rounding] = field(default_factory=dict)
    """By alias, for the columns that only one of the tables has rounded."""
    fine: bool = False
    """Whether the features tell rows apart."""

    def ready(self, checked: Checked, inspected: None) -> Self:
        typed = TypedColumns.of(self.compared, checked.sample, checked.facts.rows_used)
        filled = {name: alias for name, alias in typed.aliases.items() if typed.types[name] != pl.Null}
        # A row number hides every copy. But if little else tells rows apart, all would seem copies.
        rest = {name: alias for name, alias in filled.items() if name not in typed.ids}
        if (
            typed.ids
            and rest
            and checked.sample.select(rest.values()).n_unique() >= 0.9 * checked.sample.height
        ):
            filled = rest
        if not rest:
            return self
        roundings = {
            alias: rounding
            for alias, values in _numbers(checked.sample).items()
            if alias in self.holdout_numbers
            if (rounding := rounding_between(values, self.holdout_numbers[alias]))
        }
        ready = replace(
            self, comparison=replace(typed, aliases=filled), roundings=roundings, holdout_numbers={}
        )
        random, real = np.random.default_rng(0), checked.sample.select(filled.values())
        made_up = pl.DataFrame(
            [column.gather(random.integers(len(column), size=SAMPLED_VALUES)) for column in real]
        )
        matches = among(ready.prints(made_up), distinct([ready.prints(real)])).mean()
        return replace(ready, fine=matches * checked.facts.rows_used / real.height < FINE_FEATURES)

    def prints(self, rows: pl.DataFrame) -> CategoryHashes:
        assert self.comparison
        rounded = (
            pl.Series(alias, rounding.applied(rows[alias].cast(pl.Float64).to_numpy()))
            for alias, rounding in self.roundings.items()
            if alias in rows and rows[alias].dtype.is_numeric()
        )
        return fingerprints(self.comparison.columns(rows.with_columns(rounded)))

    def scored_ids(self, rows: pl.DataFrame) -> CategoryHashes:
        """Fingerprint each id with its score.

        Two tables that merely number their rows alike then do not match.
        """
        return fingerprints(rows.select(ID, pl.col(self.risk).round_sig_figs(2)))

    def collect(self, rows: pl.DataFrame) -> Prints:
        prints = {ID: [rows[ID].drop_nulls().hash().to_numpy()]} if ID in rows else {}
        if ID in rows:
            prints[EVENT_IDS] = [self.scored_ids(rows.filter(rows[LABEL]))]
        if self.comparison:
            fingerprinted = self.prints(rows)
            prints |= {
                OVERLAPS: [fingerprinted],
                EVENTS: [fingerprinted[rows[LABEL].fill_null(False).to_numpy()]],
            }
        return prints

    @staticmethod
    def merge(total: Prints, more: Prints) -> Prints:
        return {key: pieces + more[key] for key, pieces in total.items()}


def _numbers(rows: pl.DataFrame) -> dict[str, Floats]:
    numeric = (column for column in rows if column.dtype.is_numeric())
    return {
        column.name: (column.drop_nulls() if column.has_nulls() else column)[:SAMPLED_VALUES]
        .cast(pl.Float64)
        .to_numpy()
        for column in numeric
    }


def _first_numbers(run: Run) -> dict[str, Floats]:
    """Read the holdout's first numbers in advance, because the reference is fingerprinted first."""
    # The holdout's own pass names every fault in it, all at once.
    with suppress(InputError):
        read = {run.table.find(need.column) for need in run.compared.values()}
        types = {
            name: ColumnRule(type=rule.type)
            for name, rule in run.plan.holdout.columns.items()
            if rule.type and run.table.find(name) in read
        }
        reader = Reader(run.table, run.compared, HoldoutSpec(columns=types))
        batches = (rows for part in reader.parts for rows, _ in reader.check(part) if rows.height)
        return _numbers(next(batches, pl.DataFrame()))
    return {}


@dataclass(frozen=True)
class LeakageAnalysis(Analysis):
    name = "leakage"
    builds_on = ("segments",)
    scorer: Scorer
    own: _OfReference | None
    others: OtherRows
    other_ids: OtherRows
    known: Mapping[str, CategoryHashes] | None = None
    period: tuple[datetime, datetime] | None = None
    repeats: Repeats | None = None

    @classmethod
    def planned(cls, run: Run) -> Self:
        return cls(
            run.scorer,
            _OfReference(run.comparing, run.scorer.risk, _first_numbers(run)) if run.comparing else None,
            OtherRows.of(run, WITHOUT_COPIES),
            OtherRows.of(run, WITHOUT_IDS),
        )

    def for_reference(self) -> Collector | None:
        return self.own

    def with_reference(self, reference: Tallied) -> Self:
        first, last = reference.facts.first_time, reference.facts.last_time
        known = {key: distinct(pieces) for key, pieces in reference.collected[self.name].items()}
        period = (first, last) if first and last else None
        prints, of_reference = reference.collected[self.name], reference.collector(_OfReference)
        repeats = (
            Repeats.of(np.concatenate(prints[OVERLAPS]), np.concatenate(prints[EVENTS]))
            if of_reference.comparison
            else None
        )
        return replace(self, own=of_reference, known=known, period=period, repeats=repeats)

    def mark(self, rows: pl.DataFrame) -> list[pl.Series]:
        marks = self._feature_marks(rows)
        if self.known and ID in self.known:
            marks.append(pl.Series(SHARED_ID, among(rows[ID].hash().to_numpy(), self.known[ID])))
        return marks

    def _feature_marks(self, rows: pl.DataFrame) -> list[pl.Series]:
        if not (self.known and self.own and self.repeats):
            return []
        prints = self.own.prints(rows)
        overlaps = among(prints, self.known[OVERLAPS])
        events, copies = overlaps.copy(), overlaps.copy()
        events[overlaps] = among(prints[overlaps], self.known[EVENTS])
        copies[overlaps] = among(prints[overlaps], self.repeats.uncommon)
        marks = [pl.Series(OVERLAPS, overlaps), pl.Series(EVENTS, events), pl.Series(COPIES, copies)]
        return [*marks, pl.Series("checksum", prints % CHECKSUM_BASE)]

    def slices(self, scored: pl.DataFrame) -> Iterator[tuple[Slice, Rows]]:
        if OVERLAPS in scored:
            tallied = scored.select(self.scorer.tallied_columns(scored))
            yield WITHOUT_OVERLAP, self.scorer.rows(tallied.filter(~scored[OVERLAPS]))
            yield from self.others.slices(scored, scored[COPIES])
        if SHARED_ID in scored:
            yield from self.other_ids.slices(scored, scored[SHARED_ID])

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
                copies=pl.col(COPIES).sum(),
                copied_events=(pl.col(COPIES) & pl.col(LABEL)).sum(),
                copied_same_events=(pl.col(COPIES) & pl.col(EVENTS) & pl.col(LABEL)).sum(),
                checksum=pl.col("checksum").sum(),
                weight=weight.filter(overlaps).sum(),
                whole=weight.sum(),
            ).row(0, named=True)
        if self.own and ID in self.known:
            events = rows.filter(rows[SHARED_ID] & rows[LABEL])
            counts[ID], counts["id_events"] = rows[SHARED_ID].sum(), events.height
            counts["same_id_events"] = int(among(self.own.scored_ids(events), self.known[EVENT_IDS]).sum())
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
        comparison = self.own and self.own.comparison
        ids = [name for name in comparison.ids if name in comparison.aliases] if comparison else []
        same_ids = None
        if collected["same_id_events"] >= max(FEWEST_SAME_IDS, SAME_LABELS * collected["id_events"]):
            same_ids = Copies(collected[ID], collected["id_events"], self.other_ids.subjects(observed))
        inputs["shared"] = Shared(same, self._copies(collected, observed, observed.reference), ids, same_ids)
        return Result(inputs=inputs)

    def _copies(self, counts: Counter[str], observed: Observed, reference: Tallied) -> Copies | None:
        """Tell copies from chance matches, and from the same customers with new outcomes."""
        if not (self.own and self.repeats and counts["copies"]):
            return None
        whole, events, same = observed.subject(), counts["copied_events"], counts["copied_same_events"]
        copied = beyond_chance(counts["copies"], whole.distribution.rows, self.repeats.row_chance)
        if reference.tallies[MODEL].event_rows and events:
            copied |= beyond_chance(events, whole.tally.event_rows, self.repeats.event_chance)
            # Rows that were duplicated before the split repeat within the reference just as often.
            copied |= self.own.fine and events >= FEWEST_COPIED_EVENTS and same >= 0.9 * events
            copied &= same >= events / 2
        elif self.period and not counts[TIME]:
            return None
        return Copies(counts["copies"], events, self.others.subjects(observed)) if copied else None

    def _is_reference(self, counts: Counter[str], observed: Observed, reference: Tallied) -> bool:
        """Whether a holdout whose every row overlaps the reference is a copy of it, or of a part of it.

        It is, unless the features are too coarse to tell rows apart, or the same customers have new outcomes.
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

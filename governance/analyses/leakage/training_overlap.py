"""The holdout's rows that a bundle recognises as its training rows."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.leakage.copies import Copies, OtherRows
from governance.engine.aliases import LABEL
from governance.engine.collector import Slice
from governance.engine.scorer import Scorer
from governance.stats.repeats import beyond_chance
from governance.stats.rows import Rows

if TYPE_CHECKING:
    from governance.models.bundle.training_rows import TrainingRows

UNSEEN: Slice = ("training_overlap",)


@dataclass(frozen=True)
class TrainedOn:
    role: str
    is_holdout: bool
    """Whether the holdout is the whole training table, in any order and format."""
    copies: Copies | None
    """None if no more rows match than by chance."""


@dataclass(frozen=True)
class TrainingOverlapAnalysis(Analysis):
    name = "training_overlap"
    builds_on = ("segments",)
    scorer: Scorer
    bundles: tuple[Scorer, ...]
    others: OtherRows

    @classmethod
    def planned(cls, run: Run) -> Self:
        scorers = filter(None, (run.scorer, run.rival))
        bundles = tuple(scorer for scorer in scorers if scorer.model and scorer.model.training_rows)
        return cls(run.scorer, bundles, OtherRows.of(run, UNSEEN))

    def mark(self, rows: pl.DataFrame) -> list[pl.Series]:
        marks = []
        for bundle in self.bundles:
            keys = _known(bundle).keys(bundle.features(rows))
            marks += [pl.Series(_key(bundle), keys), pl.Series(_seen(bundle), _known(bundle).may_hold(keys))]
        return marks

    def slices(self, scored: pl.DataFrame) -> Iterator[tuple[Slice, Rows]]:
        if _seen(self.scorer) in scored:
            yield from self.others.slices(scored, scored[_seen(self.scorer)])

    def collect(self, rows: pl.DataFrame) -> Counter[tuple[str, str]]:
        counts: Counter[tuple[str, str]] = Counter()
        for bundle in self.bundles:
            from governance.models.bundle.training_rows import checksum

            seen, labels = rows[_seen(bundle)].to_numpy(), rows[LABEL].fill_null(False).to_numpy()
            counts[bundle.role, "rows"] = int(seen.sum())
            counts[bundle.role, "events"] = int((seen & labels).sum())
            counts[bundle.role, "checksum"] = checksum(rows[_key(bundle)].to_numpy(), labels)
        return counts

    def finish(self, collected: Counter[tuple[str, str]], observed: Observed) -> Result:
        whole, trained = observed.subject(), []
        for bundle in self.bundles:
            from governance.models.bundle.training_rows import FALSE_MATCHES

            stored, rows, events = (
                _known(bundle).stored,
                collected[bundle.role, "rows"],
                collected[bundle.role, "events"],
            )
            # Identical rows match falsely together, so allow twice the filter's rate.
            copied = beyond_chance(rows, whole.distribution.rows, stored.row_chance + 2 * FALSE_MATCHES)
            copied |= beyond_chance(events, whole.tally.event_rows, stored.event_chance + 2 * FALSE_MATCHES)
            rest = self.others.subjects(observed) if bundle.role == "model" else None
            is_holdout = collected[bundle.role, "checksum"] == stored.checksum
            trained.append(TrainedOn(bundle.role, is_holdout, Copies(rows, events, rest) if copied else None))
        return Result(inputs={"trained_on": trained})


def _known(bundle: Scorer) -> "TrainingRows":
    assert bundle.model and bundle.model.training_rows
    return bundle.model.training_rows


def _key(bundle: Scorer) -> str:
    return f"training key of {bundle.role}"


def _seen(bundle: Scorer) -> str:
    return f"seen by {bundle.role}"

"""What estimates need of a labelled reference: its outcomes by score, and a sample of its rows."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.estimates.estimation import Outcomes
from governance.analyses.segments.segment_columns import SegmentColumn
from governance.engine.aliases import CLUSTER, LABEL, WEIGHT, floats, with_outcome_weights
from governance.engine.collector import MODEL, Checked, Collector
from governance.engine.sample import Reservoir
from governance.engine.scorer import Scorer
from governance.stats.special import ndtr
from governance.stats.sums import Flags, Floats, Indexes
from governance.tables import ROW

LEAST_OF_A_CLASS = 10
CLASS_ROWS, CLASS_CELLS = 20_000, 10_000_000
"""The most of each class that is held in memory."""
_ROW_LEVELS, _EVENT_LEVELS = ndtr(np.arange(-3, 4.5, 0.06)), np.arange(64) / 64


@dataclass(frozen=True)
class ScoreCells:
    """Narrow ranges of the score, narrowest where the events are."""

    edges: Floats

    @classmethod
    def of(cls, sample: Floats, events: Floats) -> "ScoreCells":
        """Choose the cells. A score that many rows share has a cell to itself."""
        edges = []
        for scores, levels in ((np.sort(sample), _ROW_LEVELS), (np.sort(events), _EVENT_LEVELS)):
            cuts = scores[(levels * len(scores)).astype(np.intp)]
            ties = np.searchsorted(scores, cuts, side="right") - np.searchsorted(scores, cuts)
            edges += [cuts, np.nextafter(cuts[ties > 1], np.inf)]
        return cls(np.unique(np.concatenate(edges)))

    def __len__(self) -> int:
        return len(self.edges) + 1

    def index(self, scores: pl.Series) -> Indexes:
        return np.searchsorted(self.edges, scores.to_numpy(), side="right")

    @property
    def tied(self) -> Flags:
        return np.concatenate([[False], np.nextafter(self.edges[:-1], np.inf) == self.edges[1:], [False]])


@dataclass
class Labelled:
    totals: Floats
    samples: list[Reservoir]
    """Of the non-events, and of the events."""

    def __iadd__(self, other: "Labelled") -> Self:
        self.totals += other.totals
        self.samples = [
            sample.__iadd__(more) for sample, more in zip(self.samples, other.samples, strict=True)
        ]
        return self


@dataclass(frozen=True)
class ReferenceOutcomes(Collector):
    name = "estimates"
    scorer: Scorer
    features: tuple[str, ...]
    """Their aliases."""
    segment_columns: tuple[SegmentColumn, ...]
    seed: int
    cells: ScoreCells | None = None
    """None if the reference has too few labels."""
    interest: Floats = field(default_factory=lambda: np.ones(0))
    """By cell: how much more often a non-event is sampled for scoring as the events do."""

    def ready(self, checked: Checked, inspected: None) -> Self:
        events, facts = checked.events[MODEL].scores, checked.facts
        if min(len(events), facts.rows_used - facts.unlabelled_rows - len(events)) < LEAST_OF_A_CLASS:
            return self
        scores = checked.sample[self.scorer.risk]
        cells = ScoreCells.of(scores.to_numpy().astype(float), events.astype(float))
        of_events = np.bincount(cells.index(pl.Series(events)), minlength=len(cells)) / len(events)
        of_rows = (np.bincount(cells.index(scores), minlength=len(cells)) + 1) / len(scores)
        return replace(self, cells=cells, interest=1 + of_events / of_rows)

    def collect(self, rows: pl.DataFrame) -> Labelled | None:
        if self.cells is None:
            return None
        marks = (column.mark for column in self.segment_columns)
        rows = with_outcome_weights(rows)
        wanted = {*self.features, *marks, self.scorer.risk, ROW, LABEL, WEIGHT, CLUSTER}
        rows = rows.select(column for column in rows.columns if column in wanted).drop_nulls(LABEL)
        cells, labels, weights = (
            self.cells.index(rows[self.scorer.risk]),
            rows[LABEL].to_numpy(),
            floats(rows, WEIGHT),
        )
        totals = np.bincount(labels * len(self.cells) + cells, weights, 2 * len(self.cells))
        sizes = np.where(labels, 1, self.interest[cells]) * (1 if weights is None else weights)
        most = min(CLASS_ROWS, CLASS_CELLS // len(wanted))
        samples = [
            Reservoir.of(rows.filter(in_class), sizes[in_class], most, self.seed)
            for in_class in (~labels, labels)
        ]
        return Labelled(totals.reshape(2, -1).astype(float), samples)

    def drawn(self, collected: Labelled) -> tuple[pl.DataFrame, Outcomes]:
        assert self.cells
        parts, factors = zip(*(reservoir.drawn() for reservoir in collected.samples), strict=True)
        sample = pl.concat(parts, how="vertical_relaxed")
        row_weights = floats(sample, WEIGHT)
        return sample, Outcomes(
            collected.totals,
            self.cells.index(sample[self.scorer.risk]),
            sample[LABEL].to_numpy(),
            np.concatenate(factors) * (1 if row_weights is None else row_weights),
            np.unique(sample[CLUSTER].to_numpy(), return_inverse=True)[1] if CLUSTER in sample else None,
        )

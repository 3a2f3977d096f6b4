"""Weight a labelled reference to resemble the holdout, or one segment or period of it."""

import numpy as np
import polars as pl

from governance.analyses.base import Observed
from governance.analyses.drift.analysis import DriftAnalysis
from governance.analyses.drift.divergence import Divergence
from governance.analyses.estimates.estimation import Curve
from governance.analyses.estimates.metrics import Resembling
from governance.analyses.estimates.raking import MOST_COLUMNS, excess, rake
from governance.analyses.segments.histograms import WHOLE, SegmentKey
from governance.stats.sums import Indexes

_SCORE, _MEMBERSHIP = 0, -1


class Weigher:
    """Reweights the reference.

    It reuses drift's histograms, and bins the sample only for the features that moved.
    """

    def __init__(self, observed: Observed, sample: pl.DataFrame, plain: Curve) -> None:
        drift = observed.holdout.collector(DriftAnalysis)
        assert drift.bins and observed.reference
        self._bins, self._sample, self._plain = drift.bins, sample, plain
        self._counts = observed.holdout.collected[drift.name]
        self._reference = observed.reference.collected[drift.name].shares(WHOLE, self._bins)
        self._marks = {column.column: column.mark for column in drift.shared}
        self._binned: dict[int, Indexes] = {}

    def resembling(self, place: SegmentKey) -> Resembling:
        bins, outcomes = self._bins, self._plain.outcomes
        rows = self._counts.shares(place, bins)
        far = excess(Divergence(self._reference, rows, bins.starts))[bins.first_feature :]
        moved = [
            bins.first_feature + int(at)
            for at in np.argsort(-far, kind="stable")[:MOST_COLUMNS]
            if far[at] > 0
        ]
        wanted = {column: rows.shares[bins.span(column)] for column in moved}
        binned = {column: self._index(column) for column in moved}
        if place[0] in self._marks:
            wanted[_MEMBERSHIP] = np.array([0.0, 1.0])
            binned[_MEMBERSHIP] = (
                self._sample[self._marks[place[0]]].eq_missing(place[1]).to_numpy().astype(np.intp)
            )
        if not wanted:
            return Resembling(None, [], [])
        # The score is matched too, or a feature would be credited with a move that it only mirrors.
        wanted[_SCORE], binned[_SCORE] = rows.shares[bins.span(_SCORE)], self._index(_SCORE)
        raked = rake(outcomes.weights, outcomes.labels, wanted, binned, rows.rows)
        names = dict(enumerate(bins.features, bins.first_feature)) | {_MEMBERSHIP: place[0]}
        used, unmatched = (
            list(dict.fromkeys(names[column] for column in columns if column != _SCORE))
            for columns in (raked.used, raked.unmatched)
        )
        return Resembling(
            self._plain.refit(outcomes.tilted(raked.factors)) if used else None, used, unmatched
        )

    def _index(self, column: int) -> Indexes:
        if column not in self._binned:
            self._binned[column] = self._bins.index(self._sample, column)
        return self._binned[column]

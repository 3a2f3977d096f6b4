"""A bounded sample of the labelled rows, with about as many non-events as events at each level of score."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from governance.engine.aliases import LABEL, WEIGHT, floats
from governance.engine.sample import Reservoir
from governance.stats.sums import Floats
from governance.tables import ROW

MOST_ROWS, MOST_CELLS = 400_000, 12_000_000
STANDS_FOR = "stands for"
_LEVELS = (0, 0.1, 0.3, 0.5, 0.75)
_AT = "place in the batch"

Strata = dict[int, Reservoir]


@dataclass(frozen=True)
class MatchedSample:
    """A sample stratified by score and label. Rare strata are kept whole, and so is a table that fits."""

    risk: str
    cuts: Floats
    most: int
    """In each stratum."""
    seed: int

    @classmethod
    def of(cls, risk: str, event_risks: Floats, rows: int, columns: int, seed: int) -> "MatchedSample":
        room = min(MOST_ROWS, MOST_CELLS // columns)
        if rows <= room:
            return cls(risk, np.empty(0), room, seed)
        cuts = np.quantile(event_risks, _LEVELS, method="inverted_cdf")
        return cls(risk, cuts, room // (len(cuts) + 1), seed)

    def take(self, rows: pl.DataFrame) -> Strata:
        weights, labels = floats(rows, WEIGHT), rows[LABEL].cast(pl.Int8).fill_null(-1).to_numpy()
        strata = 2 * np.searchsorted(self.cuts, rows[self.risk].to_numpy(), "right") + labels
        strata[labels < 0] = -1
        numbers, taken = rows.select(ROW).with_row_index(_AT), {}
        for stratum in np.flatnonzero(np.bincount(strata + 1)[1:]):
            in_stratum = strata == stratum
            sizes = np.ones(in_stratum.sum()) if weights is None else weights[in_stratum]
            # Only the rows that are kept are copied, for a batch may have hundreds of columns.
            reservoir = Reservoir.of(numbers.filter(in_stratum), sizes, self.most, self.seed)
            if (kept := reservoir.kept) is not None:
                taken[int(stratum)] = replace(reservoir, kept=rows[kept[_AT]].hstack(kept.drop(_AT, ROW)))
        return taken

    @staticmethod
    def merge(total: Strata, more: Strata) -> Strata:
        for stratum, kept in more.items():
            total.setdefault(stratum, Reservoir(0)).__iadd__(kept)
        return total

    @staticmethod
    def drawn(strata: Strata) -> pl.DataFrame:
        """Return the rows in the table's order, each with the number of rows that it `STANDS_FOR`."""
        samples = (reservoir.drawn() for reservoir in strata.values())
        pieces = [rows.with_columns(pl.Series(STANDS_FOR, factors)) for rows, factors in samples]
        return pl.concat(pieces, how="vertical_relaxed", rechunk=False).sort(ROW)

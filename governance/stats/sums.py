"""The additive pieces that tallies are made of."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]
Flags = NDArray[np.bool_]
Hashes = NDArray[np.uint64]


def dot(first: Floats, second: Floats) -> float:
    """Sum products without BLAS, whose rounding depends on the number of threads."""
    return float(np.einsum("i,i->", first, second))


@dataclass(frozen=True)
class Count:
    """A sum over rows of weights or amounts, with what its sampling error depends on."""

    total: float
    squares: float
    step: float
    """What one more row of this kind would add."""

    @classmethod
    def of(cls, values: Floats, step: float) -> "Count":
        return cls(float(values.sum()), dot(values, values), step)

    def __add__(self, other: "Count") -> "Count":
        return Count(self.total + other.total, self.squares + other.squares, max(self.step, other.step))

    def times(self, factor: float) -> "Count":
        return Count(self.total * factor, self.squares * factor**2, self.step * factor)

    def one_more(self) -> "Count":
        return self + Count(self.step, self.step**2, self.step)

    @property
    def scale(self) -> float:
        """The typical weight of its rows."""
        return self.squares / self.total if self.total > 0 and self.squares > 0 else self.step

    @property
    def steps(self) -> float:
        """How many rows like the next one the total is worth. It is never above `effective`."""
        return self.total / self.step

    @property
    def effective(self) -> float:
        """The number of equally weighted rows that would be as informative: (Σw)² / Σw² (Kish 1965).

        >>> Count.of(np.array([1.0, 1.0, 4.0]), step=1).effective
        2.0
        """
        return self.total / self.scale if self.total > 0 else 0.0


class CellSums:
    """Sums by cell. They stay sparse while a batch touches few cells, which keeps adding cheap."""

    def __init__(self, layers: int, cells: int) -> None:
        self._shape = (layers, cells)
        self._dense: Floats | None = None
        self._pieces: list[tuple[Indexes, Floats]] = []

    @classmethod
    def from_sorted(cls, cells: int, index: Indexes, layers: list[Floats | None]) -> "CellSums":
        """Sum each layer over rows whose `index` never falls. A layer of None counts the rows."""
        sums = cls(len(layers), cells)
        if len(index):
            starts = np.flatnonzero(np.concatenate([[True], index[1:] != index[:-1]]))
            sums._pieces.append((index[starts], sum_runs(starts, len(index), layers)))
        return sums

    def __iadd__(self, other: "CellSums") -> Self:
        if other._dense is not None:
            self._dense = other._dense + (0 if self._dense is None else self._dense)
        self._pieces += other._pieces
        if sum(len(index) for index, _ in self._pieces) > self._shape[1]:
            self.dense()
        return self

    def weigh(self, factors: Floats) -> float:
        """Return the first layer's sum of products with one factor for each cell."""
        whole = 0.0 if self._dense is None else dot(self._dense[0], factors)
        return whole + sum(dot(values[0], factors[index]) for index, values in self._pieces)

    def dense(self) -> Floats:
        if self._dense is None:
            self._dense = np.zeros(self._shape)
        for index, values in self._pieces:
            for layer, addends in zip(self._dense, values, strict=True):
                layer[index] += addends
        self._pieces = []
        return self._dense


def sum_runs(starts: Indexes, rows: int, layers: list[Floats | None]) -> Floats:
    """Sum each layer over the runs of rows that begin at `starts`. A layer of None counts the rows."""
    lengths = np.diff(starts, append=rows)
    return np.array(
        [lengths if layer is None else np.add.reduceat(layer, starts) for layer in layers], dtype=np.float64
    )


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Divide, with 0 where there is nothing to divide by."""
    return np.asarray(np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0))

"""Recognise a bundle's training rows, without keeping them.

A Bloom filter (Bloom 1970) holds each row's features as they are, and as an export might round them. It has
no label and no order, and it also claims about one in 150 rows that it never saw. So whoever guesses rows
gets almost nothing but false matches, provided that there are far more possible rows than real ones.
Training checks that, and leaves out whatever is too coarse.
"""

import base64
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from pydantic import Field

from governance.models.bundle.encoding import Encoder, Feature
from governance.record.base import Stored
from governance.stats.rounding import Precision
from governance.stats.sums import Flags, Hashes

BITS_PER_KEY, PROBES = 12, 4
FALSE_MATCHES = 0.0065
"""(1 − exp(−PROBES / BITS_PER_KEY)) ** PROBES."""
_CHECKSUM_BASE = np.uint64(2**31 - 1)


class StoredRows(Stored):
    checksum: int
    """Of all the rows and their labels, in any order."""
    bits: str = Field(min_length=4)
    """The filter, in Base64."""
    decimals: dict[str, int]
    """Of the features that the training table had rounded."""
    row_chance: float = Field(ge=0, le=1)
    event_chance: float = Field(ge=0, le=1)
    """The shares of new rows, and of new events, that have the features of a training row by chance."""


class TrainingRows:
    def __init__(self, stored: StoredRows, features: Sequence[Feature]) -> None:
        self.stored = stored
        self._encoder = Encoder(features)
        self._bytes = np.frombuffer(base64.b64decode(stored.bits, validate=True), np.uint8)

    def keys(self, rows: pl.DataFrame) -> Hashes:
        precisions = {name: Precision(digits) for name, digits in self.stored.decimals.items()}
        return row_keys(self._encoder, rounded(rows, precisions))

    def may_hold(self, keys: Hashes) -> Flags:
        probes = (self._bytes[bits >> 3] >> (bits & 7) & 1 for bits in _positions(keys, 8 * len(self._bytes)))
        return np.asarray(np.logical_and.reduce(list(probes)))


def rounded(rows: pl.DataFrame, precisions: dict[str, Precision]) -> pl.DataFrame:
    return rows.with_columns(
        pl.Series(name, precision.rounded(rows.get_column(name).cast(pl.Float64).to_numpy()))
        for name, precision in precisions.items()
    )


def row_keys(encoder: Encoder, rows: pl.DataFrame) -> Hashes:
    """Hash the 32-bit numbers that the members read. Unlike a library's hash, this is the same for ever."""
    keys = np.zeros(rows.height, np.uint64)
    for values in encoder.encode(rows).T:
        # Adding 0 turns −0 into 0, and NaN has many bit patterns.
        bits = np.where(np.isnan(values), np.float32(np.inf), values + np.float32(0)).view(np.uint32)
        keys = _stirred(keys ^ bits)
    return keys


def checksum(keys: Hashes, labels: Flags) -> int:
    """Return a sum that adds across batches."""
    return int((_stirred(keys ^ labels.astype(np.uint64)) % _CHECKSUM_BASE).sum())


def filter_of(keys: Hashes) -> str:
    """Return the stored form of a filter that holds these distinct keys."""
    bits = np.zeros(8 * (BITS_PER_KEY * len(keys) // 8 + 1), bool)
    for positions in _positions(keys, len(bits)):
        bits[positions] = True
    return base64.b64encode(np.packbits(bits, bitorder="little").tobytes()).decode()


def _positions(keys: Hashes, size: int) -> Iterator[np.ndarray]:
    for _ in range(PROBES):
        keys = _stirred(keys)
        yield (keys % np.uint64(size)).astype(np.intp)


def _stirred(numbers: Hashes) -> Hashes:
    numbers = (numbers + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    numbers = (numbers ^ (numbers >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
    return np.asarray(numbers ^ (numbers >> np.uint64(29)))

"""Hash cluster ids. Unlike a library's hash, this one is the same in every version, so intervals replay."""

import numpy as np
import polars as pl

from governance.stats.sums import Hashes

_ALONE = np.uint64(0xD1B54A32D192ED03)
_WORD_MASKS = np.array([2 ** (8 * size) - 1 for size in range(9)], np.uint64)


def mixed(numbers: Hashes) -> Hashes:
    """SplitMix64's mixing function, which gives different numbers different results."""
    z = numbers * np.uint64(0x9E3779B97F4A7C15)
    z ^= z >> np.uint64(30)
    z *= np.uint64(0xBF58476D1CE4E5B9)
    z ^= z >> np.uint64(27)
    z *= np.uint64(0x94D049BB133111EB)
    z ^= z >> np.uint64(31)
    return np.asarray(z)


def cluster_hashes(names: pl.Series, row_numbers: pl.Series) -> pl.Series:
    """Hash each row's cluster id.

    A whole number hashes the same as its text, and a row with no id is its own cluster.
    """
    whole = names.cast(pl.Int64, strict=False)
    if names.dtype == pl.String and whole.count():
        whole = whole.set((names.str.starts_with("0") & (names != "0")).fill_null(False), None)
    hashes = mixed(whole.fill_null(0).to_numpy().view(np.uint64))
    if whole.has_nulls():
        worded, missing = whole.is_null() & names.is_not_null(), names.is_null()
        hashes[worded.to_numpy()] = _of_text(names.filter(worded).cast(pl.String))
        hashes[missing.to_numpy()] = mixed(row_numbers.filter(missing).to_numpy().astype(np.uint64) ^ _ALONE)
    return pl.Series(names.name, hashes)


def _of_text(names: pl.Series) -> Hashes:
    """Hash strings, eight bytes at a time."""
    sizes = names.str.len_bytes().to_numpy().astype(np.int64)
    data = names.str.join("").cast(pl.Binary).item() + bytes(8)
    words = np.ndarray((len(data) - 7,), "<u8", data, strides=(1,))
    starts, hashes, longer = np.cumsum(sizes) - sizes, sizes.astype(np.uint64), np.arange(len(sizes))
    for done in range(0, int(sizes.max(initial=0)), 8):
        longer = longer[sizes[longer] > done]
        word = words[starts[longer] + done] & _WORD_MASKS[np.minimum(sizes[longer] - done, 8)]
        hashes[longer] = mixed(mixed(hashes[longer]) ^ word)
    return hashes

"""Bring equal ids together, a share of them at a time, and find the label that each row is given."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from governance.tables.cache import in_pairs
from governance.tables.labels import spool
from governance.tables.labels.ids import loose_form

ROW_BYTES = 60
"""About what an id takes in memory, with its code, place, row and hash."""


def in_shares(frames: Iterable[pl.DataFrame], rows: int | None, folder: Path) -> Iterator[pl.DataFrame]:
    """Yield about `rows` rows in shares that fit in memory, with a `hash` of each `id`.

    The hash is of the loose form, so ids that almost match are in one share too.
    """
    if rows is None:
        frames = spooled = spool.Spool(frames, folder)
        rows = spooled.rows
    most = max(spool.RUN_BYTES // ROW_BYTES, 1)
    runs, shares = _runs(frames, most), math.ceil(rows / most)
    if shares < 2:
        yield from map(_hashed, _runs(runs, None))
        return
    with (folder / "shares").open("w+b") as file:
        offsets = []
        for pieces in in_pairs(partial(_dealt, shares), runs):
            offsets.append([file.tell()])
            for piece in pieces:
                file.write(piece)
                offsets[-1].append(file.tell())
        for share in range(shares):
            held = []
            for starts in offsets:
                file.seek(starts[share])
                held.append(_restored(file.read(starts[share + 1] - starts[share])))
            if (both := pl.concat(held)).height:
                yield both


def _runs(frames: Iterable[pl.DataFrame], rows: int | None) -> Iterator[pl.DataFrame]:
    """Regroup frames into runs of this many rows, or into one."""
    held: list[pl.DataFrame] = []
    waiting = 0
    for frame in frames:
        held.append(frame)
        waiting += frame.height
        while rows and waiting >= rows:
            whole = pl.concat(held)
            yield whole.head(rows)
            held, waiting = [whole.slice(rows)], waiting - rows
    if waiting:
        yield pl.concat(held)


def _hashed(run: pl.DataFrame) -> pl.DataFrame:
    return run.with_columns(hash=loose_form(run["id"]).hash())


def _dealt(shares: int, run: pl.DataFrame) -> list[bytes]:
    """Return each share's rows of a run, ready to be written. Writing is slow, so they are made small."""
    ids = run["id"].rechunk()
    loose = loose_form(ids)
    hashes = loose.hash().alias("hash")
    columns = [ids, run["code"], run["place"].shrink_dtype(), run["row"].shrink_dtype()]
    share = (hashes % shares).to_numpy().astype(np.min_scalar_type(shares))
    run = pl.DataFrame(columns if loose is ids else [*columns, hashes])[np.argsort(share, kind="stable")]
    ends = np.cumsum(np.bincount(share, minlength=shares)).tolist()
    return [
        run.slice(start, end - start).write_ipc_stream(None).getvalue() for start, end in pairwise([0, *ends])
    ]


def _restored(data: bytes) -> pl.DataFrame:
    ids, codes, places, rows, *hashes = pl.read_ipc_stream(data)
    columns = [ids, codes, places.cast(pl.Int64), rows.cast(pl.Int64)]
    return pl.DataFrame([*columns, *(hashes or [ids.hash().alias("hash")])])


@dataclass(frozen=True)
class Meeting:
    """One share of both tables' ids. A label's `row` is 0."""

    both: pl.DataFrame
    """With the `key` that must be equal for a match."""
    is_listed: NDArray[np.bool_]
    """Marks the rows of the label table."""
    given: NDArray[np.uint8]
    """The code that the label table gives each row's key: 0 for no label, or if it is not listed."""
    is_matched: NDArray[np.bool_]
    """Whether both tables have the row's key."""
    listed_keys: int
    unmatched_keys: int
    has_conflict: bool
    """Whether a key has both labels, and the label table gives one of them."""

    @classmethod
    def of(cls, both: pl.DataFrame, *, loosely: bool) -> "Meeting":
        both = both.rechunk()
        both = both.with_columns(key=loose_form(both["id"]) if loosely else both["id"])
        keys, is_listed = _numbered(both["key"], both["hash"].to_numpy()), both["row"].to_numpy() == 0
        # Each key gets a bit for each of the three codes in the holdout, and three more for the label table.
        kinds, seen = both["code"].to_numpy() + is_listed * np.uint8(3), np.zeros(len(keys) + 1, np.uint8)
        for kind in range(6):
            seen[keys[kinds == kind]] |= 1 << kind
        own, listed = seen & 7, seen >> 3
        of_row = seen[keys]
        return cls(
            both,
            is_listed,
            np.minimum(of_row >> 4, 2),
            (of_row & 7 > 0) & (of_row > 7),
            int(np.count_nonzero(listed)),
            int(np.count_nonzero((listed > 0) & (own == 0))),
            bool((((own | listed) >= 6) & (listed > 1)).any()),
        )


def _numbered(keys: pl.Series, hashes: NDArray[np.uint64]) -> NDArray[np.intp]:
    """Give equal keys, and only those, the same number, from 0 to the number of rows.

    Sorting the hashes finds the first row with each. The keys themselves are sorted only if two differ there.
    """
    positions, bits = np.arange(len(keys)), np.uint64(len(keys).bit_length())
    packed = np.sort(hashes >> bits << bits | positions.view(np.uint64))
    prefixes = packed >> bits
    order = (packed ^ prefixes << bits).view(np.intp)
    starts = np.flatnonzero(np.concatenate([[True], prefixes[1:] != prefixes[:-1]]))
    firsts = np.empty_like(positions)
    firsts[order] = np.repeat(order[starts], np.diff(starts, append=len(keys)))
    if keys.gather(firsts).eq_missing(keys).all():
        return firsts
    return np.asarray(keys.rank("dense").fill_null(0).to_numpy().astype(np.intp))

"""Work out what a bundle keeps to recognise its training rows."""

import numpy as np
import polars as pl

from governance.models.bundle.encoding import Encoder
from governance.models.bundle.training_rows import (
    FALSE_MATCHES,
    StoredRows,
    checksum,
    filter_of,
    rounded,
    row_keys,
)
from governance.stats.repeats import Repeats
from governance.stats.rounding import Precision
from governance.stats.sums import Hashes
from governance.training.table import TrainingTable

EXPORTS = (
    *(Precision(4), Precision(6), Precision(6, significant=True), Precision(2), Precision(3), Precision(5)),
    *(Precision(digits, significant=True) for digits in (4, 5, 7)),
    *(Precision(7), Precision(8)),
)
"""The commonest first."""
MOST_KEYS = 4_000_000
"""A large table is kept at fewer of those precisions, so that they add at most 8 MB to the bundle."""
GUESSES = 20_000
MOST_GUESSED = FALSE_MATCHES / 10
MOST_DECIMALS = 6


def remember(table: TrainingTable, seed: int) -> StoredRows:
    encoder, frame, labels = Encoder(table.features), table.frame, table.labels
    numbers = [feature.name for feature in table.features if feature.kind == "number"]
    random = np.random.default_rng([seed, 1])
    # polars would read some names as patterns.
    guesses = pl.DataFrame(
        {
            column.name: column.alias("value").gather(random.integers(frame.height, size=GUESSES))
            for column in frame
        }
    )

    def can_be_guessed(keys: Hashes, precisions: dict[str, Precision]) -> bool:
        """Whether rows that are assembled at random from the columns' values often match real rows."""
        return bool(np.isin(row_keys(encoder, rounded(guesses, precisions)), keys).mean() > MOST_GUESSED)

    kept = [np.empty(0, np.uint64)]
    for precision in (None, *EXPORTS[: MOST_KEYS // frame.height]):
        precisions = dict.fromkeys(numbers, precision) if precision else {}
        keys = row_keys(encoder, rounded(frame, precisions))
        uncommon = Repeats.of(keys, keys[labels]).uncommon
        if not can_be_guessed(uncommon, precisions):
            kept.append(uncommon)

    exact = row_keys(encoder, frame)
    repeats = Repeats.of(exact, exact[labels])
    # If only events repeat, they were oversampled, and a new event would not match one.
    others_repeat = len(np.unique(exact[~labels])) < 0.999 * (~labels).sum()
    decimals = {name: _decimals(frame.get_column(name)) for name in numbers}
    return StoredRows(
        checksum=checksum(exact, labels),
        bits=filter_of(np.unique(np.concatenate(kept))),
        decimals={name: digits for name, digits in decimals.items() if digits is not None},
        row_chance=repeats.row_chance,
        event_chance=repeats.event_chance if others_repeat else 0,
    )


def _decimals(column: pl.Series) -> int | None:
    values = column.alias("value").drop_nulls().to_numpy()
    exact = (
        digits for digits in range(MOST_DECIMALS + 1) if (Precision(digits).rounded(values) == values).all()
    )
    return next(exact, None)

"""What a model or a run asks of a table's columns."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["number", "category", "any", "label", "score", "weight", "amount", "time", "id"]


@dataclass(frozen=True)
class Need:
    """One column, as one reader of it wants it.

    | kind | arrives as |
    |---|---|
    | number | Float32 if it is stored so, else Float64; NaN becomes null; never infinite |
    | category | String; whole numbers are spelled without a fraction, booleans as true and false |
    | any | the plan's declared type, else the stored one; in a text file, Float64 if it reads as numbers |
    | label | Boolean, true for an event |
    | score | Float64 from 0 to 1 |
    | weight | Float64 above 0 |
    | amount | Float64; never null or negative on an event |
    | time | Datetime in microseconds with no zone; zoned times are in UTC |
    | id | String, unique |
    """

    column: str
    kind: Kind
    nullable: bool = True
    allowed: tuple[str, ...] | None = None
    """For a category: the only values that may appear."""
    asked_by: str = "the model"
    """Named when the column is missing: 'holdout.label', 'the challenger'."""

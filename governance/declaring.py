"""`governance.metric`, which a firm's file imports. It loads nothing heavy."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar, get_args

from governance.errors import InputError

Better = Literal["higher", "lower", "neither"]
Unit = Literal["number", "share", "count", "money"]
Function = TypeVar("Function", bound=Callable[..., object])

_MARK = "__governance_metric__"


@dataclass(frozen=True)
class Declared:
    title: str
    better: Better
    columns: tuple[str, ...]
    unit: Unit

    @property
    def bounds(self) -> tuple[float, float]:
        return {"share": (0, 1), "count": (0, math.inf)}.get(self.unit, (-math.inf, math.inf))


def metric(
    title: str, *, better: Better, columns: Sequence[str] = (), unit: Unit = "number"
) -> Callable[[Function], Function]:
    """Declare a firm's own metric, for a plan to name under `metrics`. The function stays as it is.

    It takes a polars frame with `label` and `alert` (booleans), `score` and the `columns`, and returns a
    number. Its name is the metric's, its docstring the definition, and its further arguments the parameters.

    Args:
        title: Its name in the report.
        better: Which values are better: higher, lower or neither.
        columns: The holdout's columns that it needs. With sampling weights, it must ask for those.
        unit: How it is printed: number, share (from 0 to 1), count or money.
    """
    usage = 'as in @governance.metric("Card precision", better="higher", columns=["card"]).'
    if not isinstance(title, str) or not title.strip():
        raise InputError(f"governance.metric: needs a title first, {usage}")
    if isinstance(columns, str) or not all(isinstance(name, str) for name in columns):
        raise InputError(f"governance.metric: 'columns' should be a list of names, {usage}")
    for key, given, known in (("better", better, get_args(Better)), ("unit", unit, get_args(Unit))):
        if given not in known:
            raise InputError(f"governance.metric: '{key}' is {given!r}. Choose from: {', '.join(known)}.")

    def declare(function: Function) -> Function:
        setattr(function, _MARK, Declared(title, better, tuple(dict.fromkeys(columns)), unit))
        return function

    return declare


def declared(function: object) -> Declared | None:
    return getattr(function, _MARK, None)

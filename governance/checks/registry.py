"""What a check is. A metric measures the model; a check asks whether the run can be believed.

A check is a generator with the `@check` decorator. Its name is the check's id, and its docstring says when it
fires. Its arguments name its inputs: `record`, `plan`, `policy`, `subject` (the whole holdout), `stakes`, or
any of the analyses' `inputs`. It is skipped if the run lacks one. It yields a `Sign` for what it sees.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import ModuleType
from typing import Any, Literal

from governance.record.results import CheckLevel

Level = Literal["refuse"] | CheckLevel
GRAVEST_FIRST: tuple[Level, ...] = ("refuse", "block", "condition", "note")


class Sign:
    """One thing that a check saw, with the values that its message and remedy name."""

    def __init__(self, at_stake: Sequence[str] | None = None, /, **values: Any) -> None:
        """`at_stake` lists the findings that could change. If it is empty, the level is `otherwise`.

        The value `charted_metric` names a metric that the report should chart over time.
        """
        self.charted_metric: str | None = values.get("charted_metric")
        self.at_stake = at_stake
        self.values = values


@dataclass(frozen=True)
class Check:
    function: Callable[..., Iterable[Sign]]
    id: str
    level: Level
    message: str
    """What was seen. `checks.wording` describes the fields."""
    remedy: str
    otherwise: CheckLevel = "note"
    """The level of a sign that has no finding at stake."""
    plan_lines: Sequence[str] = ()
    """For a refusal: the lines that would clear it, each as `section.key: value  # comment`."""
    accepted_by: str | None = None
    """A metric of this very thing. A policy with a blocking at_most limit on it has weighed the matter."""
    voids: bool = False
    """Whether the findings at stake show neither a pass nor a failure, and so become inconclusive."""
    pages: bool = True
    """If not, it says that the evidence is lacking, and not that anything is wrong. Its finding is then
    inconclusive, and at most a condition in a review.
    """
    explains: Sequence[str] = field(default_factory=tuple)
    """The checks whose sign this one accounts for. They are left out, because their remedy would do harm."""

    @cached_property
    def when(self) -> str:
        """The first paragraph of the docstring."""
        return " ".join(inspect.cleandoc(self.function.__doc__ or "").split("\n\n")[0].split())

    def signs(self, inputs: Mapping[str, object]) -> list[Sign]:
        given = [inputs.get(name) for name in inspect.getfullargspec(self.function).args]
        return [] if any(value is None for value in given) else list(self.function(*given))


def check(
    level: Level, message: str, remedy: str, **declared: Any
) -> Callable[[Callable[..., Iterable[Sign]]], Check]:
    """Make a check of a generator. `declared` sets any other field of `Check`."""

    def declare(function: Callable[..., Iterable[Sign]]) -> Check:
        fields: dict[str, Any] = {"id": function.__name__} | declared
        return Check(function, level=level, message=message, remedy=remedy, **fields)

    return declare


def declared_in(module: ModuleType) -> list[Check]:
    return [value for value in vars(module).values() if isinstance(value, Check)]

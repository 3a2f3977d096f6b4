"""What a reader must know before trusting the decision, and the part of it that the policy gives rise to."""

from collections.abc import Sequence
from enum import IntEnum, auto
from typing import NamedTuple


class Gravity(IntEnum):
    GRAVE = auto()
    """The decision may be wrong."""
    SERIOUS = auto()
    """The results rest on something that nobody has checked."""
    NOTABLE = auto()
    """The results show less than a reader might think."""
    MINOR = auto()


class Said(NamedTuple):
    gravity: Gravity
    topic: str
    text: str


def listed(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")

"""Numbers for sections, figures and tables, given out in the order in which templates ask for them."""

from collections import Counter
from dataclasses import dataclass


@dataclass(frozen=True)
class Heading:
    anchor: str
    number: str
    title: str


class Outline:
    def __init__(self) -> None:
        self.headings: dict[str, Heading] = {}
        self._counts: Counter[str] = Counter()

    def section(self, anchor: str, title: str, *, appendix: bool = False) -> Heading:
        number = chr(ord("A") - 1 + self.next("appendix")) if appendix else str(self.next("section"))
        self.headings[anchor] = Heading(anchor, number, title)
        return self.headings[anchor]

    def clear(self) -> None:
        self.headings.clear()
        self._counts.clear()

    def next(self, kind: str) -> int:
        self._counts[kind] += 1
        return self._counts[kind]

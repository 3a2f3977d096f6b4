"""Tables that wrap another table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from governance.errors import InputError
from governance.tables.stores.scratch import Scratch
from governance.tables.table import Part, Raw, Table, numbered


@dataclass(frozen=True)
class Within(Part):
    """A part that is read from a part of another table."""

    inner: Part = field(default_factory=Part)
    table: int = 0
    """Which table, where there are several."""


class TableView(Table):
    """Delegates to `inner` whatever a subclass does not override."""

    def __init__(self, inner: Table) -> None:
        super().__init__(inner.name, inner.schema, inner.options, inner.section)
        for key, default in vars(Table).items():
            if not key.startswith("_") and not callable(default) and not isinstance(default, property):
                setattr(self, key, getattr(inner, key))
        self.reading = dict(inner.reading)
        self.inner = inner

    def parts(self) -> Sequence[Part]:
        return self.inner.parts()

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        return self.inner.batches(part, columns)

    def locate(self, places: Sequence[int]) -> str:
        return self.inner.locate(places)


class CopiedTable(TableView):
    """A local copy, which messages call by its source's name. It keeps the scratch folder alive."""

    def __init__(
        self, inner: Table, copy: Path, name: str, scratch: Scratch, libraries: Sequence[str]
    ) -> None:
        super().__init__(inner)
        self.name = name
        self.libraries = (*inner.libraries, *libraries)
        self.copy, self.copied_from, self.scratch = copy, name, scratch

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        with known_as(self.copy, self.copied_from):
            yield from self.inner.batches(part, columns)


@contextmanager
def known_as(copy: Path, name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:

        def renamed(text: str) -> str:
            return text.replace(str(copy), name.rstrip("/"))

        error.args = (renamed(str(error)),)
        error.problems = tuple(
            replace(problem, text=renamed(problem.text), place=renamed(problem.place))
            for problem in error.problems
        )
        raise


def with_starts(table: Table, part: Part, columns: Sequence[str]) -> Iterator[tuple[int, Raw]]:
    """Yield each batch, with its places filled in, and how many of the table's rows come before it."""
    start = part.start
    for raw in table.batches(part, columns):
        yield start, replace(raw, places=numbered(start, raw.cells.height)) if raw.places is None else raw
        start += raw.cells.height

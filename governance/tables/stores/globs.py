"""A pattern such as scores/2026-*.csv, and the files that it matches as one table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from glob import glob
from pathlib import Path, PurePosixPath

import polars as pl

from governance.digests import members
from governance.errors import InputError
from governance.tables.formats.parquet import hive_keys
from governance.tables.table import Part, Raw, Table, quoted
from governance.tables.views import TableView, Within, with_starts

_PLACES = 2**40
"""A place is the file's number times this, plus the place within the file."""
_MARKERS = re.compile(r"\..*|_SUCCESS|_(common_)?metadata|_(started|committed)_\w+")
_MUST_AGREE = ("format", "separator")


def split(path: str) -> tuple[str, str]:
    """Return the folder that comes before the first wildcard, and the pattern. No wildcard, no pattern."""
    match = re.search(r"[^/]*[*?\[].*", path)
    return (path[: match.start()], match[0]) if match else (path, "")


def matches(name: str, pattern: str) -> bool:
    """Whether the pattern names this file or a folder above it. As in a shell, * stops at a slash."""

    def meet(names: Sequence[str], patterns: Sequence[str]) -> bool:
        if not patterns or not names:
            return not patterns
        if patterns[0] == "**":
            return meet(names, patterns[1:]) or meet(names[1:], patterns)
        return fnmatchcase(names[0], patterns[0]) and meet(names[1:], patterns[1:])

    parts = PurePosixPath(name).parts
    return meet(parts, PurePosixPath(pattern).parts) and not any(map(_MARKERS.fullmatch, parts))


def no_match(shown: str, section: str) -> InputError:
    return InputError(f"{shown}: matches no file. Check {section}.path; a plan's is relative to the plan.")


def matched_files(root: Path, pattern: str) -> list[Path]:
    matched = {file for name in glob(pattern, root_dir=root, recursive=True) for file in members(root / name)}  # noqa: PTH207
    files = sorted(
        (f for f in matched if matches(f.relative_to(root).as_posix(), pattern)), key=Path.as_posix
    )
    seen: dict[Path, Path] = {}
    for file in files:
        if (first := seen.setdefault(file.resolve(), file)) != file:
            raise InputError(
                f"{file}: is the same file as {first}, so its rows would count twice. Narrow the glob."
            )
    return files


class ChainedTable(TableView):
    def __init__(self, tables: Mapping[str, Table], name: str) -> None:
        """Combine `tables`, keyed by their paths below the pattern's folder.

        A key=value folder gives a column.
        """
        self.names, self.tables = list(tables), list(tables.values())
        super().__init__(self.tables[0])
        self.name = name
        self.keys = [
            {key: value for key, value in hive_keys(file).items() if key not in table.schema}
            for file, table in tables.items()
        ]
        self.schema = self._common_schema()
        self.columns = tuple(self.schema)
        self.untyped |= set(self.keys[0])
        self.unreadable = {name: why for table in self.tables for name, why in table.unreadable.items()}
        self.reading["files"] = str(len(tables))
        self._parts: list[Within] = []
        self.rows = 0
        for index, table in enumerate(self.tables):
            for part in table.parts():
                rows = part.rows
                if rows is None:
                    rows = sum(raw.cells.height for raw in table.batches(part, table.columns[:1]))
                self._parts.append(Within(self.rows, rows, part, index))
                self.rows += rows

    def parts(self) -> Sequence[Part]:
        return self._parts

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        assert isinstance(part, Within)
        table, keys = self.tables[part.table], self.keys[part.table]
        stored = [column for column in columns if column not in keys]
        for _, raw in with_starts(table, part.inner, stored or table.columns[:1]):
            assert raw.places is not None
            cells = raw.cells.with_columns(pl.lit(value, pl.String).alias(key) for key, value in keys.items())
            typed = pl.DataFrame([cells[column].cast(self.schema[column]) for column in columns])
            yield Raw(typed, raw.places.cast(pl.Int64) + part.table * _PLACES, raw.empty_rows)

    def locate(self, places: Sequence[int]) -> str:
        within = (divmod(place, _PLACES) for place in places)
        return ", ".join(f"{self.tables[file].locate([at])} of {self.names[file]}" for file, at in within)

    def _common_schema(self) -> dict[str, pl.DataType]:
        first = self.tables[0]
        common = first.schema | dict.fromkeys(self.keys[0], pl.String())
        for name, table, keys in zip(self.names, self.tables, self.keys, strict=True):
            for key in _MUST_AGREE:
                if table.reading.get(key) != first.reading.get(key):
                    raise self._unlike(f"the {key}", first.reading.get(key), table.reading.get(key), name)
            schema = table.schema | dict.fromkeys(keys, pl.String())
            for column in common | schema:
                known, dtype = common.get(column), schema.get(column)
                if known is None or dtype is None or (known != dtype and pl.Null not in (known, dtype)):
                    raise self._unlike(f"the column {quoted(column)}", known, dtype, name)
                if known == pl.Null:
                    common[column] = dtype
        return common

    def _unlike(self, what: str, known: object, actual: object, name: str) -> InputError:
        return InputError(
            f"{self.name}: {what} is {known or 'absent'} in {self.names[0]} but {actual or 'absent'} in "
            f"{name}. Write every file alike, or narrow the glob."
        )

"""JSON Lines: one object to a line. Values arrive as text, as they do from CSV."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from governance.errors import InputError
from governance.plan import FileOptions
from governance.tables.sources.text import CHUNK_CHARS, TextFile
from governance.tables.table import Part, Raw, Table, check_names, numbered

_KEY = r'[{,]\s*"(?:[^"\\]|\\.)*"\s*:'


class JsonLinesTable(Table):
    place_word = "line"
    has_real_numbers = True
    slow = True

    def __init__(self, file: TextFile, options: FileOptions, section: str) -> None:
        self.file = file
        super().__init__(file.name, dict.fromkeys(self._keys(), pl.String()), options, section)
        if not self.columns:
            raise InputError(f"{file.name}: is empty. Export it again.")
        self.untyped = frozenset(self.columns)
        self.reading = {"format": "JSON Lines", **file.reading}

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        schema = dict.fromkeys(columns, pl.String)
        for lines, empty in self._lines():
            cells = _parse(lines["text"], schema)
            if cells is None:
                # Python also reads the NaN and Infinity that its own writer gives, and finds the bad line.
                rows = (dict(self._pairs(text, place)) for text, place in lines.rows())
                texts = [[_as_text(row.get(column)) for column in columns] for row in rows]
                cells = pl.DataFrame(texts, schema=schema, orient="row")
            yield Raw(cells, lines["place"], empty)

    def _lines(self) -> Iterator[tuple[pl.DataFrame, int]]:
        """Yield runs of lines with their numbers, and how many empty ones were left out."""
        done = 0
        with self.file.open() as text:
            while chunk := self.file.chunk(text, CHUNK_CHARS):
                texts = pl.Series(chunk.split("\n")[:-1]).str.strip_chars(" \t\ufeff")
                lines = pl.DataFrame({"text": texts, "place": numbered(done, len(texts))}).filter(texts != "")
                yield lines, len(texts) - lines.height
                done += len(texts)

    def _keys(self) -> list[str]:
        """Read the whole file for its keys, because many writers leave out a key that has no value."""
        keys: dict[str, None] = {}
        spellings: set[str] = set()
        for lines, _ in self._lines():
            found = lines.select("place", key=pl.col("text").str.extract_all(_KEY)).explode(
                "key", empty_as_null=True
            )
            new = found.unique("key", keep="first", maintain_order=True).filter(
                ~pl.col("key").is_in(pl.Series(list(spellings), dtype=pl.String).implode(), nulls_equal=True)
            )
            spellings.update(new["key"].drop_nulls())
            suspects = pl.concat([new["place"], _repeating(found)])
            for text, place in lines.filter(pl.col("place").is_in(suspects.implode())).rows():
                names = [name for name, _ in self._pairs(text, place)]
                check_names(f"{self.file.name}, line {place}", names)
                keys |= dict.fromkeys(names)
                check_names(self.file.name, list(keys))
        return list(keys)

    def _pairs(self, text: str, place: int) -> list[tuple[str, Any]]:
        try:
            pairs: list[tuple[str, Any]] = json.loads(text, object_pairs_hook=list, parse_int=str)
            json.dumps(pairs, ensure_ascii=False).encode()
            if text.startswith("{"):
                return pairs
        except (ValueError, RecursionError):
            pass
        raise InputError(
            f"{self.file.name}, line {place}: is not one whole JSON object. Write each row as {{…}} on a "
            "line of its own, with no commas or brackets between rows."
        )


def _repeating(found: pl.DataFrame) -> pl.Series:
    """Return the lines that seem to have a key twice. One of the two may belong to an inner object."""
    found = found.drop_nulls()
    if found.is_empty():
        return found["place"]
    numbers: dict[str, int] = {}
    codes = {key: numbers.setdefault(_name(key), len(numbers)) for key in found["key"].unique()}
    pairs = found["place"] * len(numbers) + found["key"].replace_strict(codes, return_dtype=pl.Int64)
    return found["place"].filter(pairs.is_duplicated())


def _name(key: str) -> str:
    """Return the name in a match of _KEY, whatever its spaces and escapes."""
    try:
        return str(json.loads(key[1:-1]))
    except ValueError:
        return key


def _parse(lines: pl.Series, schema: dict[str, type[pl.String]]) -> pl.DataFrame | None:
    if lines.is_empty() or not (lines.str.starts_with("{") & lines.str.ends_with("}")).all():
        return None
    try:
        cells = pl.read_ndjson(lines.str.join("\n").item().encode(), schema=schema)
    except pl.exceptions.PolarsError:
        return None
    return cells if cells.height == len(lines) else None


def _as_text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)

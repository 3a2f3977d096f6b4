"""JSON Lines: one object to a line. Values arrive as text, as they do from CSV."""

import json
from collections.abc import Iterator, Sequence

import polars as pl

from governance.errors import InputError
from governance.plan import FileOptions
from governance.tables.formats.text import CHUNK_CHARS, TextFile
from governance.tables.table import Part, Raw, Table, check_names, numbered

_STRING_BODY = r'(?:[^"\\]|\\.)*'
_TOKEN = rf'"{_STRING_BODY}"(?:\s*:)?|[{{}}]'
"""A key with its colon, any other string, or a brace."""
_STRING_OR_NAN = rf'"({_STRING_BODY})"|(NaN|-?Infinity)'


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
        for lines, empty in self._lines():
            yield Raw(self._parse(lines, columns), lines["place"], empty)

    def _lines(self) -> Iterator[tuple[pl.DataFrame, int]]:
        """Yield runs of lines with their numbers, and how many empty ones were left out."""
        done = 0
        with self.file.open() as text:
            while chunk := self.file.chunk(text, CHUNK_CHARS, done):
                texts = pl.Series(chunk.split("\n")[:-1]).str.strip_chars(" \t\ufeff")
                lines = pl.DataFrame({"text": texts, "place": numbered(done, len(texts))}).filter(texts != "")
                yield lines, len(texts) - lines.height
                done += len(texts)

    def _keys(self) -> list[str]:
        """Read the whole file for its keys, because many writers leave out a key that has no value."""
        names: dict[str, None] = {}
        for lines, _ in self._lines():
            objects = lines["text"].str.starts_with("{") & lines["text"].str.ends_with("}")
            if not objects.all():
                raise self._not_an_object(lines["place"].filter(~objects)[0])
            for place, keys in _key_lists(lines).iter_rows():
                try:
                    own = json.loads(f"[{keys}]")
                    "".join(own).encode()
                except ValueError as error:
                    raise self._not_an_object(place) from error
                check_names(f"{self.file.name}, line {place}", own)
                if not names.keys() >= set(own):
                    names |= dict.fromkeys(own)
                    check_names(self.file.name, list(names))
        return list(names)

    def _parse(self, lines: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        schema, texts = dict.fromkeys(columns, pl.String), lines["text"]
        if lines.is_empty():
            return pl.DataFrame(schema=schema)
        if texts.str.contains("NaN|Infinity").any():  # Python writes these bare, which JSON does not allow.
            texts = texts.str.replace_all(_STRING_OR_NAN, '"${1}${2}"')
        try:
            return pl.read_ndjson(texts.str.join("\n").item().encode(), schema=schema)
        except pl.exceptions.PolarsError as error:
            if lines.height == 1:
                raise self._unreadable(lines["place"][0], str(error)) from None
        # Polars does not say which line it failed on, so halve the lines until one is left.
        half = lines.height // 2
        return pl.concat([self._parse(lines.head(half), columns), self._parse(lines.slice(half), columns)])

    def _unreadable(self, line: int, cause: str) -> InputError:
        if "InvalidNumber" in cause:
            return InputError(
                f"{self.file.name}, line {line}: has a number that is malformed or too large to read. "
                "Write a long id or a code with a leading zero as a string, in quotes."
            )
        if "DepthLimit" in cause:
            return InputError(
                f"{self.file.name}, line {line}: is nested too deeply to read. Export it without that value."
            )
        return self._not_an_object(line)

    def _not_an_object(self, line: int) -> InputError:
        return InputError(
            f"{self.file.name}, line {line}: is not one whole JSON object. Write each row as {{…}} on a "
            "line of its own, with no commas or brackets between rows."
        )


def _key_lists(lines: pl.DataFrame) -> pl.DataFrame:
    """Return each different list of outermost keys, as JSON strings between commas, with its first line."""
    token = pl.col("token")
    opened, closed = token == "{", token == "}"
    tokens = lines.select("place", token=pl.col("text").str.extract_all(_TOKEN))
    tokens = tokens.explode("token", empty_as_null=False)
    depth = (opened.cast(pl.Int32) - closed.cast(pl.Int32)).cum_sum()
    # Each line starts with a brace, so an unbalanced line does not disturb the next.
    outside = pl.when(pl.col("place").diff().fill_null(1) != 0).then(depth).forward_fill()
    keys = tokens.filter((depth == outside) & token.str.ends_with(":"))
    lists = keys.group_by("place", maintain_order=True).agg(token.str.strip_suffix(":"))
    return lists.with_columns(token.list.join(",")).unique("token", keep="first", maintain_order=True)

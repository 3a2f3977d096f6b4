"""Normalise ids, which the holdout and the label table may spell differently."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from governance.errors import InputError
from governance.tables.disclosure import shape
from governance.tables.table import Table, quoted
from governance.tables.values.fields import Field, is_text

_WHOLE_BITS = {pl.Float32: 24, pl.Float64: 53}
SPREADSHEET_DIGITS = 15
_BARE = b"abcdefghijklmnopqrstuvwxyz0123456789_-"


def kind_of(table: Table, column: str) -> str | None:
    """Return 'text' or 'numbers', or None where the file does not say."""
    dtype = table.schema[column]
    if column in table.untyped or dtype == pl.Null:
        return None
    if not is_text(dtype) and not dtype.is_numeric():
        raise InputError(
            f"{table.name}: the id {quoted(column)} is stored as {dtype.base_type()}. "
            "Export it as text or as whole numbers."
        )
    return "text" if is_text(dtype) else "numbers"


def spelled_ids(table: Table, stored: pl.Series) -> pl.Series:
    """Spell ids as the reader does: 7, 7.0 and a text file's ' 7' are all '7', but '007' is not."""
    return Field(stored.name, "category", stored.name in table.untyped, table.options.missing).convert(
        stored
    )[0]


def read_ids(table: Table, stored: pl.Series, places: pl.Series) -> pl.Series:
    """Return `spelled_ids`, unless they were stored as numbers that cannot hold them."""
    ids = spelled_ids(table, stored)
    if stored.dtype.is_float():
        rounded = stored.fill_nan(None).abs() >= 2.0 ** _WHOLE_BITS.get(type(stored.dtype), 11)  # type: ignore[arg-type]
    elif stored.name in table.untyped:
        rounded = ids.str.contains(r"^\d[.,]\d+[eE]\+?\d\d$")
    else:
        return ids
    if rounded.any():
        raise InputError(
            f"{table.name}: the ids in {quoted(stored.name)} were stored as floating-point numbers and have "
            f"lost their last digits ({table.locate(places.filter(rounded)[:3].to_list())}). "
            "Export them again as text."
        )
    return ids


def loose_form(ids: pl.Series) -> pl.Series:
    """Remove what an export may change in an id: case, outer spaces, leading zeros and number formatting."""
    if _is_bare(ids.head(100)) and _is_bare(ids):
        return ids
    ids = ids.str.to_lowercase().str.strip_chars()
    if _is_bare(ids):
        return ids
    ids = ids.str.normalize("NFKC").str.strip_chars_start("'").str.replace(r"^(\d[\d,]*)\.00?$", "${1}")
    grouped = ids.str.contains(r"^\d{1,3}(?:[,.'’ ]\d{2,3})*[,.'’ ]\d{3}$").fill_null(False)
    return ids.str.replace_all(r"\D", "").zip_with(grouped, ids).str.replace(r"^0+(.)", "${1}")


def _is_bare(ids: pl.Series) -> bool:
    """Whether no id has anything that `loose_form` changes. One search of all their text is quickest."""
    text = ids.str.join("").cast(pl.Binary)[0]
    return not (text.translate(None, _BARE) or ids.str.starts_with("0").any())


def examples(table: Table, values: Sequence[object] | pl.Series, places: Sequence[int] | pl.Series) -> str:
    """Show the shapes of the first few ids, and where they are."""
    shapes = " or ".join(dict.fromkeys(map(shape, values[:3])))
    return f"ids shaped like {shapes} ({table.locate(list(places[:3]))})"


@dataclass
class LongIds:
    """Counts a table's different ids that are numbers of more digits than a spreadsheet keeps."""

    total: int = 0
    rounded: int = 0
    """Those that a spreadsheet could have left: they end in zeros, or a float holds them exactly."""

    def add(self, ids: pl.Series) -> None:
        ids = loose_form(ids.filter(ids.str.len_bytes() > SPREADSHEET_DIGITS))
        ids = ids.filter(ids.str.contains(rf"^[0-9]{{{SPREADSHEET_DIGITS + 1},38}}$")).unique()
        numbers = ids.cast(pl.Int128)
        is_float = (numbers > 2**53) & (numbers.cast(pl.Float64).cast(pl.Int128) == numbers)
        self.total += len(ids)
        self.rounded += int((is_float | ids.str.slice(SPREADSHEET_DIGITS).str.contains("^0+$")).sum())

    def were_cut(self, other: "LongIds", *, all_matched: bool) -> bool:
        """Whether a greater share is rounded here than in the other table, by Fisher's exact test."""
        if self.rounded * other.total <= other.rounded * self.total:
            return False
        from scipy.stats import hypergeom

        chance = hypergeom.sf(
            self.rounded - 1, self.total + other.total, self.rounded + other.rounded, self.total
        )
        return bool(chance < (0.05 if self.rounded == self.total and not all_matched else 1e-6))

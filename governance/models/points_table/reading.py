"""Read a points table's file: its variables, their bins and the base points."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from governance.columns import as_text
from governance.errors import InputError
from governance.models.points_table.bins import Line, Variable, read_variable
from governance.models.points_table.notation import SPECIAL, Notation
from governance.plan import FileOptions
from governance.tables import Table, open_table
from governance.tables.table import folded, quoted

MAX_BINS = 5_000

_HEADINGS = {
    "variable": ("variable", "variablename", "characteristic", "feature", "predictor", "factor", "var"),
    "bin": ("bin", "bins", "attribute", "band", "range", "interval", "category", "value"),
    "points": ("points", "point", "score", "scorepoints", "pts"),
}
"""What people call each column, in lower case and with only letters left. The first that is there counts."""
_BASE = re.compile(r"base(points?|score|line)?|intercept|const(ant)?|offset")
_KEY_ADVICE = re.compile(r"(?<=\.) [A-Z][^.]* model\.(encoding|separator|header_row|sheet)\b.*")
_SHAPE = "A points table is one plain table, headed variable, bin and points, in UTF-8 CSV or on one sheet."


def read_points_table(path: Path) -> tuple[float, list[Variable]]:
    """Return the base points, and the variables in the table's order."""
    table, rows = _rows(path)
    decimal_comma = table.separator == ";"
    base: Line | None = None
    lines: dict[str, list[Line]] = {}
    spelled: dict[str, str] = {}
    name = ""
    for where, variable, label, points, count in rows:
        if not (
            label or points or _is_base(variable, label)
        ):  # an empty row, or one that only heads a variable's bins
            name = variable or name
            continue
        name = variable or name  # a merged cell names the variable only once
        place = f"{where}, variable {quoted(name)}" if name else where
        line = Line(place, label, _points(points, place, decimal_comma=table.separator != ","))
        if _is_base(variable, label):
            if base:
                raise InputError("gives the base points a second time.", "Keep one row.", place=place)
            base, name = line, ""
        elif not (name and label):
            remedy = "Fill it in. The bin of missing values is written as missing."
            raise InputError(f"has points but no {'bin' if name else 'variable'}.", remedy, place=place)
        elif label.casefold() == SPECIAL and count not in ("", "0"):
            raise line.refusal(
                "had rows at development, and the table does not say which codes they had.",
                "Write the codes in its place, as in -9%,%-8.",
            )
        else:
            lines.setdefault(spelled.setdefault(folded(name), name), []).append(line)
    if not lines:
        raise InputError("has no bins.", _SHAPE, place=str(path))
    variables = [read_variable(Notation(name, decimal_comma), bins) for name, bins in lines.items()]
    return base.points if base else 0.0, variables


def _is_base(variable: str, label: str) -> bool:
    if _bare(label) in ("", "nan", "na", "all") and not re.search(r"\d", label):
        return bool(_BASE.fullmatch(_bare(variable)))
    return bool(_BASE.fullmatch(_bare(label))) and (not variable or bool(_BASE.fullmatch(_bare(variable))))


def _rows(path: Path) -> tuple[Table, list[tuple[str, ...]]]:
    try:
        table = _open(path)
        return table, list(_cells(table))
    except InputError as error:
        # The reader's advice names reading keys, which a model does not accept.
        problems = [
            replace(problem, text=_KEY_ADVICE.sub("", problem.text), remedy="", key=None)
            for problem in error.problems
        ]
        raise InputError("\n".join([*map(str, problems), _SHAPE]), problems=problems) from error


def _open(path: Path) -> Table:
    """Try the first row as the header, because pandas leaves its index unnamed. Else look under a title."""
    with suppress(InputError):
        table = open_table(path, FileOptions(header_row=1), section="model")
        _column(table, "points")
        return table
    return open_table(path, FileOptions(), section="model")


def _cells(table: Table) -> Iterator[tuple[str, ...]]:
    """Yield each row's place, and the text of its variable, bin, points and any count of rows."""
    columns = [_column(table, name) for name in _HEADINGS]
    count = table.find("Count")
    seen = 0
    for part in table.parts():
        for raw in table.batches(part, [*columns, count] if count else columns):
            height = raw.cells.height
            if seen + height > MAX_BINS:
                raise InputError(f"has over the limit of {MAX_BINS:,} bins.", place=table.name)
            places = range(seen + 1, seen + height + 1) if raw.places is None else raw.places
            cells = [raw.cells[name] if name else pl.Series([""] * height) for name in (*columns, count)]
            texts = (as_text(column).fill_null("").str.strip_chars() for column in cells)
            for place, *row in zip(places, *texts, strict=True):
                yield f"{table.name}, {table.place_word} {place}", *row
            seen += height


def _column(table: Table, name: str) -> str:
    for heading in _HEADINGS[name]:
        # pd.concat(card).to_csv() may write the variable twice, as an index first.
        if matches := [column for column in table.columns if _bare(column) == heading]:
            return table.find(matches[-1]) or matches[-1]
    raise InputError(f"has no column '{name}'.", place=table.name)


def _points(text: str, place: str, *, decimal_comma: bool) -> float:
    plain = text.replace("−", "-").replace("–", "-").replace(" ", "")
    if decimal_comma or not re.search(r",\d{3}$", plain):
        plain = plain.replace(",", ".")
    try:
        points = float(plain)
    except ValueError:
        points = math.nan
    if not math.isfinite(points):
        why = f"its points, {quoted(text)}, are not a plain number." if text else "has no points."
        raise InputError(why, "Write a number, or 0 for none.", place=place)
    return points


def _bare(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())

"""`where`: keep the rows that meet an SQL condition."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate

import numpy as np
import polars as pl

from governance.columns import Kind, Need
from governance.errors import InputError, suggest
from governance.plan import ColumnRule, HoldoutSpec
from governance.tables.checks.audit import Audit
from governance.tables.reader import Reader
from governance.tables.sources.views import View, Within, with_starts
from governance.tables.table import ROW, Part, Raw, Table, first_line, folded, quoted
from governance.tables.values import times
from governance.tables.values.categories import MISSING, cleaned
from governance.tables.values.conventions import slices

_TEXT = r"'((?:[^']|'')*)'"
_TOKEN = re.compile(rf'{_TEXT}|--[^\n]*|"(?P<quoted>(?:[^"]|"")+)"|(?P<word>[^\W\d]\w*)')
_COMPARED = r"(?i)\s*(?:[=<>!]+|(?:not\s+)?(?:in\s*\(|between\b))\s*"


class Condition:
    def __init__(self, sql: str, columns: Iterable[str], name: str, section: str, zone: str | None) -> None:
        """The condition's times are those of `zone`, or of UTC."""
        self.sql, self.zone = sql, zone or "UTC"
        self.key = f"{section}.where"
        self.source = name
        self.known = [column for column in columns if not column.startswith("__")]
        self.columns: dict[str, str] = {}
        """The table's spelling of each name that the condition uses."""
        self.followed_by: dict[str, list[str]] = {}
        brackets = re.findall(r"[()]", _TOKEN.sub("", sql))
        if -1 in accumulate(1 if bracket == "(" else -1 for bracket in brackets):
            raise self.refusal("closes a bracket that it did not open")
        for token in _TOKEN.finditer(sql):
            if (token["word"] or "").lower() in ("select", "over"):
                raise self.refusal(f"has {token[0].upper()}, but a row must meet it by its own values")
            word = token["word"] or (token["quoted"] or "").replace('""', '"')
            alike = [column for column in self.known if word and folded(column) == folded(word)]
            if word in alike or len(alike) == 1:
                self.columns[word] = word if word in alike else alike[0]
                self.followed_by.setdefault(self.columns[word], []).append(sql[token.end() :])

    def keep(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """Filter typed rows, and leave their values as they are."""
        schema = rows.collect_schema()
        hidden = {column: f"__{index}" for index, column in enumerate(schema)}
        seen = [
            _comparable(pl.col(hidden[column]), schema[column], self.zone).alias(word)
            for word, column in self.columns.items()
        ]
        with self.explained():
            kept = pl.SQLContext(t=rows.rename(hidden).with_columns(seen)).execute(
                f"SELECT * FROM t WHERE (\n{self.sql}\n)"
            )
            kept.collect_schema()
            return kept.select(pl.col(name).alias(column) for column, name in hidden.items())

    def filter(self, rows: pl.DataFrame) -> pl.DataFrame:
        with self.explained():
            return self.keep(rows.lazy()).collect()

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except pl.exceptions.ColumnNotFoundError as error:
            named = re.search(r'"(.*?)"', str(error))
            word = named[1] if named else ""
            raise InputError(
                f"{self.source}: has no column {quoted(word)}, which {self.key} names. "
                f"Text goes in single quotes. {suggest(word, self.known)}"
            ) from error
        except pl.exceptions.PolarsError as error:
            raise self.refusal(f"cannot be applied ({first_line(error)})") from error

    def refusal(self, why: str) -> InputError:
        return InputError(
            f"{self.source}: {self.key} {why}. Write one SQL condition, such as "
            "market = 'DE' AND amount > 100 AND booked >= '2026-01-31'."
        )

    def none_met(self) -> InputError:
        return InputError(
            f"{self.source}: no row meets {self.key}, {quoted(self.sql)}. Check its values and their case."
        )


def _comparable(column: pl.Expr, dtype: pl.DataType, zone: str) -> pl.Expr:
    """To Polars, NaN is above every number. To us it is missing."""
    if dtype.is_float():
        return column.fill_nan(None)
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return column.dt.convert_time_zone(zone).dt.replace_time_zone(None)
    return column.cast(pl.String) if dtype in (pl.Categorical, pl.Enum) else column


class FilteredTable(View):
    """Holds one bit for each row of the table that it filters, so there is no copy."""

    def __init__(self, inner: Table, sql: str, zone: str | None) -> None:
        super().__init__(inner)
        condition = Condition(sql, inner.columns, inner.name, inner.section, zone)
        reader = _reader(inner, condition)
        self._parts: list[Within] = []
        self._masks: list[bytes] = []
        audit, self.rows = Audit(), 0
        for part in reader.parts:
            before, kept = audit.rows, [np.empty(0, np.int64)]
            for rows, found in reader.check(part):
                audit += found
                kept.append(condition.filter(rows)[ROW].to_numpy() - part.start - 1)
            mask = np.zeros(audit.rows - before, bool)
            for chosen in kept:
                mask[chosen] = True
            if count := int(mask.sum()):
                self._parts.append(Within(self.rows, count, part, len(self._masks)))
                self._masks.append(np.packbits(mask).tobytes())
                self.rows += count
        reader.conclude(audit)
        if not self.rows:
            raise condition.none_met()
        self.reading["rows that met the condition"] = f"{self.rows:,} of {audit.rows:,}"

    def parts(self) -> Sequence[Part]:
        return self._parts

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        assert isinstance(part, Within)
        bits = np.frombuffer(self._masks[part.table], np.uint8)
        for start, raw in with_starts(self.inner, part.inner, columns):
            byte, bit = divmod(start - part.inner.start, 8)
            height = raw.cells.height
            mask = pl.Series(np.unpackbits(bits[byte : byte + height // 8 + 2])[bit : bit + height] > 0)
            assert raw.places is not None
            yield Raw(raw.cells.filter(mask), raw.places.filter(mask), raw.empty_rows)


def _reader(table: Table, condition: Condition) -> Reader:
    """Read the condition's columns as any others are read, so that 1,5 and 31.01.2026 compare rightly."""
    untyped = [column for column in condition.followed_by if column in table.untyped]
    sample = next(slices(table, untyped), pl.DataFrame(schema=dict.fromkeys(untyped, pl.String)))
    kinds: Mapping[str, Kind] = {
        column: _kind(sample[column], after, table.options.date_format) if column in untyped else "any"
        for column, after in condition.followed_by.items()
    }
    texts = tuple(token[1].replace("''", "'") for token in _TOKEN.finditer(condition.sql) if token[1])
    needs = {
        column: Need(
            column, kind, asked_by=condition.key, known=texts if kind == "category" else (), integer_gaps=True
        )
        for column, kind in kinds.items()
    }
    rules = {column: ColumnRule(type="text") for column, kind in kinds.items() if kind == "category"}
    return Reader(table, needs, HoldoutSpec(columns=rules).model_copy(update={"time_zone": condition.zone}))


def _kind(sample: pl.Series, followed_by: Sequence[str], date_format: str | None) -> Kind:
    """A column that has no type takes that of what it is compared with, or else of its values."""

    def followed(pattern: str) -> bool:
        return any(re.match(pattern, rest) for rest in followed_by)

    if followed(_COMPARED + r"(?:date|timestamp)?\s*'\d{4}-\d\d-\d\d(?:'|[ T]\d\d:)"):
        return "time"
    if followed(_COMPARED + r"[-+]?\.?\d{1,15}(?!\d)"):
        return "number"
    if followed(r"(?i)\s*(?:not\s+)?i?like\b"):
        return "category"
    text = cleaned(sample.rename("value"), MISSING).drop_nulls().head(200)
    spelled = text.filter(~text.str.contains(r"^\d+$"))
    if any(2 * times.from_text(spelled, way).count() > len(text) for way in (date_format, *times.ORDERS)):
        return "time"
    return "category" if followed(_COMPARED + "'") else "any"

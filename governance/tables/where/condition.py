"""An SQL condition whose columns and literals are typed once, so that it means the same in every source."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import polars as pl
from sqlglot import exp

from governance.errors import InputError, suggest
from governance.tables.disclosure import shown_value
from governance.tables.rules.missing_words import DOUBTFUL
from governance.tables.table import Raw, Table, first_line, quoted
from governance.tables.values import times
from governance.tables.where.columns import Conversion, NamedColumn, ValueKind
from governance.tables.where.comparisons import NUMBER, check_days, compared_as, result_kind, used_as
from governance.tables.where.days import spell_out_days
from governance.tables.where.syntax import ORDERINGS, ConditionError, Syntax, name_of

_EXAMPLE = "Write one SQL condition, such as market = 'DE' AND amount > 100 AND booked >= '2026-01-31'."
_ROWS = "__condition__"
"""A column that keeps a batch's height, should the condition name no other."""
_WANTED = {"datetime": "a date", "number": "a number", "boolean": "true or false"}


class SqlCondition:
    """Read `columns` from the table. For each batch, `expression` applies to `typed`, or call `met`."""

    def __init__(self, sql: str, table: Table, key: str, zone: str | None) -> None:
        """`key` names the condition in messages. Its times are those of `zone`, or of UTC."""
        self.table, self.key = table, key
        with explained(table.name, key):
            typist = _Typist(Syntax(sql), table, key, zone or "UTC")
            self._typed_sql = typist.typed_sql()
            self._conversions = typist.conversions
            self._unasked = {
                column.name: column
                for column in typist.columns.values()
                if column.untyped and table.options.missing is None
            }
            self.columns = list(dict.fromkeys(each.field.column for each in self._conversions.values()))
            self.met(Raw(pl.DataFrame(schema={column: table.schema[column] for column in self.columns})))

    @property
    def expression(self) -> pl.Expr:
        """True for the rows that meet the condition, and never null. `typed`'s may be among other columns."""
        test = partial(_met_by_struct, self._typed_sql)
        return pl.struct(_ROWS, *self._conversions).map_batches(test, pl.Boolean, is_elementwise=True)

    def typed(self, raw: Raw) -> pl.DataFrame:
        """Return the columns that `expression` names, from a batch as the table stores it."""
        columns = {_ROWS: pl.repeat(True, raw.cells.height, eager=True)}
        for alias, conversion in self._conversions.items():
            columns[alias], unread = conversion.convert(raw.cells[conversion.field.column])
            if unread is not None and unread.any():
                raise self._unreadable(conversion, raw, unread.arg_true()[0])
        return pl.DataFrame(columns)

    def met(self, raw: Raw) -> pl.Series:
        with explained(self.table.name, self.key):
            typed = self.typed(raw)
            met = _met(self._typed_sql, typed)
            self._check_missing_words(raw, typed, met)
        return met

    def _check_missing_words(self, raw: Raw, typed: pl.DataFrame, met: pl.Series) -> None:
        """Look into a word such as NA, which may be North America, if other rows would meet it as a value."""
        for alias, conversion in self._conversions.items():
            name = conversion.field.column
            if (
                (column := self._unasked.get(name))
                and conversion.field.form in ("text", "stored")
                and typed[alias].has_nulls()
            ):
                text = raw.cells[name].rename(alias).cast(pl.String).str.strip_chars()
                as_values = text.zip_with(text.is_in(DOUBTFUL).fill_null(False), typed[alias])
                if (_met(self._typed_sql, typed.with_columns(as_values)) != met).any():
                    column.check_missing_words(self.key)
                    self._unasked.pop(name, None)

    def _unreadable(self, conversion: Conversion, raw: Raw, row: int) -> InputError:
        field, section = conversion.field, self.table.section
        place = "" if raw.places is None else f" on {self.table.locate([raw.places[row]])}"
        value = shown_value(
            str(raw.cells[field.column][row]), field.column, "date" if field.form == "datetime" else "number"
        )
        setting = {"datetime": "date_format", "number": "decimal"}.get(field.form)
        return InputError(
            f"{self.key} needs {_WANTED[field.form]} in column {quoted(field.column)}, which has "
            f"{value}{place}.",
            f"Correct the value or the condition{f', or set {section}.{setting}' if setting else ''}. "
            f"If it means that there is no value, list it in {section}.missing. "
            "To compare text, write CAST(column AS TEXT).",
            place=self.table.name,
        )


def _met(sql: str, typed: pl.DataFrame) -> pl.Series:
    """Mark the rows that meet the SQL.

    Polars needs the rows, because some functions depend on column types.
    """
    kept = typed.with_row_index("row").sql(f'SELECT "row" FROM self WHERE {sql}')["row"]
    return pl.repeat(False, typed.height, eager=True).alias("met").scatter(kept, True)


def _met_by_struct(sql: str, rows: pl.Series) -> pl.Series:
    return _met(sql, rows.struct.unnest())


@contextmanager
def explained(source: str, key: str) -> Iterator[None]:
    try:
        yield
    except ConditionError as error:
        raise InputError(f"{source}: {key} {error}. {_EXAMPLE}") from error
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{source}: {key} cannot be applied ({first_line(error)}). {_EXAMPLE}") from error


class _Typist:
    """Rewrites a condition, so that it names typed columns and has typed literals."""

    def __init__(self, syntax: Syntax, table: Table, key: str, zone: str) -> None:
        self.syntax, self.table, self.key, self.zone = syntax, table, key, zone
        self.literals = [node for node in syntax.tree.find_all(exp.Literal) if node.is_string]
        texts = tuple(node.name for node in self.literals if node.name)
        self.columns = {name: NamedColumn(table, self._stored(name), zone, texts) for name in syntax.names}
        self.conversions: dict[str, Conversion] = {}
        self._kinds: dict[int, ValueKind] = {}

    def typed_sql(self) -> str:
        self._localize_offsets()
        spell_out_days(self.syntax, self._is_time)
        for comparison, values in self.syntax.comparisons():
            self._type_comparison(values, ordered=isinstance(comparison, ORDERINGS))
        for node in self.syntax.columns:
            column = self.columns[name_of(node)]
            kind = self._kinds.get(id(node)) or used_as(node, column)
            alias = f"{kind} {list(self.columns).index(name_of(node))}"
            if alias not in self.conversions:
                self.conversions[alias] = column.conversion(kind, self.key)
            as_day = isinstance(node.parent, exp.Date) and kind == "time"  # Polars' DATE() takes only text.
            self.syntax.replace(node, f'CAST(CAST("{alias}" AS DATE) AS TEXT)' if as_day else f'"{alias}"')
        return self.syntax.rewritten()

    def _is_time(self, node: exp.Expr) -> bool:
        if isinstance(node, exp.Column) and name_of(node) in self.columns:
            return self.columns[name_of(node)].apparent_kind == "time"
        return result_kind(node) == "time"

    def _stored(self, name: str) -> str:
        if (stored := self.table.find(name)) is None:
            raise InputError(
                f"{self.table.name}: has no column {quoted(name)}, which {self.key} names. "
                f"Text goes in single quotes. {suggest(name, self.table.columns)}"
            )
        return stored

    def _type_comparison(self, values: Sequence[exp.Expr], *, ordered: bool) -> None:
        named = [node for node in values if isinstance(node, exp.Column) and name_of(node) in self.columns]
        columns = [self.columns[name_of(node)] for node in named]
        literals = [node for node in values if node.is_string]
        others = [node for node in values if not node.is_string and not isinstance(node, exp.Column)]
        texts = [node.name for node in literals]
        kind = compared_as(columns, texts, others, ordered=ordered)
        if kind == "time":
            check_days(texts, columns)
            kind = self._type_times(literals, others)
        elif kind == "number":
            for node in literals:
                if not NUMBER.fullmatch(node.name):
                    raise ConditionError(f"compares a number with the text {quoted(node.name)}")
                self.syntax.replace(node, node.name.strip().removeprefix("+"))
        elif kind == "boolean":
            for node in literals:
                if node.name.lower() not in ("true", "false"):
                    raise ConditionError(f"compares true or false with the text {quoted(node.name)}")
                self.syntax.replace(node, node.name)
        if kind:
            self._kinds |= {id(node): kind for node in named}

    def _type_times(self, literals: list[exp.Expr], others: Sequence[exp.Expr]) -> ValueKind:
        """Compare instants if a literal has an offset, because local clocks repeat an hour each autumn."""
        stamps = [node.this for node in others if _is_timestamp_literal(node)]
        literals = literals + stamps
        texts = _texts(literals)
        instants = times.has_offset(texts)
        in_utc = self.zone != "UTC" and instants.any() and len(stamps) == len(others)
        read = self._times(texts, self.zone)
        if in_utc:
            read = self._times(texts, "UTC").zip_with(instants, times.to_utc(read, self.zone))
        for node, time in zip(literals, read.cast(pl.String), strict=True):
            self.syntax.replace(node, f"TIMESTAMP '{time}'", with_type=True)
        return "instant" if in_utc else "time"

    def _localize_offsets(self) -> None:
        """Polars drops the offset of a time wherever it reads one, as in a function's argument."""
        nodes = [node for node in self.literals if isinstance(node.parent, exp.Cast)]
        texts = _texts(nodes)
        read = times.from_text(texts, None, self.zone, open_ended=True).cast(pl.String)
        for node, time, instant in zip(nodes, read, times.has_offset(texts), strict=True):
            if instant and time:
                self.syntax.replace(node, f"TIMESTAMP '{time}'", with_type=True)

    def _times(self, texts: pl.Series, zone: str) -> pl.Series:
        read = times.from_text(texts, None, zone, open_ended=True)
        if read.has_nulls():
            stated = self.table.options.date_format
            orders = times.best_orders(texts)
            way = stated if stated and stated not in times.EPOCHS else orders[0] if len(orders) == 1 else None
            read = read.fill_null(times.from_text(texts, way, zone, open_ended=True))
        if read.has_nulls():
            unread = quoted(texts.filter(read.is_null())[0])
            raise ConditionError(f"compares dates with {unread}, which is not a date or could be two")
        return read


def _texts(literals: Sequence[exp.Expr]) -> pl.Series:
    return pl.Series("value", [node.name.strip() for node in literals], pl.String)


def _is_timestamp_literal(node: exp.Expr) -> bool:
    return isinstance(node, exp.Cast) and node.this.is_string and node.to.is_type("timestamp", "timestamptz")

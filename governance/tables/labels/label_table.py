"""Read a label table: each row's id, and its label as a small code."""

from collections.abc import Collection, Iterator

import polars as pl

from governance.columns import LABEL_PAIRS, as_text
from governance.errors import InputError, suggest
from governance.plan import HoldoutSpec
from governance.plan.source import LabelSource
from governance.tables.disclosure import shown_label
from governance.tables.labels.ids import examples, kind_of, read_ids
from governance.tables.labels.outcome_column import outcome_columns
from governance.tables.table import Table, quoted
from governance.tables.values.categories import label_of, label_text
from governance.tables.values.fields import Field
from governance.tables.views import with_starts

UNLABELLED = 0
_MEANINGS = dict.fromkeys(LABEL_PAIRS, "1") | dict.fromkeys(LABEL_PAIRS.values(), "0")


class Vocabulary:
    """The two labels, coded 1 and 2. 1, true and yes are one label, as are 0, false and no."""

    def __init__(self, positive: str | None) -> None:
        self.positive = positive
        self.labels: list[str] = []
        self.shown: list[str] = []
        self._origins: list[str] = []

    def code(self, label: str, origin: str, name: str, shown: str | None = None) -> int:
        """Return a label's code, and refuse a third label.

        `shown` is how messages may show one from a cell.
        """
        meanings = [_MEANINGS.get(known, known) for known in self.labels]
        if _MEANINGS.get(label, label) in meanings:
            return meanings.index(_MEANINGS.get(label, label)) + 1
        self.labels.append(label)
        self.shown.append(shown or quoted(label))
        self._origins.append(f"{self.shown[-1]} ({origin})")
        if len(self.labels) > 2:
            raise InputError(
                f"{name}: there must be two labels, but the join finds more: {', '.join(self._origins)}. "
                "Correct the odd one."
            )
        return len(self.labels)

    def codes(self, table: Table, stored: pl.Series, places: pl.Series) -> pl.Series:
        known = (self.positive.strip(),) if self.positive else ()
        field = Field(stored.name, "label", stored.name in table.untyped, table.options.missing, known)
        if stored.dtype.is_nested() or stored.dtype in (pl.Binary, pl.Object):
            raise InputError(f"{table.name}: column {quoted(stored.name)} must hold text or numbers.")
        values = field.convert(stored)[0]
        firsts = (values.is_first_distinct() & values.is_not_null()).arg_true()
        codes = []
        for at, label in zip(firsts, label_text(as_text(values[firsts])), strict=True):
            origin = f"{table.name}, {table.locate([places[at]])}"
            shown = shown_label(label, stored.name, int((values == values[at]).sum()))
            codes.append(self.code(label, origin, table.name, shown) if label else UNLABELLED)
        if not codes:
            return pl.zeros(len(values), pl.UInt8, eager=True)
        return values.replace_strict(values[firsts], codes, default=UNLABELLED, return_dtype=pl.UInt8)

    def values(self) -> pl.Series:
        """Return what each code stands for, spelled as one file would have it."""
        if not self.labels or not set(self.labels) <= set(_MEANINGS):
            return pl.Series([None, *self.labels], dtype=pl.String)
        event, other = next(pair for pair in LABEL_PAIRS.items() if self.labels[0] in pair)
        events = pl.Series([None, *(label in LABEL_PAIRS for label in self.labels)])
        if event == "yes":
            return events.replace_strict({True: event, False: other}, default=None)
        return events.cast(pl.Int8) if event == "1" else events


class LabelTable:
    def __init__(
        self, table: Table, source: LabelSource, spec: HoldoutSpec, holdout_columns: Collection[str]
    ) -> None:
        assert spec.id and spec.label
        self.table = table
        self.id = self._column(source.id or spec.id, "id")
        self.kind = kind_of(table, self.id)
        self.label: str | None = None
        if source.label:
            self.label = self._column(source.label, "label")
        elif "label" not in source.model_fields_set:
            self.label = table.find(spec.label)
            if self.label is None:
                self._refuse_misnamed(spec.label, source.absent, holdout_columns)

    def batches(self, vocabulary: Vocabulary) -> Iterator[tuple[pl.Series, pl.Series, pl.Series]]:
        """Yield ids, codes and places."""
        table, columns = self.table, list(dict.fromkeys(filter(None, [self.id, self.label])))
        for part in table.parts():
            for _, raw in with_starts(table, part, columns):
                assert raw.places is not None
                ids = read_ids(table, raw.cells[self.id], raw.places)
                if ids.has_nulls():
                    raise InputError(
                        f"{table.name}: a label has no id, so its row cannot be found "
                        f"({table.locate(raw.places.filter(ids.is_null())[:5].to_list())}). Fill in "
                        f'{quoted(self.id)}, or set {table.section}.where to: "{self.id}" IS NOT NULL'
                    )
                if self.label:
                    yield ids, vocabulary.codes(table, raw.cells[self.label], raw.places), raw.places
                else:
                    event = label_of(vocabulary.positive or "1", pl.String())
                    code = vocabulary.code(event, "each id that is listed", table.name)
                    yield ids, pl.repeat(code, len(ids), dtype=pl.UInt8, eager=True), raw.places

    def _column(self, name: str, key: str) -> str:
        spelling = self.table.find(name)
        if spelling is None:
            raise InputError(
                f"{self.table.name}: has no column {quoted(name)}. Name its column of {key}s in "
                f"{self.table.section}.{key}. {suggest(name, self.table.columns)}"
            )
        return spelling

    def _refuse_misnamed(self, label: str, absent: str | None, holdout_columns: Collection[str]) -> None:
        table, key = self.table, f"{self.table.section}.label"
        non_event = label_of(absent, pl.String()) if absent else None
        if names := list(outcome_columns(table, self.id, label, non_event, holdout_columns)):
            raise InputError(
                f"has no column {quoted(label)}, so every id in it would count as an event, but "
                f"{' or '.join(map(quoted, names[:5]))} looks like a label.",
                f"Name it in {key}, or set that to null if the table lists only events. To list only some "
                f"rows, add {table.section}.where.",
                place=table.name,
                key=key,
            )


def first_ids(table: Table, column: str) -> str:
    """Show how a table writes its ids."""
    for part in table.parts():
        for _, raw in with_starts(table, part, [column]):
            assert raw.places is not None
            filled = raw.cells[column].is_not_null()
            if filled.any():
                return examples(table, raw.cells[column].filter(filled), raw.places.filter(filled))
    return "no ids"

"""Read a table twice: once to check it, and once to use it."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import cached_property, partial, reduce
from itertools import chain
from operator import or_
from typing import Any

import numpy as np
import polars as pl

from governance.columns import Need, as_text
from governance.errors import Problem
from governance.plan import HoldoutSpec
from governance.record.tables import Breach, TableFacts
from governance.tables.cache import Cache, Ticket, ahead
from governance.tables.dating.calendar import AGE, DELAY
from governance.tables.declines import DeclinedRows, with_declines
from governance.tables.rules import missing_words, whole_table
from governance.tables.rules.audit import FIRST_ROWS, MOST_LABELS, Audit, Seen
from governance.tables.rules.layout import Column, lay_out
from governance.tables.rules.row_rules import EVENT, Rule, rules_for, unread
from governance.tables.rules.schema import Schema
from governance.tables.table import (
    BATCH_ROWS,
    DECLINED,
    IMMATURE,
    ROW,
    Part,
    Raw,
    Table,
    batch_rows,
    numbered,
)
from governance.tables.values.categories import event_labels, label_of, label_text
from governance.tables.values.fields import Field
from governance.tables.values.times import PERIOD_LENGTHS

PLACE = "place"
_ALWAYS_FLOAT64 = ("score", "weight", "propensity", "amount", "exposure")


@dataclass(frozen=True)
class _Batch:
    """The rows of a batch, less any immature ones that are not kept."""

    stored: pl.DataFrame
    typed: pl.DataFrame
    """Each field and its unreadable values, with ROW, PLACE, EVENT and IMMATURE."""
    audit: Audit

    def mature(self) -> "_Batch":
        young = self.typed[IMMATURE]
        return (
            _Batch(self.stored.filter(~young), self.typed.filter(~young), self.audit) if young.any() else self
        )

    def seen(self, rows: pl.Series, column: str | None = None) -> Seen:
        """Count the marked rows, keeping the first few and their values in `column`."""
        first = rows.head(5_000).arg_true()[:FIRST_ROWS]  # A common value need not be listed to the end.
        if len(first) < FIRST_ROWS:
            first = rows.arg_true()[:FIRST_ROWS]
        values = [None] * len(first) if column is None else self.stored[column].gather(first).to_list()
        shown = (None if value is None else str(value) for value in values)
        return Seen(int(rows.sum()), tuple(zip(self.typed[PLACE].gather(first), shown, strict=True)))


class Reader:
    """Gives batches with one typed column for each alias in `needs`, and ROW.

    `check` every part, add the audits and `conclude`; after that, `read` gives the same rows again.

    With `keep_unlabelled`, a missing label arrives as null. With `keep_immature`, so does the label of an
    immature row, and batches have the column IMMATURE too. Such a row that breaks a rule is only left out.

    If the spec says which rows were declined, their labels arrive as null, and batches have the column
    DECLINED. A propensity without that is folded into the weight, because the table then lacks the declined
    rows.

    `in_default` marks, in a batch that is not yet checked, the obligors that began in default. They are only
    counted: no rule applies to them, and they are not among the rows read.
    """

    def __init__(
        self,
        table: Table,
        needs: Mapping[str, Need],
        spec: HoldoutSpec | None = None,
        *,
        keep_unlabelled: bool = False,
        keep_immature: bool = False,
        in_default: Callable[[pl.DataFrame], pl.Series] | None = None,
    ) -> None:
        self._in_default = in_default
        self.keep_unlabelled, self.keep_immature = keep_unlabelled, keep_immature
        self.table = table
        self.needs = dict(needs)
        self.spec = spec or HoldoutSpec()
        self._layout = lay_out(table, needs, self.spec)
        self._label, self._time = self._layout.key_of("label"), self._layout.key_of("time")
        self._keys = {alias: key for column in self._layout.columns for alias, key in column.keys.items()}
        self.columns = [column.stored for column in self._layout.columns]
        self._declined = None
        if self.spec.declined and (self._label or self._layout.key_of("propensity")):
            self._declined = DeclinedRows(table, self.spec.declined, self.spec.time_zone)
        self._watched = missing_words.watched(table, self._layout)
        self._cache = Cache() if table.slow else None
        self._cached: dict[Part, list[Ticket]] = {}
        self._has_bad_rows = True
        self.mature_until = self._last_mature_day()
        if self._layout.problems:
            self.check_all()

    def __getstate__(self) -> dict[str, Any]:
        """Leave the cache out of a worker's copy, because the next pass may give the part to another."""
        own = {key: value for key, value in vars(self).items() if key not in ("parts", "rules", "_schema")}
        return own | {"_cache": None, "_cached": {}}

    @cached_property
    def parts(self) -> Sequence[Part]:
        return self.table.parts()

    @property
    def has_small_parts(self) -> bool:
        """Whether there are several parts, quick to decode, each of which is known to be about one batch."""
        most = batch_rows(len(self.columns)) * 1.1
        are_small = all(part.rows and part.rows <= most for part in self.parts)
        return are_small and len(self.parts) > 1 and not self.table.slow

    def check(self, part: Part) -> Iterator[tuple[pl.DataFrame, Audit]]:
        """Yield batches of the good rows, with audits that add up to what was found in the part."""
        tickets: list[Ticket] = []
        for good, audit in self._check(part):
            rows = self._aliased(good)
            if self._cache and (ticket := self._cache.put(rows)) is not None:
                tickets.append(ticket)
            else:
                self._cache = None
            yield rows.head(BATCH_ROWS), audit
            yield from ((rest, Audit()) for rest in rows.slice(BATCH_ROWS).iter_slices(BATCH_ROWS))
        self._cached[part] = tickets

    def read(self, part: Part) -> Iterator[pl.DataFrame]:
        """Yield the rows that `check` gave. Call it only after `conclude` has passed."""
        cache, tickets = self._cache, self._cached.get(part)
        for rows in map(cache.get, tickets) if cache and tickets else self._read_again(part):
            yield rows.head(BATCH_ROWS)
            yield from rows.slice(BATCH_ROWS).iter_slices(BATCH_ROWS)

    def _read_again(self, part: Part) -> Iterator[pl.DataFrame]:
        for batch in self._batches(part):
            good = batch.typed
            if self._has_bad_rows and (broken := self._schema.breaches(good)):
                good = good.filter(~reduce(or_, (rows for _, rows in broken)))
            yield self._aliased(good)

    def check_all(self) -> TableFacts:
        return self.conclude(sum((audit for part in self.parts for _, audit in self._check(part)), Audit()))

    def typed(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Return what the rules look at, for any columns that include the label and the time."""
        return self._typed(Raw(cells), 0).typed

    def unchecked(self, part: Part) -> Iterator[pl.DataFrame]:
        """Yield every row with its PLACE. No rule is applied, and an unreadable value is null."""
        for batch in self._batches(part):
            yield self._aliased(batch.typed).with_columns(batch.typed[PLACE])

    @property
    def date_format(self) -> str | None:
        """The format in which the time column is read, if the plan or the values name one."""
        return self._layout.fields[self._time].date_format if self._time else None

    def read_all(self) -> tuple[pl.DataFrame, TableFacts]:
        checked = [(self._aliased(rows), audit) for part in self.parts for rows, audit in self._check(part)]
        facts = self.conclude(sum((audit for _, audit in checked), Audit()))
        return pl.concat([rows for rows, _ in checked], rechunk=True), facts

    def conclude(self, audit: Audit) -> TableFacts:
        """Return the facts for the record, or raise one InputError that lists every problem."""
        if audit.counts["in_default_rows"] and not audit.rows:
            text = "has only obligors in the default grade, whose PD is 1."
            remedy = "Give each obligor's grade at the start of the period."
            raise whole_table.refusal(self.table, [Problem(text, remedy)])
        if problems := list(self._problems(audit)):
            raise whole_table.refusal(self.table, problems)
        self._has_bad_rows = bool(audit.counts["set_aside_rows"] or audit.counts["immature_breaches"])
        return TableFacts(
            reading=whole_table.reading(self.table, self._layout),
            rows_read=audit.rows,
            rows_used=audit.rows - audit.counts["set_aside_rows"] - audit.counts["immature_rows"],
            columns=whole_table.column_facts(self.table, self._layout, self.rules, audit),
            event_label=whole_table.event_label(audit.labels, self.spec.positive) if self._label else None,
            breaches=[
                Breach(column=rule.column.name, rule=rule.text, rows=audit.faults[rule.key].rows)
                for rule in self.rules
                if rule.key in audit.faults
            ],
            mature_until=self.mature_until,
            first_time=min(audit.span, default=None),
            last_time=max(audit.span, default=None),
            latest_time=audit.latest,
            joined=self.table.joined,
            window=self.table.calendar and self.table.calendar.window,
            **audit.counts,
        )

    @cached_property
    def rules(self) -> list[Rule]:
        maturity = bool(self.spec.maturity_days)
        rules = rules_for(self.table, self._layout, maturity=maturity, unlabelled=self.keep_unlabelled)
        return with_declines(rules, self.table, self._layout, self.spec)

    @cached_property
    def _schema(self) -> Schema:
        return Schema(self.rules)

    def _batches(self, part: Part) -> Iterator[_Batch]:
        start, marks = part.start, self._declined.marks(part) if self._declined else None
        columns = list(dict.fromkeys([*self.columns, *(marks.columns if marks else ())]))
        raws = self.table.batches(part, columns or self.table.columns[:1])
        for raw in ahead(raws) if self.table.slow and pl.thread_pool_size() > 1 else raws:
            batch = self._typed(raw, start, marks.next(raw, start) if marks else None)
            yield batch if self.keep_immature else batch.mature()
            start += raw.cells.height
        if marks:
            marks.keep()

    def _typed(self, raw: Raw, start: int, declined: pl.Series | None = None) -> _Batch:
        height, stored = raw.cells.height, raw.cells.to_dict()
        none = pl.repeat(False, height, eager=True)
        numbers = numbered(start, height)
        columns = {ROW: numbers, PLACE: numbers if raw.places is None else raw.places}
        for key, field in self._layout.fields.items():
            if field.column in stored:
                columns[key], unreadable = field.convert(stored[field.column])
                columns[unread(key)] = none if unreadable is None else unreadable
        unknown = pl.repeat(None, height, dtype=pl.Boolean, eager=True) if self.keep_unlabelled else none
        columns[EVENT] = self._events(columns[self._label]) if self._label else unknown
        if declined is not None:
            columns[DECLINED] = declined
            columns[EVENT] = columns[EVENT].set(declined, None)
        if (calendar := self.table.calendar) and calendar.arrivals and self._label and self._time:
            columns[AGE], columns[DELAY] = (
                calendar.ages(columns[self._time]),
                calendar.arrivals.delays_of(numbers),
            )
            # An event whose label came after as_of was a non-event on that day.
            columns[EVENT] &= columns[DELAY].is_not_null() | columns[EVENT].is_null()
        columns[IMMATURE], counts = none, Counter(empty_rows=raw.empty_rows)
        cells = raw.cells
        if self._in_default and not self._layout.problems and set(self._keys.values()) <= set(columns):
            left_out = self._in_default(self._aliased(pl.DataFrame(columns)))
            events = left_out & columns[EVENT]
            counts.update(in_default_rows=int(left_out.sum()), in_default_events=int(events.sum()))
            columns = {key: values.filter(~left_out) for key, values in columns.items()}
            cells = cells.filter(~left_out)
        if self.mature_until and self._time:
            young = (columns[self._time] > datetime.combine(self.mature_until, time.max)).fill_null(False)
            counts.update(immature_rows=int(young.sum()), immature_events=int((young & columns[EVENT]).sum()))
            columns[IMMATURE], columns[EVENT] = young, columns[EVENT].set(young, None)
        latest = columns[self._time].max() if self._time else None
        audit = Audit(cells.height, counts, latest=latest if isinstance(latest, datetime) else None)
        return _Batch(cells, pl.DataFrame(columns), audit)

    def _events(self, labels: pl.Series) -> pl.Series:
        values, wanted = _distinct(labels), event_labels(self.spec.positive)
        if len(values) > MOST_LABELS or values.is_empty():
            return label_text(as_text(labels)).is_in(wanted)
        events = values.filter([label_of(value, values.dtype) in wanted for value in values])
        return labels == events[0] if len(events) == 1 else labels.is_in(events.implode())

    def _aliased(self, typed: pl.DataFrame) -> pl.DataFrame:
        def column(alias: str, need: Need) -> pl.Series:
            values = typed[EVENT if need.kind == "label" else self._keys[alias]]
            return values.cast(pl.Float64) if need.kind in _ALWAYS_FLOAT64 else values

        own = {name: typed[name] for name in ((ROW, IMMATURE) if self.keep_immature else (ROW,))}
        own |= {name: typed[name] for name in (AGE, DELAY) if name in typed}
        columns = {alias: column(alias, need) for alias, need in self.needs.items()}
        if self._declined:
            own[DECLINED] = typed[DECLINED]
        elif "propensity" in columns:
            columns["weight"] = columns.get("weight", 1) / columns.pop("propensity")
        return pl.DataFrame(columns | own)

    def _check(self, part: Part) -> Iterator[tuple[pl.DataFrame, Audit]]:
        for batch in self._batches(part):
            good, audit = batch.typed, self._observe(batch)
            if broken := self._schema.breaches(good):
                good, faults = self._set_aside(batch, broken)
                audit = replace(audit + faults, aside=faults.aside)
            audit.counts["unlabelled_rows"] = int((good[EVENT].is_null() & ~good[IMMATURE]).sum())
            if self._declined:
                audit.counts["declined_rows"] = int((good[DECLINED] & ~good[IMMATURE]).sum())
            if self._time and (used := good[self._time].filter(~good[IMMATURE])).count():
                span = used.to_frame("time").select(first=pl.min("time"), last=pl.max("time")).row(0)
                audit = replace(audit, span=span)
            yield good, audit

    def _observe(self, batch: _Batch) -> Audit:
        """Collect the facts that the whole-table rules need."""
        hashes = tuple(
            (key, batch.typed.select(self._identity(column, key).filter(among).hash()).to_series().to_numpy())
            for column, key, among in self._unique()
        )
        spelled = missing_words.spellings(self._layout, self._watched, batch.stored, batch.typed)
        spellings = {(column, word): batch.seen(rows) for column, word, rows in spelled}
        batch = batch.mature()
        gaps = (column for column in self._layout.columns if batch.typed[column.ruled].has_nulls())
        typed = batch.typed
        nulls = {c.stored: batch.seen(typed[c.ruled].is_null() & ~typed[unread(c.ruled)]) for c in gaps}
        return replace(batch.audit, nulls=nulls, hashes=hashes, spellings=spellings) + self._labels(batch)

    def _labels(self, batch: _Batch) -> Audit:
        if not self._label:
            return Audit()
        labels = batch.typed[self._label]
        if self._declined:
            labels = pl.select(pl.when(~batch.typed[DECLINED]).then(labels)).to_series()
        values = _distinct(labels)
        if len(values) > MOST_LABELS:
            labels = label_text(as_text(labels))
            values = labels.drop_nulls().unique(maintain_order=True).head(MOST_LABELS)
        each = (
            Audit(labels={label_of(value, values.dtype): batch.seen(labels == value)}) for value in values
        )
        return sum(each, Audit())

    def _set_aside(self, batch: _Batch, broken: list[tuple[Rule, pl.Series]]) -> tuple[pl.DataFrame, Audit]:
        young, bad = batch.typed[IMMATURE], reduce(or_, (rows for _, rows in broken))
        mature = ((rule, rows & ~young) for rule, rows in broken)
        faults = {rule.key: batch.seen(rows, rule.column.stored) for rule, rows in mature if rows.any()}
        events = batch.typed[EVENT].filter(bad & ~young)
        counts = Counter(
            set_aside_rows=len(events),
            set_aside_events=int(events.sum()),
            set_aside_unlabelled=events.null_count(),
            immature_breaches=int((bad & young).sum()),
        )
        aside = (
            self._aliased(batch.typed.filter(bad & ~young)) if self.spec.max_bad_share and faults else None
        )
        return batch.typed.filter(~bad), Audit(counts=counts, faults=faults, aside=aside)

    def _last_mature_day(self) -> date | None:
        if not self.spec.maturity_days or not self._time:
            return None
        as_of, field = self.spec.as_of, self._layout.fields[self._time]
        if as_of is None:
            latest = chain.from_iterable(self.table.each_part(partial(_latest, self.table, field)))
            as_of = max((moment.date() for moment in latest if isinstance(moment, datetime)), default=None)
        return as_of and max(as_of, date(1000, 1, 1)) - timedelta(self.spec.maturity_days)

    def _unique(self) -> Iterator[tuple[Column, str, pl.Expr]]:
        """Yield each field that must not repeat, and the rows that this holds for."""
        for column in self._layout.columns:
            ids = [column.keys[alias] for alias, need in column.needs.items() if need.kind == "id"]
            if ids or column.rule.unique:
                key = ids[0] if ids else column.ruled
                yield column, key, pl.col(key).is_not_null() & (pl.lit(bool(ids)) | ~pl.col(IMMATURE))

    def _is_unique_per_period(self, column: Column) -> bool:
        return any(need.per_period for need in column.needs.values()) and not column.rule.unique

    def _identity(self, column: Column, key: str) -> pl.Expr:
        """Return what must not repeat: the value or, in a panel, the value with its period."""
        if self._time and self._is_unique_per_period(column):
            return pl.struct(key, period=pl.col(self._time).dt.truncate(PERIOD_LENGTHS[self.spec.period]))
        return pl.col(key)

    def _repeats(self, column: Column, key: str, among: pl.Expr, audit: Audit) -> Seen:
        """Find the rows that repeat an earlier value. Rows with equal hashes are read again to confirm it."""
        hashes = np.concatenate([np.empty(0, np.uint64), *(part for own, part in audit.hashes if own == key)])
        hashes.sort()
        suspects = pl.Series(hashes[1:][hashes[1:] == hashes[:-1]]).unique().implode()
        if not len(suspects[0]):
            return Seen()
        identity = self._identity(column, key)
        suspect = among & identity.hash().is_in(suspects)

        def suspected(part: Part) -> list[pl.DataFrame]:
            return [
                batch.typed.filter(suspect).select(PLACE, key, identity=identity)
                for batch in self._batches(part)
            ]

        rows = pl.concat(chain.from_iterable(self.table.each_part(suspected)))
        repeats = rows.filter(~pl.col("identity").is_first_distinct()).drop("identity")
        return Seen(repeats.height, tuple((at, str(value)) for at, value in repeats.head(FIRST_ROWS).rows()))

    def _problems(self, audit: Audit) -> Iterator[Problem]:
        table, layout = self.table, self._layout
        yield from layout.problems
        if not audit.rows:
            yield Problem("is empty: it has column names but no rows.", "Export it again.")
        elif audit.rows == audit.counts["immature_rows"] and not self.keep_immature:
            yield Problem(
                f"has no mature rows: all {audit.rows:,} are dated after {self.mature_until}.",
                f"Use older rows, or check {table.section}.maturity_days and {table.section}.as_of.",
            )
        yield from whole_table.row_problems(table, self.rules, audit, self.spec)
        if self._label:
            yield from whole_table.label_problems(
                table, layout.column_of(self._label), audit.labels, self.spec.positive
            )
        yield from whole_table.null_problems(table, layout, audit)
        yield from missing_words.problems(table, layout, audit.spellings)
        yield from missing_words.empty_text_problems(table, layout, audit.nulls)
        for column, key, among in self._unique():
            if self._is_unique_per_period(column) and not self._time:
                continue  # the times cannot be read, which is reported above
            if (repeats := self._repeats(column, key, among, audit)).rows:
                rule, remedy = (
                    "unique",
                    "Those rows repeat an earlier value: remove them, or give each row its own.",
                )
                if self._is_unique_per_period(column):
                    rule = f"unique in each {self.spec.period}"
                    remedy = "Give each obligor one row a period, or set holdout.period to a shorter one."
                yield whole_table.breach(table, column, rule, repeats, remedy, "id")


def _latest(table: Table, field: Field, part: Part) -> list[object]:
    """Return the latest time in each of a part's batches."""
    return [field.convert(raw.cells[field.column])[0].max() for raw in table.batches(part, [field.column])]


def _distinct(labels: pl.Series) -> pl.Series:
    if labels.dtype.is_integer() and labels.min() == 0 and labels.max() == 1:
        return pl.Series([0, 1], dtype=labels.dtype)
    # Most rows have one label, and comparing is quicker than hashing.
    labels = labels.drop_nulls()
    first = labels.head(1)
    return pl.concat([first, labels.filter(labels != first).unique()]) if len(first) else first

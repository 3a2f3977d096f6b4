"""Give each row of the holdout its label from a second table.

A hash deals both tables' ids into shares on disk, which are met one at a time. What remains in memory is
one byte for each row of the holdout, in the holdout's order.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from governance.errors import InputError, suggest
from governance.plan import HoldoutSpec
from governance.record.inputs import Joined
from governance.tables.cache import in_pairs
from governance.tables.disclosure import shape
from governance.tables.labels.ids import SPREADSHEET_DIGITS, LongIds, examples, kind_of, loose_form, read_ids
from governance.tables.labels.label_table import UNLABELLED, LabelTable, Vocabulary, first_ids
from governance.tables.labels.meeting import Meeting, in_shares
from governance.tables.labels.unmatched import Unmatched
from governance.tables.stores.scratch import Scratch
from governance.tables.table import Part, Raw, Table, numbered, quoted
from governance.tables.values.categories import event_labels, label_of
from governance.tables.views import TableView, with_starts
from governance.tables.where.filtering import FilteredTable
from governance.tables.workers import HeldTable

_UNLISTED = 255


class JoinedTable(TableView):
    def __init__(self, holdout: Table, labels: Table, spec: HoldoutSpec, scratch: Scratch) -> None:
        assert spec.label
        super().__init__(holdout)
        if holdout.workers:
            sent = labels if labels.workers else HeldTable(labels)
            (join,) = holdout.workers.map(partial(_join_on_worker, holdout, sent), [spec])
        else:
            join = _join(holdout, labels, spec, scratch)
        self._codes, self.joined, self._values = join.codes, join.facts, join.values
        self.label = holdout.find(spec.label) or spec.label
        self.schema[self.label] = self._values.dtype
        self.columns = tuple(self.schema)
        self.untyped = holdout.untyped - {self.label}
        self.rows = len(self._codes)
        self.label_table, self.listed_events = labels, join.listed_events
        """With labels.arrived: the `row` of each event in the table of labels, and its `place` there."""

    def __getstate__(self) -> dict[str, object]:
        """Leave out of a worker's copy what only dating the labels needs."""
        return {
            key: value for key, value in vars(self).items() if key not in ("label_table", "listed_events")
        }

    def batches(self, part: Part, columns: Sequence[str]) -> Iterator[Raw]:
        stored = [column for column in columns if column != self.label]
        for start, raw in with_starts(self.inner, part, stored or self.inner.columns[:1]):
            labels = self._values.gather(self._codes[start : start + raw.cells.height]).alias(self.label)
            cells = [labels if column == self.label else raw.cells[column] for column in columns]
            yield replace(raw, cells=pl.DataFrame(cells))


@dataclass(frozen=True)
class _Outcome:
    codes: NDArray[np.uint8]
    facts: Joined
    values: pl.Series
    """The label that each code stands for."""
    listed_events: pl.DataFrame


def _join(holdout: Table, labels: Table, spec: HoldoutSpec, scratch: Scratch) -> _Outcome:
    join = _Join(holdout, labels, spec)
    codes, facts = join.run(scratch)
    return _Outcome(codes, facts, join.vocabulary.values(), pl.concat(join.listed_events))


def _join_on_worker(holdout: Table, labels: Table, spec: HoldoutSpec) -> _Outcome:
    with closing(Scratch()) as scratch:
        return _join(holdout, labels, spec, scratch)


class _Join:
    def __init__(self, holdout: Table, labels: Table, spec: HoldoutSpec) -> None:
        assert spec.labels and spec.id and spec.label
        self.holdout, self.source = holdout, spec.labels
        own_id = holdout.find(spec.id)
        if own_id is None:
            raise InputError(
                f"{holdout.name}: column {quoted(spec.id)} is missing, and holdout.id needs it. "
                + suggest(spec.id, holdout.columns)
            )
        self.id, self.own_label = own_id, holdout.find(spec.label)
        self.labels = LabelTable(labels, spec.labels, spec, holdout.columns)
        self.vocabulary = Vocabulary(spec.positive)
        self.rows = 0
        self._long_ids = {"labels": LongIds(), "holdout": LongIds()}
        self.listed_events = [pl.DataFrame(schema={"row": pl.Int64, "place": pl.Int64})]
        self._unmatched_events: list[pl.DataFrame] = []
        kinds = kind_of(holdout, own_id), self.labels.kind
        if set(kinds) == {"text", "numbers"} and self.source.match is None:
            raise InputError(
                f"{labels.name}: its ids are of another type than the holdout's: {kinds[1]} here and "
                f"{kinds[0]} there. {self._both()} Export both with one type, or set "
                f"{labels.section}.match to loose."
            )

    def run(self, scratch: Scratch) -> tuple[NDArray[np.uint8], Joined]:
        table, absent = self.labels.table, self.source.absent
        counts, codes = Counter[str](), np.empty(0, np.uint8)
        with scratch.folder() as folder:
            rows = None if table.rows is None or self.holdout.rows is None else table.rows + self.holdout.rows
            meet = partial(Meeting.of, loosely=self.source.match == "loose")
            for meeting in in_pairs(meet, in_shares(self._all_ids(), rows, folder)):
                if len(codes) < self.rows:  # Every id has been read by now.
                    codes = np.full(self.rows, _UNLISTED, np.uint8)
                counts.update(self._join_share(meeting, codes))
        if not counts["labels"]:
            raise InputError(f"{table.name}: has no rows. Export it again, or remove {table.section}.")
        self._refuse_cut_ids(all_matched=not counts["unmatched_labels"])
        if self.rows and not counts["matched_rows"]:
            raise InputError(
                f"{table.name}: none of its {counts['labels']:,} ids is in {self.holdout.name}. "
                f"{self._both()} Check that both tables cover the same rows, and name the same id."
            )
        unlisted, code = codes == _UNLISTED, UNLABELLED
        if absent:
            code = self.vocabulary.code(label_of(absent, pl.String()), f"{table.section}.absent", table.name)
            if self.labels.label is None and code == 1:
                raise InputError(
                    f"{table.name}: lists only events, so {table.section}.absent, {quoted(absent)}, would "
                    "make every row an event. Give the label of a non-event."
                )
        codes[unlisted] = code
        unmatched = pl.concat(self._unmatched_events)
        whole = self.holdout.inner if isinstance(self.holdout, FilteredTable) else self.holdout
        causes = Unmatched(unmatched.clear() if self.source.match == "exact" else unmatched, whole, self.id)
        foreign, in_gaps = causes.in_another_form(), causes.in_gaps()
        suspects = pl.concat([foreign, in_gaps]).sort("place")
        return codes, Joined(
            rows=self.rows,
            matched_rows=counts["matched_rows"],
            labels=counts["labels"],
            unmatched_labels=counts["unmatched_labels"],
            events_only=self.labels.label is None,
            absent=absent,
            absent_rows=int(unlisted.sum()) if absent else 0,
            matched_events=counts["matched_events"],
            unmatched_events=unmatched.height,
            events_in_another_form=foreign.height,
            events_in_gaps=in_gaps.height,
            first_suspects=examples(table, suspects["id"], suspects["place"]) if suspects.height else None,
        )

    def _event_codes(self) -> list[int]:
        events = event_labels(self.vocabulary.positive)
        return [code for code, label in enumerate(self.vocabulary.labels, 1) if label in events]

    def _refuse_cut_ids(self, *, all_matched: bool) -> None:
        """Refuse ids that a spreadsheet has rounded. They would match no row, or the wrong one."""
        listed, own = self._long_ids["labels"], self._long_ids["holdout"]
        for table, ids, others in ((self.labels.table, listed, own), (self.holdout, own, listed)):
            if ids.were_cut(others, all_matched=all_matched):
                raise InputError(
                    f"{table.name}: its ids have lost their last digits. A spreadsheet keeps only "
                    f"{SPREADSHEET_DIGITS} digits of a number, and {ids.rounded:,} of the {ids.total:,} "
                    f"longer ids here are rounded so, against {others.rounded:,} of {others.total:,} in the "
                    "other table. Export them again from their source, as text."
                )

    def _all_ids(self) -> Iterator[pl.DataFrame]:
        """Yield the ids of the label table and then of the holdout. A label's `row` is 0."""
        for ids, codes, places in self.labels.batches(self.vocabulary):
            yield _frame(ids, codes, places, pl.zeros(len(ids), pl.Int64, eager=True))
        table, columns = self.holdout, list(dict.fromkeys(filter(None, [self.id, self.own_label])))
        for part in table.parts():
            for start, raw in with_starts(table, part, columns):
                assert raw.places is not None
                ids = read_ids(table, raw.cells[self.id], raw.places)
                codes = pl.zeros(len(ids), pl.UInt8, eager=True)
                if self.own_label:
                    codes = self.vocabulary.codes(table, raw.cells[self.own_label], raw.places)
                yield _frame(ids, codes, raw.places, numbered(start, len(ids)))
                self.rows += len(ids)

    def _join_share(self, meeting: Meeting, codes: NDArray[np.uint8]) -> dict[str, int]:
        """Join one share of the ids: set each row's label code, and count the matches."""
        both, is_listed, is_matched = meeting.both, meeting.is_listed, meeting.is_matched
        if meeting.has_conflict:
            self._refuse_conflicts(both)
        own, is_met = both["code"].to_numpy(), is_matched & ~is_listed
        known = np.flatnonzero(is_met | (~is_listed & (own != UNLABELLED)))
        codes[both["row"].to_numpy()[known] - 1] = np.maximum(meeting.given, own)[known]
        unmatched = both.filter(is_listed & ~is_matched)
        if self.source.match is None and unmatched.height:
            self._refuse_near_misses(unmatched, both.filter(~is_listed))
        elif self.source.match == "loose":
            self._refuse_twins(both.filter(is_met))
        is_long = (both["id"].str.len_bytes() > SPREADSHEET_DIGITS).fill_null(False).to_numpy()
        if is_long.any():
            self._long_ids["labels"].add(both["id"].filter(is_long & is_listed))
            self._long_ids["holdout"].add(both["id"].filter(is_long & ~is_listed))
        events = self._event_codes()
        of_events = is_met & np.isin(meeting.given, events)
        if self.source.arrived:
            listed_events = both.filter(is_listed & np.isin(own, events)).select("key", "place")
            pairs = listed_events.join(both.filter(of_events).select("key", "row"), on="key")
            self.listed_events.append(pairs.select(pl.col("row").cast(pl.Int64), "place"))
        lost = unmatched.filter(pl.col("code").is_in(events)).sort("place").unique("key", keep="first")
        self._unmatched_events.append(lost.select("id", "place"))
        return {
            "matched_events": int(np.count_nonzero(of_events)),
            "matched_rows": int(np.count_nonzero(is_met)),
            "labels": meeting.listed_keys,
            "unmatched_labels": meeting.unmatched_keys,
        }

    def _refuse_conflicts(self, both: pl.DataFrame) -> None:
        labelled = both.filter(pl.col("code") != UNLABELLED).sort("row", "place")
        first, second = (labelled.filter(code=code).unique("key", keep="first") for code in (1, 2))
        pairs = first.join(second, on="key").filter((pl.col("row") == 0) | (pl.col("row_right") == 0))
        if pairs.height:
            first_label, second_label = self.vocabulary.shown
            shown = "; ".join(
                f"{first_label} ({self._place(pair['row'], pair['place'])}) and {second_label} "
                f"({self._place(pair['row_right'], pair['place_right'])})"
                for pair in pairs.sort("place").head(3).iter_rows(named=True)
            )
            raise InputError(
                f"{self.labels.table.name}: an id has two different labels: {shown}. Keep the one that holds."
            )

    def _refuse_near_misses(self, unmatched: pl.DataFrame, rows: pl.DataFrame) -> None:
        """Refuse ids that almost match.

        An event whose id lost a zero would otherwise count as a non-event.
        """
        suspects = unmatched.join(rows, on="hash")
        pairs = suspects.filter(loose_form(suspects["id"]) == loose_form(suspects["id_right"]))
        if pairs.height:
            table = self.labels.table
            shown = "; ".join(
                f"{shape(pair['id'])} ({self._place(0, pair['place'])}) and {shape(pair['id_right'])} "
                f"({self._place(1, pair['place_right'])})"
                for pair in pairs.sort("place").head(3).iter_rows(named=True)
            )
            raise InputError(
                f"{table.name}: some ids differ from the holdout's only in case, spaces, leading zeros or "
                f"separators. Their shapes are {shown}. Set {table.section}.match to loose if they "
                "are the same, or to exact if they are not."
            )

    def _refuse_twins(self, rows: pl.DataFrame) -> None:
        twins = rows.filter(pl.col("id").n_unique().over("key") > 1).sort("key", "place").head(2)
        if twins.height:
            shown = self.holdout.locate(twins["place"].to_list())
            raise InputError(
                f"{self.labels.table.name}: one label would fit two ids of {self.holdout.name} ({shown}). "
                f"Spell the ids alike in both tables, and set {self.labels.table.section}.match to exact."
            )

    def _place(self, row: int, place: int) -> str:
        if row:
            return f"{self.holdout.name}, {self.holdout.locate([place])}"
        return self.labels.table.locate([place])

    def _both(self) -> str:
        return (
            f"It has {first_ids(self.labels.table, self.labels.id)}; "
            f"the holdout has {first_ids(self.holdout, self.id)}."
        )


def _frame(ids: pl.Series, codes: pl.Series, places: pl.Series, rows: pl.Series) -> pl.DataFrame:
    return pl.DataFrame({"id": ids, "code": codes, "place": places.cast(pl.Int64), "row": rows})

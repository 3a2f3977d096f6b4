"""Where the model does much worse: conditions on one or two columns, and what is at stake there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.weak_segments.columns import Searchable
from governance.analyses.weak_segments.confirming import Weakness, can_search, halves, weaknesses
from governance.analyses.weak_segments.matched_sample import STANDS_FOR, MatchedSample, Strata
from governance.analyses.weak_segments.residuals import Cases
from governance.analyses.weak_segments.search import rows_in
from governance.columns import Need
from governance.engine.aliases import AMOUNT, CLUSTER, LABEL, WEIGHT, floats, with_outcome_weights
from governance.engine.collector import MODEL, Checked
from governance.engine.scorer import Scorer
from governance.errors import InputError
from governance.metrics.ranking import roc_auc
from governance.metrics.subject import Subject
from governance.record.weak_segments import Diagnosis, WeakSegment
from governance.stats.resampling import cluster_numbers
from governance.stats.rows import Rows
from governance.stats.sums import Flags, Floats
from governance.stats.tally import Tally
from governance.tables import ROW, Table

MOST_COLUMNS = 1_000


@dataclass(frozen=True)
class WeakSegmentsAnalysis(Analysis):
    name = "weak_segments"
    scorer: Scorer
    searched: Mapping[str, Need]
    seed: int
    sample: MatchedSample | None = None

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        return cls(run.scorer, _searched(run), run.plan.seed) if run.plan.diagnose else None

    def columns(self) -> dict[str, Need]:
        return dict(self.searched)

    def ready(self, checked: Checked, inspected: None) -> Self:
        if not len(events := checked.events[MODEL]):
            return self
        rows, columns = checked.facts.rows_used, len(self.searched) + 5
        return replace(
            self, sample=MatchedSample.of(self.scorer.risk, events.scores, rows, columns, self.seed)
        )

    def collect(self, rows: pl.DataFrame) -> Strata | None:
        rows = with_outcome_weights(rows)
        kept_columns = (
            ROW,
            LABEL,
            self.scorer.risk,
            self.scorer.alert(),
            WEIGHT,
            AMOUNT,
            CLUSTER,
            *self.searched,
        )
        return (
            self.sample.take(rows.select(name for name in kept_columns if name in rows))
            if self.sample
            else None
        )

    merge = staticmethod(MatchedSample.merge)

    def finish(self, collected: Strata | None, observed: Observed) -> Result:
        names = [need.column for need in self.searched.values()]
        if not collected:
            return _not_searched(names, "the holdout has no labelled event")
        observed.run.progress("Looking for weak segments", 0, None)
        rows = MatchedSample.drawn(collected)
        collected.clear()
        labels, factors, weights = rows[LABEL].to_numpy(), rows[STANDS_FOR].to_numpy(), floats(rows, WEIGHT)
        cases = Cases(
            labels,
            rows[self.scorer.risk].to_numpy(),
            factors if weights is None else factors * weights,
            cluster_numbers(rows[CLUSTER].to_numpy()) if CLUSTER in rows else np.arange(rows.height),
        )
        if not can_search(cases, first := halves(cases, self.seed)):
            unit = "clusters with events, or with non-events," if CLUSTER in rows else "events or non-events"
            return _not_searched(names, f"the holdout has too few {unit} to split in two")
        clusters = rows.get_column(CLUSTER, default=None)
        chosen = bool(observed.run.plan.diagnose and observed.run.plan.diagnose.columns)
        columns = [
            Searchable.of(need.column, rows[alias], clusters, chosen=chosen)
            for alias, need in self.searched.items()
            if not rows[alias].dtype.is_temporal() and not _is_loss(need, rows, observed.run)
        ]
        if not columns:
            return _not_searched(names, "no column holds numbers or categories that are known beforehand")
        confirmed = weaknesses(cases, [column.values for column in columns], first, self.seed)
        segments = [self._described(weakness, columns, cases, rows) for weakness in confirmed]
        facts = Diagnosis(
            columns=[column.name for column in columns],
            rows=rows.height,
            events=int(labels.sum()),
            sampled_events=bool((factors[labels] > 1).any()),
            sampled_non_events=bool((factors[~labels] > 1).any()),
            by_cluster=CLUSTER in rows,
        )
        return Result(segments, fields={"diagnosis": facts})

    def _described(
        self, weakness: Weakness, columns: Sequence[Searchable], cases: Cases, rows: pl.DataFrame
    ) -> WeakSegment:
        stated = (columns[part.column].stated(part, rows[ROW].to_numpy()) for part in weakness.place)
        conditions, words = zip(*stated, strict=True)
        inside = rows_in(weakness.place, [column.values for column in columns])
        segment_cases, amounts = cases[inside], floats(rows, AMOUNT)
        alerts = rows[self.scorer.alert()].to_numpy() if self.scorer.alert() in rows else None

        def count(among: Flags) -> int:
            return round(float(cases.weights[inside & among].sum()))

        def money(among: Flags) -> float | None:
            return None if amounts is None else float((amounts * cases.weights)[inside & among].sum())

        return WeakSegment(
            where=" and ".join(words),
            conditions=list(conditions),
            kind=weakness.kind,
            p_value=weakness.p_value,
            rows=count(inside),
            events=count(cases.labels),
            expected_events=float(
                (segment_cases.weights * cases[~inside].rates_at(segment_cases.scores)).sum()
            ),
            roc_auc=_roc_auc(segment_cases.labels, segment_cases.scores, segment_cases.weights),
            missed_events=None if alerts is None else count(cases.labels & ~alerts),
            false_alerts=None if alerts is None else count(~cases.labels & alerts),
            amount=money(cases.labels),
            missed_amount=None if alerts is None else money(cases.labels & ~alerts),
        )


def _roc_auc(labels: Flags, scores: Floats, weights: Floats) -> float | None:
    tally = Tally.of(labels, Rows(scores, {}, weights, probability=False))
    return roc_auc.measure(Subject.of(tally))[0].value


def _is_loss(need: Need, rows: pl.DataFrame, run: Run) -> bool:
    """Whether the column is the amount and only events have one, in which case it leaks the outcome."""
    amount = run.plan.holdout.amount
    if amount is None or run.table.find(need.column) != run.table.find(amount):
        return False
    return not (rows[AMOUNT].filter(~rows[LABEL]) > 0).any()


def _not_searched(columns: list[str], why: str) -> Result:
    text = f"There was no search for weak segments, because {why}."
    facts = Diagnosis(columns=columns, reason=text)
    return Result(fields={"diagnosis": facts})


def column_need(name: str, table: Table, scorer: Scorer, asked_by: str) -> tuple[str, Need]:
    """Return how to read a column, and its alias. The model's features are not read a second time."""
    if scorer.model and (need := scorer.needs.get(scorer.alias(name))):
        return scorer.alias(name), need
    stored = table.find(name) or name
    return f"diagnose:{stored}", Need(stored, "any", asked_by=asked_by, any_units=True)


def _searched(run: Run) -> dict[str, Need]:
    """Return the columns to search, by alias."""
    table, spec = run.table, run.plan.holdout
    named = run.plan.diagnose and run.plan.diagnose.columns
    features = run.scorer.needs if run.scorer.model else {}
    names = named or [need.column for need in features.values()] or run.plan.model.features or _roleless(run)
    searched = {}
    for name in names:
        stored = table.find(name)
        if stored and spec.label and stored == table.find(spec.label):
            raise _refusal(run, f"'{name}' is the label.", "Leave it out of diagnose.columns.")
        timed = stored and spec.time and stored == table.find(spec.time)
        if stored and (timed or not _is_plain(table.schema[stored])):
            if named:
                remedy = "Leave it out of diagnose.columns. For results by period, set holdout.time."
                raise _refusal(run, f"'{name}' holds neither numbers nor categories.", remedy)
        else:
            alias, searched[alias] = column_need(name, table, run.scorer, "diagnose.columns")
    if not searched:
        remedy = "Add the model's features or other columns to the holdout, or remove 'diagnose'."
        raise _refusal(run, "has no column to search for weak segments.", remedy)
    if len(searched) > MOST_COLUMNS:
        text = (
            f"has {len(searched):,} columns to search for weak segments, over the limit of {MOST_COLUMNS:,}."
        )
        raise _refusal(run, text, "List fewer under diagnose.columns.")
    return searched


def _roleless(run: Run) -> list[str]:
    """Return the columns that have no role.

    The amount and the exposure are kept, as they describe a row like a feature.
    """
    table, spec = run.table, run.plan.holdout
    scores = (
        need.column
        for scorer in (run.scorer, run.rival)
        if scorer
        for need in scorer.needs.values()
        if not scorer.model
    )
    roles = (spec.label, spec.weight, spec.time, spec.id, spec.cluster, run.plan.model.grade, *scores)
    taken = {*(table.find(name) for name in roles if name), *table.index_columns, *table.unreadable}
    return [name for name in table.columns if name not in taken]


def _is_plain(stored: pl.DataType) -> bool:
    return not (stored.is_temporal() or stored.is_nested() or stored in (pl.Binary, pl.Object))


def _refusal(run: Run, text: str, remedy: str) -> InputError:
    return InputError(text, remedy, place=run.table.name, key="diagnose.columns")

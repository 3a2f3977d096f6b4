"""What each band between a model's thresholds holds, and whether every listed threshold is in use."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Self

import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.engine.collector import Slice
from governance.engine.scorer import Scorer
from governance.errors import InputError, suggest
from governance.record.exhibits import ScoreBand
from governance.record.scoring import ThresholdBy
from governance.stats.rows import Rows
from governance.tables.table import folded

Used = set[tuple[str, str]]


@dataclass(frozen=True)
class ThresholdKeys:
    """How the values that have their own threshold matched the rows."""

    column: str
    listed: list[str]
    unused: list[str]
    look_alikes: dict[str, str]
    """The rows' values that differ from a listed one only in case or spaces, each with that one."""
    has_default: bool


@dataclass(frozen=True)
class BandsAnalysis(Analysis):
    name = "bands"
    scorer: Scorer

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        model = run.plan.model
        if run.plan.costs and run.plan.costs.bands:
            _check_priced_bands(run, run.plan.costs.bands)
        return cls(run.scorer) if model.thresholds or isinstance(model.threshold, ThresholdBy) else None

    @property
    def _tables(self) -> dict[str, ThresholdBy]:
        cuts = self.scorer.thresholds.items()
        return {self.scorer.by(name): cut for name, cut in cuts if isinstance(cut, ThresholdBy)}

    def slices(self, scored: pl.DataFrame) -> Iterator[tuple[Slice, Rows]]:
        names, tallied = list(self.scorer.thresholds), scored.select(self.scorer.tallied_columns(scored))
        for flags, rows in tallied.partition_by([*map(self.scorer.alert, names)], as_dict=True).items():
            passed = (name for name, flag in zip(names, flags, strict=True) if flag)
            yield (self.name, *passed), self.scorer.rows(rows)

    def collect(self, rows: pl.DataFrame) -> Used:
        """Return the values that have a threshold of their own, however they are spelled."""
        used: Used = set()
        for alias, cut in self._tables.items():
            listed = set(map(folded, cut.values))
            used |= {
                (cut.by, value) for value in rows[alias].unique().drop_nulls() if folded(value) in listed
            }
        return used

    @staticmethod
    def merge(total: Used, more: Used) -> Used:
        return total | more

    def finish(self, collected: Used, observed: Observed) -> Result:
        whole, bands = observed.subject(), []
        keys = (key for key in observed.holdout.tallies if key[0] == self.name)
        for key in sorted(keys, key=lambda key: (len(key), str(key))):
            subject = observed.subject(key)
            band_events, all_events = (
                float(subject.tally.event_weights.sum()),
                float(whole.tally.event_weights.sum()),
            )
            amounts = subject.tally.events.amounts
            band = ScoreBand(
                alert_at=list(key[1:]),
                rows=int(subject.distribution.rows),
                share=subject.distribution.weight / whole.distribution.weight,
                share_of_events=band_events / all_events if all_events else None,
                event_amount=None
                if amounts is None
                else float((amounts * subject.tally.event_weights).sum()),
                events=subject.tally.event_rows,
                event_rate=band_events / subject.tally.weight if subject.tally.rows else None,
            )
            bands.append(band)
        met = (_keys(cut, collected) for cut in self._tables.values())
        return Result(bands, inputs={"threshold_keys": list({repr(own): own for own in met}.values())})


def _keys(cut: ThresholdBy, used: Used) -> ThresholdKeys:
    by_folded = {folded(value): value for value in cut.values}
    seen = {value for column, value in used if column == cut.by}
    return ThresholdKeys(
        cut.by,
        list(cut.values),
        [value for value in cut.values if value not in seen],
        {
            value: by_folded[folded(value)]
            for value in sorted(seen - set(cut.values))
            if folded(value) in by_folded
        },
        cut.default is not None,
    )


def _check_priced_bands(run: Run, priced: Iterable[str]) -> None:
    """A band's costs need its threshold, and thresholds that lie in the same order for every row."""
    named = run.plan.model.thresholds
    for name in priced:
        if name not in named:
            raise InputError(
                f"costs.bands: '{name}' is not a name in model.thresholds. {suggest(name, named)}".strip(),
                "Add a threshold of that name. The main threshold's band has the general costs.",
            )
    for scorer in filter(None, (run.scorer, run.rival)):
        for lower, upper in pairwise(scorer.band_order):
            cuts = _side_by_side(scorer.thresholds[lower], scorer.thresholds[upper])
            if any(strict > loose if scorer.scale.safer else strict < loose for loose, strict in cuts):
                first, second = (f"'{name}'" if name else "the main one" for name in (lower, upper))
                raise InputError(
                    f"costs.bands: the {scorer.role}'s thresholds cross, so its bands have no order: {first} "
                    f"is stricter than {second} for some rows, and looser for others.",
                    "Keep them in the same order for every row.",
                )


def _side_by_side(first: float | ThresholdBy, second: float | ThresholdBy) -> list[tuple[float, float]]:
    """Return each pair of values that two thresholds could have for one row."""
    if isinstance(first, ThresholdBy) and isinstance(second, ThresholdBy) and first.by == second.by:
        values = first.values | second.values
        pairs = [
            (first.values.get(value, first.default), second.values.get(value, second.default))
            for value in values
        ]
        pairs.append((first.default, second.default))
        return [(ours, theirs) for ours, theirs in pairs if ours is not None and theirs is not None]
    ours, theirs = (cut.cuts if isinstance(cut, ThresholdBy) else [cut] for cut in (first, second))
    return list(product(ours, theirs))

"""Find a label table's outcomes under a name that the plan does not give.

A table with no label column lists only events. If it also lists cases that were cleared, they must not
count as events, whatever their column is called.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import polars as pl

from governance.columns import as_text
from governance.tables.table import Table, folded
from governance.tables.values.categories import MISSING, PAIRS, cleaned, label_text

FEW_VALUES = 12

_OUTCOME_NAMES = {"label", "class", "target", "y", "outcome", "event", "fraud", "fraudulent", "chargeback"}
_OUTCOME_NAMES |= {"default", "defaulted", "bad", "good", "truth", "actual", "flag", "confirmed"}
_VERDICT_NAMES = {"status", "result", "verdict", "decision", "disposition", "resolution", "finding"}
_DESCRIPTION_NAMES = {"reason", "type", "kind", "category", "code", "channel", "currency", "ccy", "scheme"}
_DESCRIPTION_NAMES |= {"network", "brand", "country", "region", "market", "product", "source", "segment"}
_DESCRIPTION_NAMES |= {"amount", "amt", "fee", "loss", "date", "day", "month", "year", "at", "by", "id"}
_NON_EVENT = re.compile(
    r"genuine|legit(imate)?|good|clean|clear(ed)?|valid|ok|normal|benign|negative|performing|current|cured"
    r"|(fully |re)?paid( off| in full)?|false (positive|alarm|alert)|dismissed|unfounded"
    r"|(no|non|not) ?(a )?(fraud(ulent)?|default(ed)?|chargeback|event|bad|confirmed)"
)


@dataclass
class _Values:
    """A column's values, as labels are spelled. Collecting stops once there are more than a few."""

    distinct: set[str] = field(default_factory=set)
    rows: int = 0
    gaps: int = 0

    def add(self, stored: pl.Series) -> None:
        text = as_text(stored.rename("value")) if len(self.distinct) <= FEW_VALUES else None
        self.rows += len(stored)
        self.gaps += stored.null_count() if text is None else cleaned(text, MISSING).null_count()
        if text is not None:
            values = cleaned(text.unique(), MISSING).drop_nulls()
            self.distinct.update(label_text(values.head(10 * FEW_VALUES)))


def outcome_columns(
    table: Table, id_column: str, label: str, absent: str | None, holdout_columns: Collection[str]
) -> Iterator[str]:
    """Yield the columns that may tell events from non-events."""
    columns = {
        name: _Values()
        for name, dtype in table.schema.items()
        if name != id_column and not dtype.is_nested() and dtype not in (pl.Binary, pl.Object, pl.Duration)
    }
    for part in table.parts() if columns else ():
        for raw in table.batches(part, list(columns)):
            for name, values in columns.items():
                values.add(raw.cells[name])
    features = set(map(folded, holdout_columns))
    for name, values in columns.items():
        if _may_be_outcome(name, values, label, absent, is_feature=folded(name) in features):
            yield name


def _may_be_outcome(name: str, values: _Values, label: str, absent: str | None, *, is_feature: bool) -> bool:
    words, distinct = _words(name), values.distinct
    named = bool(words & (_OUTCOME_NAMES | _words(label))) or bool(
        re.search("fraud|default|chargeback|label", folded(name))
    )
    if named and distinct and 5 * values.gaps >= values.rows:
        return True  # Such as a date of default, which only the defaults have.
    if len(distinct) > FEW_VALUES or (is_feature and not named and not words & _VERDICT_NAMES):
        return False
    spaced = {re.sub("[-_]", " ", value) for value in distinct}
    if any(map(_NON_EVENT.fullmatch, spaced)):
        return True
    describes = bool(words & _DESCRIPTION_NAMES)
    non_events = distinct & {*PAIRS.values(), absent}
    if non_events and (named or words & _VERDICT_NAMES) and not words & {"amount", "amt", "fee", "loss"}:
        return True
    if non_events and distinct <= {*PAIRS, *PAIRS.values(), absent} and len(distinct) > 1:
        return True
    if describes or any(re.match(r"\d{4}|\d+[-/.,]\d", value) for value in distinct):
        return False
    states = len(distinct) + bool(values.gaps)
    if named or words & _VERDICT_NAMES:
        return states > 1
    repeats = values.rows >= 3 * states
    return repeats and (
        len(distinct) == 2 or (states == 2 and distinct <= {*PAIRS, "x"}) or distinct == {"-1", "0", "1"}
    )


def _words(name: str) -> set[str]:
    """Split isFraud, is_fraud and 'Is fraud' alike."""
    return set(re.findall(r"[^\W\d_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))) - {"is", "has"}

"""Guess from names and values which columns play which role. Each function returns the likeliest columns.

One column is a guess; several are a choice that only the user can make.
"""

import re
from collections.abc import Sequence

from governance.tables.summary import FEW_VALUES, Summary
from governance.tables.values.categories import PAIRS

RARE = 0.4

_LABEL = {"label", "class", "target", "y", "outcome", "fraud", "fraudulent", "default", "defaulted", "bad"}
_LABEL |= {"event", "actual", "truth", "chargeback"}
_SCORE = {"score", "probability", "prob", "proba", "pd", "p", "prediction", "pred", "predicted", "yhat"}
_NOT_OUTCOME = _SCORE | {"alert", "flagged", "prior", "previous", "prev", "past"}
_AMOUNT = {"amount", "amt", "exposure", "ead"}
_ROW_ID = {"row", "record", "transaction", "txn", "tx", "payment", "application", "loan"}


def labels(columns: Sequence[Summary]) -> list[Summary]:
    outcomes = [column for column in columns if not _NOT_OUTCOME & _words(column)]
    two = [column for column in outcomes if len(column.values) == 2]
    few = [column for column in outcomes if 0 < len(column.values) <= 3]
    flags = [column for column in two if _is_flag(column)]
    verdicts = [column for column in two if _LABEL & set(column.values)]
    exact = [column for column in few if _words(column) <= _LABEL | {"is", "true", "flag"} and _words(column)]
    return exact or [column for column in two if _LABEL & _words(column)] or flags or verdicts


def event(label: Summary) -> str | None:
    """Return the label that is clearly the rarer of two, unless the pair shows the event by itself."""
    if len(label.values) != 2 or _is_flag(label):
        return None
    rarer, rows = label.values.most_common()[1]
    return rarer if rows <= RARE * label.values.total() else None


def scores(columns: Sequence[Summary]) -> list[Summary]:
    shares = [c for c in columns if c.numeric and c.low >= 0 and c.high <= 1 and set(c.values) - {"0", "1"}]
    exact = [column for column in shares if column.name.lower() in ("score", "probability")]
    named = [column for column in shares if _SCORE & _words(column)]
    return exact or named or [c for c in columns if c.name.lower() in ("score", "probability")] or shares


def amounts(columns: Sequence[Summary]) -> list[Summary]:
    named = [column for column in columns if column.numeric and _AMOUNT & _words(column)]
    return [column for column in named if _words(column) <= _AMOUNT] or named


def weights(columns: Sequence[Summary]) -> list[Summary]:
    return [c for c in columns if c.numeric and c.low > 0 and {"weight", "w", "wt"} & _words(c)]


def dates(columns: Sequence[Summary]) -> list[Summary]:
    return [c for c in columns if c.type == "datetime" and not {"birth", "dob", "born"} & _words(c)]


def ids(columns: Sequence[Summary]) -> list[Summary]:
    """A customer's id is left out: it may not repeat in this file, but could in the next."""
    return [c for c in columns if "id" in _words(c) and _words(c) <= {"id"} | _ROW_ID and not c.nulls]


def segments(columns: Sequence[Summary]) -> list[Summary]:
    return [column for column in columns if column.type == "text" and 1 < len(column.values) <= FEW_VALUES]


def _is_flag(column: Summary) -> bool:
    return any(set(column.values) == set(pair) for pair in PAIRS.items())


def _words(column: Summary) -> set[str]:
    """Split isFraud, is_fraud and 'Is fraud' alike."""
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name).lower()))

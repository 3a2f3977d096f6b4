"""Guess from names and values which columns play which role. Each function returns the likeliest columns.

One column is a guess; several are a choice that only the user can make.
"""

import re
from collections.abc import Sequence
from typing import Literal

from governance.tables.summary import FEW_VALUES, Summary
from governance.tables.values.categories import PAIRS

RARE = 0.4

_LABEL = {"label", "class", "target", "y", "outcome", "fraud", "fraudulent", "default", "defaulted", "bad"}
_LABEL |= {"event", "actual", "truth", "chargeback"}
_SCORE = {"score", "probability", "prob", "proba", "pd", "p", "prediction", "pred", "predicted", "yhat"}
_NOT_OUTCOME = _SCORE | {"alert", "flagged", "prior", "previous", "prev", "past"}
_AMOUNT = {"amount", "amt", "exposure", "ead"}
_ROW_ID = {"row", "record", "transaction", "txn", "tx", "payment", "application", "loan"}
_FRAUD = {"fraud", "fraudulent", "chargeback"}
_POINTS = {"score", "points", "scorecard"}
_OWN_POINTS = _POINTS | {"model", "total", "final", "fraud", "risk"}
_GRADE = {"grade", "rating", "risk", "class", "internal", "obligor", "final", "current"}
_OWNERS = (
    {"customer", "cust", "client", "user", "borrower", "obligor", "member", "cardholder"},
    {"account", "acct"},
    {"card", "pan", "cc"},
)
_KEY = {"id", "no", "nr", "num", "number", "key", "hash", "token", "ref", "uuid"}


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


def probabilities(columns: Sequence[Summary]) -> list[Summary]:
    named = [column for column in _shares(columns) if _SCORE & _words(column)]
    return [column for column in named if column.name.lower() in ("score", "probability")] or named


def points(columns: Sequence[Summary]) -> list[Summary]:
    """Scores that are not probabilities: a scorecard's points, or a rank such as 0 to 999."""
    named = [c for c in columns if c.numeric and _POINTS & _words(c) and (c.low < 0 or c.high > 1)]
    return [column for column in named if column.name.lower() in ("score", "points")] or named


def scores(columns: Sequence[Summary]) -> list[Summary]:
    """A score such as a bureau's may be only a feature, so an unnamed probability competes with it."""
    ranks, unread = points(columns), [c for c in columns if c.name.lower() in ("score", "probability")]
    own = [column for column in ranks if _words(column) <= _OWN_POINTS]
    return probabilities(columns) or own or unread or ranks + _shares(columns)


def higher_is_safer(score: Summary, labels: Sequence[Summary]) -> bool:
    """By the score's name, then the label's, and then its range: points seldom start near 0."""
    if _words(score) & (_FRAUD | {"risk", "anomaly"}):
        return False
    field = "credit" if _words(score) & {"points", "scorecard", "credit", "fico"} else field_of(labels)
    return field == "credit" if field else score.low >= 200


def field_of(labels: Sequence[Summary]) -> Literal["fraud", "credit"] | None:
    words = {word for label in labels for word in (*_words(label), *label.values)}
    return "fraud" if words & _FRAUD else "credit" if words & {"default", "defaulted", "bad"} else None


def grades(columns: Sequence[Summary]) -> list[Summary]:
    named = [c for c in columns if {"grade", "rating"} & _words(c) and _words(c) <= _GRADE]
    return [c for c in named if c.type in ("text", "integer", "float") and 2 < len(c.values) <= FEW_VALUES]


def clusters(columns: Sequence[Summary]) -> list[Summary]:
    """Who or what the rows belong to, the widest first: a customer's cards share their luck."""
    return [
        column
        for names in _OWNERS
        for column in columns
        if _words(column) & names
        and _words(column) <= names | _KEY
        and (len(column.values) > FEW_VALUES or "id" in _words(column))
    ]


def exposures(columns: Sequence[Summary]) -> list[Summary]:
    return [column for column in amounts(columns) if {"exposure", "ead"} & _words(column)]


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


def protected(columns: Sequence[Summary]) -> list[Summary]:
    return [c for c in columns if _words(c) and _words(c) <= {"sex", "gender", "age", "race", "ethnicity"}]


def segments(columns: Sequence[Summary]) -> list[Summary]:
    return [column for column in columns if column.type == "text" and 1 < len(column.values) <= FEW_VALUES]


def _shares(columns: Sequence[Summary]) -> list[Summary]:
    return [c for c in columns if c.numeric and c.low >= 0 and c.high <= 1 and set(c.values) - {"0", "1"}]


def _is_flag(column: Summary) -> bool:
    return any(set(column.values) == set(pair) for pair in PAIRS.items())


def _words(column: Summary) -> set[str]:
    """Split isFraud, is_fraud and 'Is fraud' alike."""
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name).lower()))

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
_LABEL |= {"chargeoff", "writeoff", "delinquent", "delinquency", "churn", "churned", "defaulter"}
_LABEL_QUALIFIERS = {
    "is",
    "true",
    "flag",
    "ind",
    "indicator",
    "status",
    "confirmed",
    "final",
    "observed",
    "loan",
}
_HORIZON = {
    "within",
    "in",
    "next",
    "ever",
    "payment",
    "dpd",
    "d",
    "days",
    "m",
    "month",
    "months",
    "yr",
    "year",
}
_BAD_OUTCOMES = {
    "bad",
    "fraud",
    "fraudulent",
    "default",
    "defaulted",
    "chargeback",
    "charged off",
    "delinquent",
}
_WEIGHT = {"weight", "weights", "w", "wt", "wgt", "wght"}
_OF_A_SAMPLE = {"sample", "sampling", "samp", "case", "row", "record", "obs", "instance", "survey", "design"}
_OF_A_SAMPLE |= {"freq", "frequency", "pop", "population", "inverse", "ipw", "downsampling", "final"}
_SCORE = {"score", "probability", "prob", "proba", "pd", "p", "prediction", "pred", "predicted", "yhat"}
_NOT_OUTCOME = _SCORE | {"alert", "flagged", "prior", "previous", "prev", "past"}
_ARRIVAL = {"arrived", "arrival", "reported", "disputed", "dispute", "confirmed", "labelled", "labeled"}
_AMOUNT = {"amount", "amt", "exposure", "ead"}
_ROW_ID = {"row", "record", "transaction", "txn", "tx", "payment", "application", "loan"}
_FRAUD = {"fraud", "fraudulent", "chargeback"}
_POINTS = {"score", "points", "scorecard"}
_OWN_POINTS = _POINTS | {"model", "total", "final", "fraud", "risk"}
_GRADE = {"grade", "rating", "risk", "class", "internal", "obligor", "final", "current"}
_BEFORE = {"model", "scorecard", "system", "calculated", "proposed", "before", "pre"}
_YEAR = {"year", "yr", "fy", "cohort", "period"}
_OF_A_RATING = {
    "rating",
    "rated",
    "reporting",
    "observation",
    "obs",
    "snapshot",
    "fiscal",
    "calendar",
    "as",
    "of",
}
_FIRM = {"company", "firm", "issuer", "counterparty", "entity"}
_OWNERS = (
    {"customer", "cust", "client", "user", "borrower", "obligor", "member", "cardholder", "applicant"},
    {"account", "acct"},
    {"card", "pan", "cc"},
    {"loan", "facility", "contract", "mortgage", "agreement"},
)
_SHARED_BY_STRANGERS = {
    "merchant",
    "mcc",
    "shop",
    "store",
    "branch",
    "terminal",
    "product",
    "category",
    "type",
}
_SHARED_BY_STRANGERS |= {"region", "country", "state", "city", "zip", "market", "segment", "channel", "bank"}
_SHARED_BY_STRANGERS |= {"model", "batch", "run", "campaign", "dealer", "agent", "sector", "industry", "date"}
_KEY = {"id", "no", "nr", "num", "number", "key", "hash", "token", "ref", "uuid"}
_RUN_TOGETHER = {
    first + second: (first, second)
    for firsts, seconds in ((["is"], _LABEL), (_ROW_ID.union(*_OWNERS), ["id"]), (_OF_A_SAMPLE, _WEIGHT))
    for first in firsts
    for second in seconds
}


def labels(columns: Sequence[Summary]) -> list[Summary]:
    """Return the columns whose name or values suggest an outcome. Being a flag is not enough."""
    possible = possible_labels(columns)
    named = [c for c in possible if _LABEL & _words(c) and _words(c) <= _LABEL | _LABEL_QUALIFIERS | _HORIZON]
    verdicts = [column for column in possible if _BAD_OUTCOMES & set(column.values) and column not in named]
    if named:
        return named + verdicts
    # An attribute, such as a credit history, can be good or bad too. An outcome usually comes last.
    return verdicts if verdicts == possible[-1:] else []


def possible_labels(columns: Sequence[Summary]) -> list[Summary]:
    """Return the columns with two values, and those named as outcomes that have one or three."""
    outcomes = [column for column in columns if not _NOT_OUTCOME & _words(column)]
    two = [column for column in outcomes if len(column.values) == 2]
    named = [
        column
        for column in outcomes
        if len(column.values) in (1, 3)
        and _LABEL & _words(column)
        and _words(column) <= _LABEL | _LABEL_QUALIFIERS
        if not (two and _words(column) & {"class", "event", "target"} and not _is_flag_with_gaps(column))
    ]
    return named + two


def event(label: Summary) -> str | None:
    """Return the label of two that names a bad outcome, or is clearly the rarer. A flag needs none."""
    if len(label.values) != 2 or _is_flag(label):
        return None
    if len(named := _BAD_OUTCOMES & set(label.values)) == 1:
        return named.pop()
    rarer, rows = label.values.most_common()[1]
    return rarer if rows <= RARE * label.values.total() else None


def majority_event(label: Summary) -> str | None:
    """Return a flag's 1, true or yes, if most rows have it. It may then mark the non-events."""
    if not _is_flag(label):
        return None
    return next(
        (
            value
            for value in label.values
            if value in PAIRS and 2 * label.values[value] > label.values.total()
        ),
        None,
    )


def probabilities(columns: Sequence[Summary]) -> list[Summary]:
    named = [column for column in _shares(columns) if _SCORE & _words(column)]
    return [column for column in named if column.name.lower() in ("score", "probability")] or named


def points(columns: Sequence[Summary]) -> list[Summary]:
    """Return the scores that are not probabilities: a scorecard's points, or a rank such as 0 to 999."""
    named = [c for c in columns if c.numeric and _POINTS & _words(c) and (c.low < 0 or c.high > 1)]
    return [column for column in named if column.name.lower() in ("score", "points")] or named


def scores(columns: Sequence[Summary]) -> list[Summary]:
    """Return the columns that may hold the model's score.

    Probabilities come first, because a score such as a bureau's may be only a feature.
    """
    ranks, unread = points(columns), [c for c in columns if c.name.lower() in ("score", "probability")]
    own = [column for column in ranks if _words(column) <= _OWN_POINTS]
    return probabilities(columns) or own or unread or ranks + _shares(columns)


def higher_is_safer(score: Summary, labels: Sequence[Summary]) -> bool:
    """Guess whether a higher score is safer, from its name, then the label's name, then its range."""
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
    """Return the columns, such as a customer or a card, that group correlated rows. The widest is first."""
    return [
        column
        for names in _OWNERS
        for column in columns
        if _words(column) & names
        and _words(column) <= names | _KEY
        and (len(column.values) > FEW_VALUES or "id" in _words(column))
    ]


def other_ids(columns: Sequence[Summary]) -> list[Summary]:
    """Return the other id columns with many values, except those of a place or a product."""
    named = [c for c in columns if {"id", "uuid", "key", "ref"} & _words(c) and len(c.values) > FEW_VALUES]
    return [column for column in named if not _SHARED_BY_STRANGERS & _words(column)]


def exposures(columns: Sequence[Summary]) -> list[Summary]:
    return [column for column in amounts(columns) if {"exposure", "ead"} & _words(column)]


def amounts(columns: Sequence[Summary]) -> list[Summary]:
    named = [column for column in columns if column.numeric and _AMOUNT & _words(column)]
    return [column for column in named if _words(column) <= _AMOUNT] or named


def weights(columns: Sequence[Summary]) -> list[Summary]:
    return [c for c in columns if c.numeric and c.low >= 0 and _WEIGHT & _words(c)]


def sampling_weights(columns: Sequence[Summary]) -> list[Summary]:
    """Return the columns named as sampling weights, and not as a risk weight or a parcel's weight is."""
    return [column for column in weights(columns) if _words(column) <= _WEIGHT | _OF_A_SAMPLE]


def dates(columns: Sequence[Summary]) -> list[Summary]:
    return [c for c in columns if c.type == "datetime" and not {"birth", "dob", "born"} & _words(c)]


def years(columns: Sequence[Summary]) -> list[Summary]:
    """The columns that give the year of each row's rating, as a whole number."""
    named = [
        column for column in columns if _YEAR & _words(column) and _words(column) <= _YEAR | _OF_A_RATING
    ]
    return [
        column
        for column in named
        if column.values and all(re.fullmatch(r"(19|20)\d\d", value) for value in column.values)
    ]


def obligors(columns: Sequence[Summary]) -> list[Summary]:
    """Whom a rating system rates."""
    firms = [column for column in columns if _FIRM & _words(column) and _words(column) <= _FIRM | _KEY]
    return clusters(columns) + [column for column in firms if len(column.values) > FEW_VALUES]


def grades_before_override(columns: Sequence[Summary]) -> list[Summary]:
    named = [
        column for column in columns if {"grade", "rating"} & _words(column) and _BEFORE & _words(column)
    ]
    return [column for column in named if _words(column) <= _GRADE | _BEFORE | {"override", "overrides"}]


def arrivals(dates: Sequence[Summary], rows_without_event: int) -> list[Summary]:
    """Return the dates that are named for an outcome or its report, or that only the events have."""
    named = [column for column in dates if _words(column) & (_ARRIVAL | _LABEL - {"event"})]
    named = [column for column in named if not _words(column) & _NOT_OUTCOME]
    return named or [column for column in dates if column.nulls == rows_without_event > 0]


def ids(columns: Sequence[Summary]) -> list[Summary]:
    """Return the columns that may identify a row.

    A customer's id is left out: it may not repeat in this file, but could in the next.
    """
    return [c for c in columns if "id" in _words(c) and _words(c) <= {"id"} | _ROW_ID and not c.nulls]


def protected(columns: Sequence[Summary]) -> list[Summary]:
    return [c for c in columns if _words(c) and _words(c) <= {"sex", "gender", "age", "race", "ethnicity"}]


def segments(columns: Sequence[Summary]) -> list[Summary]:
    return [column for column in columns if column.type == "text" and 1 < len(column.values) <= FEW_VALUES]


def _shares(columns: Sequence[Summary]) -> list[Summary]:
    return [c for c in columns if c.numeric and c.low >= 0 and c.high <= 1 and set(c.values) - {"0", "1"}]


def _is_flag(column: Summary) -> bool:
    return any(set(column.values) == set(pair) for pair in PAIRS.items())


def _is_flag_with_gaps(column: Summary) -> bool:
    """Whether it may be a flag that has no event yet, or a third value for an unknown outcome."""
    return len(column.values) == 1 or any(set(pair) <= set(column.values) for pair in PAIRS.items())


def _words(column: Summary) -> set[str]:
    """Split isFraud, is_fraud, ISFRAUD and 'Is fraud' alike."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name).lower())
    return {part for word in words for part in _RUN_TOGETHER.get(word, (word,))}

"""The reader's own words. The record and the templates hold general ones, which are changed when drawn."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel

from governance.record import Caveat, Check, Finding, Measurement, MetricInfo, Record, WaiverUse
from governance.record.declared import Words

# The longest phrase wins. A plural in -s and a capital letter follow by themselves.
_GENERAL = {"quiet non-event": "true negative"}
_PHRASES: dict[Words, dict[str, str]] = {
    "general": _GENERAL,
    "fraud": _GENERAL | {"event": "fraud", "an event": "a fraud", "non-event": "genuine case"},
    "credit": {
        "event": "default",
        "an event": "a default",
        "non-event": "non-default",
        "quiet non-event": "approved non-default",
        "by default, the": "overall, the",
        "alert": "decline",
        "an alert": "a decline",
        "alerted": "declined",
        "not alerted": "approved",
        "are alerts": "are declined",
        "are not alerts": "are approved",
        "is an alert": "is declined",
        "false alert": "wrong decline",
        "false-alert": "wrong-decline",
        "true alert": "correct decline",
        "alerting": "declining",
        "alerting on": "declining",
        "alerting on all rows and on none": "declining all rows and declining none",
        "alert on all": "decline all",
        "alert on none": "decline none",
        "alert on a": "decline of a",
        "alert on an event": "decline of a default",
        "that alerts on": "that declines",
        "each alerts on": "each declines",
        "raise an alert": "are declined",
        "raising no alert": "declining nobody",
        "(alert_rate": "(decline rate",
        "review reduction": "approval rate",
        "that nobody has to review": "that are approved",
        "threshold": "cut-off",
        "holdout": "validation sample",
        "reference": "development sample",
        "reference group": "reference group",
        "block release": "block go-live",
        "blocks release": "blocks go-live",
        "allows release": "allows go-live",
    },
}
_QUOTED = r"""(?<!\w)(?:'.*?'|".*?"|`.*?`|\u2018.*?\u2019)(?!\w)"""
_SENTENCES = {Caveat: "text", Check: "explanation", Finding: "explanation", WaiverUse: "explanation"}
_Part = TypeVar("_Part")


@cache
def _phrase(words: Words) -> str:
    """Match no part of a key, a file's name or a path."""
    choices = "|".join(map(re.escape, sorted(_PHRASES[words], key=len, reverse=True)))
    return rf"(?<![\w./\\])(?i:(?P<phrase>{choices})(?P<plural>s?))(?![\w/\\]|\.\w)"


def reword(text: str, words: Words, keep: str = "(?!)") -> str:
    """Reword the tool's own text, but for what matches `keep`.

    >>> reword("An event that raises no false alert in holdout.csv", "credit")
    'A default that raises no wrong decline in holdout.csv'
    """

    def change(match: re.Match[str]) -> str:
        if not (old := match["phrase"]):
            return match[0]
        new = _PHRASES[words][old.casefold()] + match["plural"]
        return new[0].upper() + new[1:] if old[0].isupper() else new

    return re.sub(f"{keep}|{_phrase(words)}", change, text)


class Vocabulary:
    """Rewords sentences that may hold users' text: what is in quotes, and the record's names, stay."""

    def __init__(self, record: Record) -> None:
        self._record, self._words = record, record.look.words
        phrase = re.compile(_phrase(self._words))
        # A name that is just one of the general words can be told from ours only by what stands beside it.
        names = {name for name in _names(record) if phrase.search(name) and not phrase.fullmatch(name)}
        known = (rf"(?<!\w){re.escape(name)}(?!\w)" for name in sorted(names, key=lambda n: (-len(n), n)))
        self._keep = "|".join([_QUOTED, *known])
        self._said: dict[str, str] = {}

    def __call__(self, text: str) -> str:
        if text not in self._said:
            self._said[text] = reword(text, self._words, self._keep)
        return self._said[text]

    def part(self, part: _Part) -> _Part:
        """Return a part of the record with its sentences reworded."""
        if isinstance(part, list) and part and isinstance(part[0], BaseModel):
            return [self.part(one) for one in part]  # type: ignore[return-value]
        if not isinstance(part, BaseModel):
            return part
        changes: dict[str, Any] = {}
        if isinstance(part, Measurement):
            info = self._record.glossary.get(part.metric)
            is_a_name = info and "feature" in info.defaults
            texts = {"reason": part.reason, "note": None if is_a_name else part.note}
            changes = {field: self(text) for field, text in texts.items() if text}
        else:
            changes = {field: self.part(value) for field, value in part}
            if field := _SENTENCES.get(type(part)):
                changes[field] = self(changes[field])
        return part.model_copy(update=changes) if changes else part


def reworded(record: Record) -> Record:
    """Return a copy to draw from. Keys, metrics' names and users' own text are as they were."""
    words = record.look.words

    def entry(info: MetricInfo) -> MetricInfo:
        texts = {"title": reword(info.title, words), "definition": reword(info.definition, words)}
        return info if info.custom else info.model_copy(update=texts)

    changes = {
        "glossary": {name: entry(info) for name, info in record.glossary.items()},
        "methods": {name: reword(text, words) for name, text in record.methods.items()},
    }
    return (record if words == "general" else Vocabulary(record).part(record)).model_copy(update=changes)


def _names(record: Record) -> Iterator[str]:
    """Yield users' text that the record's sentences may hold, alone and in the phrases that they use."""
    tables = [record.holdout, *([record.reference.table] if record.reference else [])]
    columns: Iterable[str] = {column.name for table in tables for column in table.columns}
    for column in (*columns, *record.model.features):
        yield from (column, f"largest: {column}", f"feature {column}")
    for division in record.divisions:
        column = division.column
        yield from (column, f"values of {column}", f"where {column} is missing", f"has {column} in")
        for value in filter(None, division.values):
            yield from (value, f"where {column} is {value}")
    yield from (finding.id for finding in record.findings)
    yield from (text for use in record.waivers for text in (use.waiver.approver, use.waiver.model_version))
    yield from (one.path for one in record.inputs)
    yield from (info.title for info in record.glossary.values() if info.custom)
    yield record.model.name
    if record.challenger:
        yield record.challenger.model.name

"""Put the metrics' fixed texts into the reader's words. Findings and caveats are stored in them already."""

from typing import TypeVar

from pydantic import BaseModel

from governance.record import Measurement, MetricInfo, Record
from governance.record.declared import Words
from governance.record.vocabulary import reword, reword_all

_Part = TypeVar("_Part")


def reworded(record: Record) -> Record:
    """Return a copy to draw from. Keys, metrics' names and users' own text are as they were."""
    words = record.look.words
    changes = {
        "glossary": {name: reworded_entry(info, words) for name, info in record.glossary.items()},
        "methods": {name: reword_all(text, words) for name, text in record.methods.items()},
    }
    return (record if words == "general" else _with_reworded_reasons(record, record)).model_copy(
        update=changes
    )


def reworded_entry(info: MetricInfo, words: Words) -> MetricInfo:
    texts = {"title": reword_all(info.title, words), "definition": reword_all(info.definition, words)}
    return info if info.custom else info.model_copy(update=texts)


def _with_reworded_reasons(part: _Part, record: Record) -> _Part:
    """Reword measurements' reasons and notes, but not quoted names or the text of a firm's metric."""
    if isinstance(part, list) and part and isinstance(part[0], BaseModel):
        return [_with_reworded_reasons(item, record) for item in part]  # type: ignore[return-value]
    if not isinstance(part, BaseModel):
        return part
    if not isinstance(part, Measurement):
        return part.model_copy(update={field: _with_reworded_reasons(value, record) for field, value in part})
    info = record.glossary.get(part.metric)
    if info and info.custom:
        return part
    note_is_a_name = info and "feature" in info.defaults
    texts = {"reason": part.reason, "note": None if note_is_a_name else part.note}
    changes = {field: reword(text, record.look.words) for field, text in texts.items() if text}
    return part.model_copy(update=changes) if changes else part

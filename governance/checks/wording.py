"""Fill in a check's message. Its own words go into the reader's vocabulary first, and its values never do.

| field | gives |
|---|---|
| `{name}` | the value as it is, or a `Phrase` filled in |
| `{name:share}`, `{name:number}`, `{name:count}`, `{name:money}` | a rounded figure |
| `{name:g}` | a number as it was typed |
| `{name:list}`, `{name:quoted}` | the first few items, without or with quotes |
| `{name:#event}` | a count with its noun: 1 event, 1,200 events |
"""

from collections.abc import Callable, Mapping
from string import Formatter
from typing import Any, cast, get_args

from governance.formatting import Unit, counted, figure, listed

MOST_LISTED = 5


class Phrase:
    """A value that is itself our own words, for a message whose wording varies."""

    def __init__(self, text: str, /, **values: object) -> None:
        self.text, self.values = text, values


def fill(message: str, values: Mapping[str, object], reword: Callable[[str], str] = str) -> str:
    """Return the finished sentences.

    >>> fill("{found:#event} in {shops:quoted}.", {"found": 2, "shops": ["events"]}, str.upper)
    "2 EVENTs IN 'events'."
    """

    def shown(value: Any, form: str) -> str:
        if isinstance(value, Phrase):
            return fill(value.text, value.values, reword)
        if form in get_args(Unit):
            return figure(value, cast(Unit, form))
        if form.startswith("#"):
            return counted(round(value), reword(form[1:]))
        if form in ("list", "quoted"):
            items = [f"'{item}'" if form == "quoted" else shown(item, "") for item in value]
            return listed(items, MOST_LISTED, last_separator=", ")
        return format(value, form)

    parts = list(Formatter().parse(message)) or [("", None, None, None)]
    # Rewording the whole message lets it see what stands beside a word. NUL holds each value's place.
    texts = reword("\0".join(text for text, *_ in parts)).split("\0")
    return "".join(
        text + ("" if name is None else shown(values[name], form or ""))
        for text, (_, name, form, _) in zip(texts, parts, strict=True)
    )

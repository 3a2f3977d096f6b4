"""Jinja, set up for templates that may come from a stranger's record."""

import traceback
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any

from jinja2 import (
    ChoiceLoader,
    DictLoader,
    FileSystemLoader,
    StrictUndefined,
    TemplateSyntaxError,
)
from jinja2.ext import Extension
from jinja2.lexer import Token, TokenStream
from jinja2.sandbox import ImmutableSandboxedEnvironment
from pydantic import BaseModel

from governance.digests import members
from governance.errors import InputError, suggest
from governance.formatting import counted, figure, listed, printable
from governance.record.declared import Words
from governance.record.vocabulary import reword_all
from governance.report.wording import clipped, day, moment, percent
from governance.resources import shipped

# No template can leave this out, so a browser runs no script and loads nothing from elsewhere.
_PROLOGUE = """<!DOCTYPE html>
<html lang="en-GB">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; font-src data:; \
style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
"""


class _Sandbox(ImmutableSandboxedEnvironment):
    included: set[str]
    words: Words

    def join_path(self, template: str, parent: str) -> str:
        self.included.add(template)
        return template

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        """Show only the data of a record's parts: their methods can read files, and even unpickle them."""
        if isinstance(obj, BaseModel):
            return not (attr.startswith("_") or hasattr(BaseModel, attr) or callable(value))
        if isinstance(obj, date):
            return attr in ("year", "month", "day")
        return super().is_safe_attribute(obj, attr, value)


class _Rewording(Extension):
    """Puts a shipped template's own text into the reader's words as it loads, so it never touches a value."""

    environment: _Sandbox

    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        is_shipped = stream.filename is not None and stream.filename.endswith(".html")
        for token in stream:
            # A string in lower case with no space is a key or a metric's name.
            is_text = token.type == "string" and (" " in token.value or token.value[:1].isupper())
            if is_shipped and (is_text or token.type == "data"):
                token = token._replace(value=reword_all(token.value, self.environment.words))
            yield token


class Engine:
    """The shipped templates, with a firm's replacements in front of them."""

    def __init__(
        self, overrides: Mapping[str, str], names: Mapping[str, object], words: Words = "general"
    ) -> None:
        for name in overrides:
            check_name(name, f"The record's template '{printable(name)}'")
        self._overrides = overrides
        self._jinja = _Sandbox(
            loader=ChoiceLoader([DictLoader(overrides), FileSystemLoader(shipped("templates"))]),
            autoescape=True,
            undefined=StrictUndefined,
            auto_reload=False,
            optimized=False,
            extensions=[_Rewording],
        )
        self._jinja.words = words
        self.included = self._jinja.included = set()
        # Chance has no place in a report that must give the same bytes every time.
        del self._jinja.filters["random"], self._jinja.globals["lipsum"]
        self._jinja.filters.update({f.__name__: f for f in (clipped, day, figure, listed, moment, percent)})
        self._jinja.filters["counted"] = lambda number, noun: counted(number, reword_all(noun, words))
        self._jinja.globals.update(names)

    def render(self, template: str, **names: object) -> str:
        try:
            text = self._jinja.get_template(template).render(names)
        except Exception as error:
            if not self._overrides:
                raise
            raise InputError(self._blame(error)) from error
        for char in sorted(set(text)):
            if printable(char) != char:
                text = text.replace(char, printable(char))
        return text

    def page(self, template: str, **names: object) -> str:
        return _PROLOGUE + self.render(template, **names)

    def _blame(self, error: Exception) -> str:
        # Jinja gives this file name to the frames of templates that are not files.
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == "<template>"]
        line = error.lineno if isinstance(error, TemplateSyntaxError) else frames and frames[-1].lineno
        return printable(
            f"The report cannot be drawn with the replaced templates ({', '.join(self._overrides)})"
            f"{f', at line {line}' if line else ''}: {str(error).rstrip('.') or type(error).__name__}. "
            "Correct the template, or remove it from the folder that report.templates names."
        )


def has_section(name: str) -> bool:
    return (shipped("templates") / "sections" / f"{name}.html").is_file()


def replaceable_names() -> list[str]:
    folder = shipped("templates")
    return [file.relative_to(folder).as_posix() for file in members(folder) if file.name != "history.html"]


def check_name(name: str, place: str) -> None:
    if name not in (known := replaceable_names()):
        raise InputError(f"{place}: replaces no template of the report. {suggest(name, known)}")


def check_syntax(text: str, place: str) -> None:
    try:
        Engine({}, {})._jinja.compile(text)
    except TemplateSyntaxError as error:
        raise InputError(f"{place}, line {error.lineno}: {error.message} Correct the template.") from error
    except (RecursionError, SyntaxError) as error:
        raise InputError(f"{place}: is nested too deeply to be read. Simplify the template.") from error

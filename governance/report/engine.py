"""Jinja, set up for templates that may come from a stranger's record."""

import traceback
from collections.abc import Mapping
from datetime import date
from typing import Any

from jinja2 import ChoiceLoader, DictLoader, FileSystemLoader, StrictUndefined, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from pydantic import BaseModel

from governance.digests import members
from governance.errors import InputError, suggest
from governance.formatting import counted, figure, printable
from governance.report.wording import clipped, day, listed, moment, percent
from governance.resources import shipped

# No template can leave this out, so a browser runs no script and loads nothing from elsewhere.
_PROLOGUE = """<!DOCTYPE html>
<html lang="en-GB">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; font-src data:; \
style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
"""

# Release 1's names for two templates, which a firm may replace or include.
_RENAMED = {
    "sections/speed.html": "sections/latency.html",
    "sections/drivers.html": "sections/sensitivity.html",
}


class _Sandbox(ImmutableSandboxedEnvironment):
    included: set[str]

    def join_path(self, template: str, parent: str) -> str:
        self.included.add(template)
        return _RENAMED.get(template, template)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        """Show only the data of a record's parts: their methods can read files, and even unpickle them."""
        if isinstance(obj, BaseModel):
            return not (attr.startswith("_") or hasattr(BaseModel, attr) or callable(value))
        if isinstance(obj, date):
            return attr in ("year", "month", "day")
        return super().is_safe_attribute(obj, attr, value)


class Engine:
    """The shipped templates, with a firm's replacements in front of them."""

    def __init__(self, overrides: Mapping[str, str], names: Mapping[str, object]) -> None:
        for name in overrides:
            check_name(name, f"The record's template '{printable(name)}'")
        self._overrides = overrides
        own = {_RENAMED.get(name, name): text for name, text in overrides.items()}
        self._jinja = _Sandbox(
            loader=ChoiceLoader([DictLoader(own), FileSystemLoader(shipped("templates"))]),
            autoescape=True,
            undefined=StrictUndefined,
            auto_reload=False,
            optimized=False,
        )
        self.included = self._jinja.included = set()
        # Chance has no place in a report that must give the same bytes every time.
        del self._jinja.filters["random"], self._jinja.globals["lipsum"]
        self._jinja.filters.update(
            {f.__name__: f for f in (clipped, counted, day, figure, listed, moment, percent)}
        )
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


def check_name(name: str, place: str) -> None:
    folder = shipped("templates")
    known = [file.relative_to(folder).as_posix() for file in members(folder) if file.name != "history.html"]
    if _RENAMED.get(name, name) not in known:
        raise InputError(f"{place}: replaces no template of the report. {suggest(name, known)}")


def check_syntax(text: str, place: str) -> None:
    try:
        Engine({}, {})._jinja.compile(text)
    except TemplateSyntaxError as error:
        raise InputError(f"{place}, line {error.lineno}: {error.message} Correct the template.") from error
    except (RecursionError, SyntaxError) as error:
        raise InputError(f"{place}: is nested too deeply to be read. Simplify the template.") from error

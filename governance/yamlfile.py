"""Read a YAML file into a pydantic model, with the line of every fault.

Scalars stay as they were typed and the model converts them, so `version: 1.10` is not 1.1,
`no` is not false and `1e-4` is a number wherever a number is wanted.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, WithJsonSchema
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import CollectionStartEvent
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from governance.errors import InputError, Problem, suggest

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 100_000
_STATED_BY_NULL = ("weight", "cluster", "declined", "propensity", "base_margin")
"""Here null states a fact and silences a check, which a key that was left blank must not do."""

KeyPath = tuple[str | int, ...]


def _as_text(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | Path) else value


Text = Annotated[
    str,
    Field(min_length=1),
    BeforeValidator(_as_text),
    WithJsonSchema({"type": ["string", "number", "boolean"]}),
]
"""Text that may look like a number."""


def _as_day(value: object) -> object:
    """Read a date in any spelling that can mean only one day."""
    if not isinstance(value, str) or re.match(r"\d{4}-\d\d-\d\d", value):
        return value
    words = re.sub(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|(?<=sep)t\b", "", value)
    words, days = " ".join(re.findall(r"\d+|[^\W\d]+", words)), set()
    for pattern in ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"):
        with suppress(ValueError):
            days.add(datetime.strptime(re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", words), pattern).date())
    if len(days) > 1:
        raise ValueError(f"'{value}' could be {' or '.join(map(str, sorted(days)))}. Write the one you mean.")
    return days.pop() if days else value


Day = Annotated[date, BeforeValidator(_as_day)]
"""A date, as 2026-06-30, 30 Jun 2026 or 30.06.2026."""


class Section(BaseModel):
    """A part of a file that people write: an unknown key is an error."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
        hide_input_in_errors=True,
    )


def _not_blank(value: object) -> object:
    if value is None:
        raise ValueError("has no value, which would switch it off unnoticed. Give it one, or remove the key.")
    return value


Filled = BeforeValidator(_not_blank)
"""Marks an optional key that must not be written and left blank."""


S = TypeVar("S", bound=Section)


@dataclass(frozen=True)
class YamlFile:
    """Where a document came from: its name, its bytes, and the line of each value."""

    name: str
    data: bytes
    lines: Mapping[KeyPath, int] = field(default_factory=dict)

    def locate(self, place: KeyPath) -> str:
        """Return 'plan.yaml, line 7, holdout.label' for the nearest value that was written."""
        known = (place[:length] for length in range(len(place), 0, -1) if place[:length] in self.lines)
        line = self.lines.get(next(known, ()))
        return ", ".join(filter(None, [self.name, f"line {line}" if line else "", _key(place)]))


def _key(place: KeyPath) -> str:
    return "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in place).lstrip(".")


@dataclass(frozen=True)
class LoadedFile(Generic[S]):
    content: S
    file: YamlFile


def load(path: Path, model: type[S]) -> LoadedFile[S]:
    """Read and check a file, listing all its faults in one error."""
    tree, file = read(path)
    return LoadedFile(check(tree, file, model), file)


def read(path: Path) -> tuple[dict[str, Any], YamlFile]:
    """Return a file's keys and values, all scalars as text or None."""
    try:
        with path.open("rb") as opened:
            data = opened.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(
                f"{path}: is over the limit of {MAX_BYTES:,} bytes for YAML. Is it the right file?"
            )
        root = _compose(data.decode("utf-8-sig"), str(path))
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: is not UTF-8 text. Save the file as UTF-8.") from error
    if not isinstance(root, MappingNode):
        raise InputError(f"{path}: holds no keys. Write it as 'key: value' lines of YAML.")
    lines: dict[KeyPath, int] = {}
    file = YamlFile(str(path), data, lines)
    return _plain(root, (), file, lines), file


def check(tree: Mapping[str, Any], file: YamlFile, model: type[S], context: object = None) -> S:
    try:
        return model.model_validate(tree, context=context)
    except ValidationError as error:
        faults = dict.fromkeys(
            Problem(explain(fault, model), "", file.locate(fault["loc"]), _key(fault["loc"]))
            for fault in error.errors()
        )
        raise InputError("\n".join(map(str, faults)), problems=faults) from error


def explain(fault: ErrorDetails, model: type[BaseModel]) -> str:
    """Word one of pydantic's faults for someone who is editing the file."""
    given, kind = fault["input"], fault["type"]
    if kind == "extra_forbidden":
        key = str(fault["loc"][-1])
        if key.isdigit():
            return f"unknown key '{key}'. A comma ends a value: write numbers as 0.95 or 1000."
        return f"unknown key '{key}'. {suggest(key, _keys_at(model, fault['loc'][:-1]))}"
    if kind == "missing":
        return "is missing. Add it."
    if kind == "value_error":
        return str(fault["ctx"]["error"])
    if given is None:
        return "has no value. Give it one, or remove the key."
    if kind in ("model_type", "dict_type"):
        return "should hold keys and values, indented below it."
    if kind in ("tuple_type", "list_type"):
        return "should be a list, such as [a, b]."
    hint = ""
    if kind.startswith("date"):
        hint = " Write dates as 2026-12-31."
    elif kind.endswith("_parsing") and re.search("[%,]", str(given)):
        hint = " Write a plain number with a decimal point: 0.95, not 95% or 0,95."
    return f"{fault['msg'].replace('Input should', 'should')}, but is {str(given)[:60]!r}.{hint}"


class _ShallowComposer(Composer):
    """Stops at MAX_DEPTH, before Python's own limit on recursion."""

    nested = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        opens = self.parser.check_event(CollectionStartEvent)
        self.nested += opens
        if self.nested > MAX_DEPTH:
            raise RecursionError
        node = super().compose_node(parent, index)
        self.nested -= opens
        return node


def _compose(text: str, name: str) -> Node | None:
    yaml = YAML(typ="safe", pure=True)
    yaml.Composer = _ShallowComposer
    try:
        root: Node | None = yaml.compose(text)
    except RecursionError as error:
        raise InputError(
            f"{name}: is nested deeper than the limit of {MAX_DEPTH} levels. Flatten it."
        ) from error
    except MarkedYAMLError as error:
        if "\u00a0" in text:
            line = text.count("\n", 0, text.index("\u00a0")) + 1
            raise InputError(
                f"{name}: is not valid YAML ({error.problem}, line {error.problem_mark.line + 1}). "
                f"Line {line} has a no-break space, as pasted text often does. Replace it with a plain one."
            ) from error
        raise InputError(
            f"{name}, line {error.problem_mark.line + 1}: is not valid YAML ({error.problem}). "
            "Indent with spaces, and quote text that holds ': ' or starts with a symbol."
        ) from error
    except YAMLError as error:
        raise InputError(
            f"{name}: holds characters that YAML forbids. Save it as plain UTF-8 text."
        ) from error
    return root


def _plain(node: Node, place: KeyPath, file: YamlFile, lines: dict[KeyPath, int]) -> Any:
    lines.setdefault(place, node.start_mark.line + 1)
    if len(lines) > MAX_VALUES or len(place) > MAX_DEPTH:
        raise InputError(
            f"{file.name}: expands past the limit of {MAX_VALUES:,} values or {MAX_DEPTH} levels. "
            "Remove aliases that repeat one another."
        )
    tag = str(node.tag).removeprefix("tag:yaml.org,2002:")
    if ":" in tag or tag.startswith("!"):
        raise InputError(f"{file.locate(place)}: YAML tags are not read. Remove '{tag}', or quote the text.")
    if isinstance(node, ScalarNode):
        if tag == "null" and not node.value and len(place) == 2 and place[1] in _STATED_BY_NULL:
            raise InputError(f"{file.locate(place)}: has no value. Give it one, or write null for none.")
        return None if tag == "null" else node.value
    if not isinstance(node, MappingNode):
        return [_plain(item, (*place, index), file, lines) for index, item in enumerate(node.value)]
    merged: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for key, value in node.value:
        where = f"{file.name}, line {key.start_mark.line + 1}"
        if not isinstance(key, ScalarNode):
            raise InputError(f"{where}: a key must be plain text. Quote it.")
        if key.value in own:
            first = lines[(*place, key.value)]
            raise InputError(f"{where}: the key '{key.value}' is repeated from line {first}. Keep one.")
        lines[(*place, key.value)] = key.start_mark.line + 1
        own[key.value] = _plain(value, (*place, key.value), file, lines)
        if key.value == "<<" and isinstance(own["<<"], dict):
            merged |= own.pop("<<")
    return merged | own


def _keys_at(model: type[BaseModel], place: KeyPath) -> list[str]:
    for key in place:
        if isinstance(key, str) and key in model.model_fields:
            model = next(_models_in(model.model_fields[key].annotation), model)
    return list(model.model_fields)


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)

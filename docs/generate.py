"""Write the manual's lists of keys and commands from the code. `make schemas` runs this."""

import json
from collections.abc import Iterator
from enum import EnumType
from pathlib import Path
from typing import Any, get_type_hints

import typer

from governance.cli import app
from governance.commands.schema import json_schema

Schema = dict[str, Any]

FILES = {
    "plan": ("Plan", "[The plan](plan.md) explains how these keys work together."),
    "policy": ("Policy", "[The policy](policy.md) explains how requirements are judged."),
    "waivers": ("Waivers", "[Waivers](policy.md#waivers) has an example."),
    "assessment": ("Assessment", "[Going to a committee](committee.md) has an example."),
    "training": ("Training config", "[Training](training.md) has an example."),
}


def key_list() -> str:
    """Return a page with every key of each file that people write."""
    lines = [
        "# The keys",
        "",
        "This page lists every key of the files that you write. `make schemas` generates it from the code.",
        "For completion in an editor, use the [JSON Schemas](schemas).",
        "In a heading, `[]` stands for each item of a list, and `NAME` for a name that you choose.",
    ]
    for kind, (title, introduction) in FILES.items():
        schema = json.loads(json_schema(kind))
        lines += ["", f"## {title}", "", introduction]
        lines += _sections(schema, "", schema.get("$defs", {}), listed={})
    return "\n".join(lines) + "\n"


def _sections(model: Schema, path: str, definitions: Schema, listed: dict[str, str]) -> Iterator[str]:
    """Yield a model's keys, then those of the models in it. `listed` says where a key was first described."""
    if path:
        yield from ["", f"### `{path}`"]
    entries = []
    shared: dict[str, list[str]] = {}
    for key, field in model["properties"].items():
        entry = _key_entry(key, field, definitions, required=key in model.get("required", []))
        first_path = listed.setdefault(entry, path)
        if first_path and first_path != path:
            shared.setdefault(first_path, []).append(key)
        else:
            entries.append(entry)
    if entries:
        yield from ["", *entries]
    for first_path, keys in shared.items():
        yield from ["", f"These keys mean the same as under `{first_path}`: {_code_list(keys)}."]
    described_above = {key for keys in shared.values() for key in keys}
    for key, field in model["properties"].items():
        if key not in described_above:
            for name, suffix in dict(_nested_models(field, definitions)).items():
                yield from _sections(
                    definitions[name], f"{path}.{key}{suffix}".lstrip("."), definitions, listed
                )


def _nested_models(field: Schema, definitions: Schema, suffix: str = "") -> Iterator[tuple[str, str]]:
    """Yield the name of each model that a key may hold, with what leads from the key to it."""
    if "$ref" in field:
        name = field["$ref"].rpartition("/")[2]
        if "properties" in definitions[name]:
            yield name, suffix
        else:
            yield from _nested_models(definitions[name], definitions, suffix)
    for option in field.get("anyOf", []):
        yield from _nested_models(option, definitions, suffix)
    for container, step in (("items", "[]"), ("additionalProperties", ".NAME")):
        if isinstance(field.get(container), dict):
            yield from _nested_models(field[container], definitions, suffix + step)
    for values in field.get("patternProperties", {}).values():
        yield from _nested_models(values, definitions, f"{suffix}.NAME")


def _choices(field: Schema, definitions: Schema) -> list[Any]:
    if "$ref" in field:
        return _choices(definitions[field["$ref"].rpartition("/")[2]], definitions)
    nested = [choice for option in field.get("anyOf", []) for choice in _choices(option, definitions)]
    return [*field.get("enum", []), *nested]


def _key_entry(key: str, field: Schema, definitions: Schema, *, required: bool) -> str:
    sentences = [_one_line(field["description"])]
    # The metrics have a page of their own.
    if key != "metric" and (choices := _choices(field, definitions)):
        sentences.append(f"Values: {_code_list(choices)}.")
    if (default := field.get("default")) not in (None, [], {}):
        sentences.append(f"Default: `{default if isinstance(default, str) else json.dumps(default)}`.")
    return f"- `{key}`{' (required)' if required else ''}: {' '.join(sentences)}"


def command_list() -> str:
    """Return a page with every command, and its arguments and flags."""
    lines = [
        "# The commands",
        "",
        "This page lists every command and flag. `make schemas` generates it from the code, and",
        "`governance COMMAND --help` prints the same text.",
        "[Pipelines](pipelines.md#exit-codes) explains the exit codes.",
    ]
    group: Any = typer.main.get_command(app)
    for name, command in group.commands.items():
        types = get_type_hints(command.callback)
        lines += ["", f"## {name}", "", _one_line(command.help), ""]
        lines += [_parameter_entry(parameter, types[parameter.name]) for parameter in command.params]
    return "\n".join(lines).rstrip() + "\n"


def _parameter_entry(parameter: Any, annotation: object) -> str:
    if parameter.param_type_name == "argument":
        usage = (parameter.metavar or parameter.name).upper()
    else:
        value = "" if parameter.is_flag else parameter.metavar or parameter.name.upper()
        usage = f"{', '.join(parameter.opts)} {value}".rstrip()
    sentences = [_one_line(parameter.help)]
    if isinstance(annotation, EnumType):
        sentences.append(f"Values: {_code_list(list(annotation))}.")
    if parameter.default is not None and parameter.default is not False:
        sentences.append(f"Default: `{parameter.default}`.")
    return f"- `{usage}`{' (required)' if parameter.required else ''}: {' '.join(sentences)}"


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _code_list(words: list[Any]) -> str:
    return ", ".join(f"`{word}`" for word in words)


PAGES = {"key-list.md": key_list, "command-list.md": command_list}

if __name__ == "__main__":
    for page, write in PAGES.items():
        Path(__file__).with_name(page).write_text(write(), encoding="utf-8")

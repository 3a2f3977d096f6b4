"""Write a first plan and policy from a holdout and a model."""

import os
import re
from pathlib import Path

from governance import outputs, yamlfile
from governance.commands.init.draft import Draft
from governance.commands.init.holdout import write_costs, write_roles
from governance.commands.init.model import write_model, write_scores
from governance.commands.init.policy import first_policy
from governance.commands.init.rules import write_rules
from governance.commands.init.yaml_text import inline, leaf, relative
from governance.commands.schema import json_schema
from governance.errors import InputError
from governance.models import locate_model
from governance.plan import HoldoutSpec
from governance.plan.source import TableSource, scheme_of
from governance.run.sources import at_address
from governance.tables import roles
from governance.tables.stores import globs
from governance.tables.stores.locating import local_paths, open_source
from governance.tables.summary import summarise

FILES = ("plan.yaml", "policy.yaml", "plan.schema.json", "policy.schema.json")


def init(
    holdout: Path | str | None,
    model: str | None,
    out: Path,
    *,
    force: bool = False,
    url_from: str | None = None,
    query: str | None = None,
    **reading: str | int | None,
) -> list[str]:
    """Write the plan, the policy and their JSON Schemas. Return the guesses and what is left to do.

    `reading` holds the keys, such as `encoding`, without which the file cannot be opened.
    """
    if (holdout is None) != bool(url_from and query) or bool(url_from) != bool(query):
        raise InputError("init: give either the holdout's path, or a database with --url-from and --query.")
    given: dict[str, object] = {key: value for key, value in reading.items() if value is not None}
    given |= {"database": {"url_from": url_from, "query": query}} if query else {}
    source = yamlfile.check(given, yamlfile.YamlFile("init", b""), TableSource)
    source = source if holdout is None else at_address(source, os.fspath(holdout), "holdout")
    inputs = [*local_paths(source, Path()), *([locate_model(model, Path.cwd())] if model else [])]
    outputs.check_folder(out, FILES, force=force, inputs=inputs)
    draft = _start(source, out)
    draft.lines += [
        "# yaml-language-server: $schema=plan.schema.json",
        "# Check each GUESS and settle each TO DO, then run: governance validate plan.yaml",
        "# Paths are relative to this file.",
        "model:",
    ]
    loaded = None
    if model:
        loaded = write_model(draft, model)
    else:
        write_scores(draft, *_name_and_folder(source.path))
    draft.lines.append("holdout:")
    for key, value in (({"path": _from_plan(source.path, out)} if source.path else {}) | given).items():
        draft.put(f"holdout.{key}", value)
    write_roles(draft, loaded)
    rules = write_rules(draft)
    _try_out(
        draft,
        HoldoutSpec.model_validate(
            {"positive": draft.positive, "declined": draft.declined, "columns": rules}
        ),
    )
    write_costs(draft, loaded)
    _reference(draft)
    if protected := roles.protected(draft.columns):
        groups = [{"attribute": column.name, "reference_group": "GROUP"} for column in protected]
        draft.lines.append(f"# fairness: {inline(groups)}  # to compare groups; give numbers bands")
    draft.lines.append("policy: policy.yaml")
    texts = ["\n".join(draft.lines) + "\n", first_policy(draft), json_schema("plan"), json_schema("policy")]
    files = dict(zip(FILES, texts, strict=True)) | draft.files
    outputs.write_folder(out, {name: text.encode() for name, text in files.items()}, force=force)
    return [
        *draft.sentences,
        "The limits in policy.yaml are starting points: set your own before you validate.",
    ]


def _start(source: TableSource, out: Path) -> Draft:
    try:
        table = open_source(source)
        columns = summarise(table)
    except InputError as error:
        if (key := leaf(error.problems[0].key or "")) not in (
            "encoding",
            "sheet",
            "separator",
            "header_row",
        ):
            raise
        raise InputError(
            f"{error}\nFor init, give it as --{key.replace('_', '-')}.", problems=error.problems
        ) from error
    if not any(column.values or column.nulls for column in columns):
        raise InputError(f"{table.name}: is empty: it has column names but no rows. Export it again.")
    return Draft(table, columns, out, has={"labels"})


def _name_and_folder(path: str | None) -> tuple[str, Path | None]:
    """Return a name for the model, and the folder on this machine that holds the holdout."""
    if path is None:
        return "model", None
    fixed = Path(path if Path(path).exists() else re.split(r"[*?\[]", path)[0]).absolute()
    return fixed.name.partition(".")[0].strip("-_ ") or "model", None if scheme_of(path) else fixed.parent


def _from_plan(path: str, out: Path) -> str:
    if scheme_of(path):
        return path
    folder, pattern = globs.split(path)
    if not pattern or Path(path).exists():
        return relative(Path(path), out)
    return f"{relative(Path(folder).resolve(), out)}/{pattern}".removeprefix("./")


def _reference(draft: Draft) -> None:
    if "labels" not in draft.has:
        sentence = "name the development data as the reference. Without labels, only drift can be judged."
        draft.lines.append(f"# TO DO: {sentence}")
        draft.sentences.append(f"To do in plan.yaml: {sentence}")
        draft.has.add("drift")
    draft.lines.append("# reference: {path: development.parquet}  # for drift and leakage")


def _try_out(draft: Draft, spec: HoldoutSpec) -> None:
    """Try the drafted plan, and report what validation would refuse.

    The refusal can quote cells, so it is not written into the plan.
    """
    if refusal := draft.refusal(draft.needs, spec):
        draft.lines.insert(2, "# TO DO: the holdout does not pass this plan yet. Validation says why.")
        draft.sentences.append(f"To do before plan.yaml can run: {refusal}")

"""Hash and load the metrics that a plan names."""

import importlib
import inspect
import math
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from pathlib import Path
from typing import Any, get_args

from governance.analyses import registry
from governance.digests import digest
from governance.errors import InputError, suggest
from governance.metrics.registry import Metric, Registry
from governance.models.source import Imports, Source, find_source
from governance.plan import Plan
from governance.record import Input
from governance.run.inputs import Inputs
from governance.yamlfile import KeyPath

Refusal = Callable[[KeyPath, str], InputError]
_SIMPLE = (bool, int, float, str)
_TAKEN = ("self", "own_rows", "confidence", "seed", "feature")


def load_registry(
    plan: Plan, base: Path, inputs: Inputs, replaying: Sequence[Input], refusal: Refusal
) -> Registry:
    """Return our metrics and the firm's. Each file is hashed just before it runs, as are those beside it."""
    if not plan.metrics:
        return registry()
    from governance.analyses.own_metrics.functions import firms_metric
    from governance.declaring import declared

    sealed = {
        (stored_input.path, stored_input.sha256)
        for stored_input in replaying
        if stored_input.role == "metrics"
    }

    def admit(source: Source, file: Path) -> None:
        read = Input(role="metrics", path=_name(file, source, base), **vars(digest(file)))
        if replaying and (read.path, read.sha256) not in sealed:
            raise InputError(f"{read.path} is not code that the stored run used, so it was not run.")
        inputs.add(read)

    own_metrics: list[Metric] = []
    imports: dict[Path, Imports] = {}
    for index, typed in enumerate(plan.metrics):
        try:
            if (source := find_source(typed, base)) is None:
                raise InputError("names no function. Write a file and a function: ours.py:card_precision.")
            if (name := source.attribute.rpartition(".")[2]) in registry(own_metrics):
                raise InputError(f"there is already a metric named '{name}'. Rename the function.")
            modules = imports.setdefault(source.file, Imports(source, partial(admit, source)))
            function = _function(source, modules)
            if (declaration := declared(function)) is None:
                raise InputError('is not declared. Put @governance.metric("Title", better="higher") on it.')
            parameters = list(_parameters(function))
            own_metrics.append(firms_metric(name, typed, function, declaration, parameters, modules.active))
        except InputError as error:
            raise refusal(("metrics", index), f"{typed}: {error}") from error
    return registry(own_metrics)


def swapped_metrics(stored: Sequence[Input], plan: Plan, base: Path) -> Iterator[str]:
    """Name the metric files that differ from those of a stored run, without running them."""
    sealed = {
        stored_input.path: stored_input.sha256 for stored_input in stored if stored_input.role == "metrics"
    }
    files = {name: base / name for name in sealed if (base / name).is_file()}
    sources = filter(None, (find_source(typed, base) for typed in plan.metrics))
    for name, file in (files | {_name(source.file, source, base): source.file for source in sources}).items():
        if name not in sealed:
            yield f"metrics ({name}): was not read by the stored run."
        elif (actual := digest(file).sha256) != sealed[name]:
            yield f"metrics ({name}): is not the one that was read (SHA-256 {actual}, not {sealed[name]})."


def _name(file: Path, source: Source, base: Path) -> str:
    """Name a file from the plan's folder, and an installed one by its module."""
    return Path(os.path.relpath(file, base.absolute())).as_posix() if source.root else source.module


def _function(source: Source, imports: Imports) -> Callable[..., object]:
    from governance.analyses.own_metrics.functions import FOREIGN_FAULTS, gist
    from governance.declaring import declared

    with imports.active():
        try:
            module: Any = importlib.import_module(source.module)
        except InputError:
            raise
        except FOREIGN_FAULTS as error:
            raise InputError(
                f"failed while it was imported ({gist(error)}). "
                f"Correct {source.file}, or install what it needs."
            ) from error
    try:
        function: Callable[..., object] = reduce(getattr, source.attribute.split("."), module)
    except AttributeError as error:
        known = [
            name for name, value in vars(module).items() if inspect.isfunction(value) and declared(value)
        ]
        raise InputError(
            f"the file defines no '{source.attribute}'. {suggest(source.attribute, known)}"
        ) from error
    return function


def _parameters(function: Callable[..., object]) -> Iterator[inspect.Parameter]:
    """Yield what a policy may set, each with the type that its value is checked against."""
    given = list(inspect.signature(function).parameters.values())
    if not given or given[0].kind not in (given[0].POSITIONAL_ONLY, given[0].POSITIONAL_OR_KEYWORD):
        raise InputError("takes no rows. Give it a first argument for them.")
    for parameter in given[1:]:
        if parameter.kind not in (parameter.KEYWORD_ONLY, parameter.POSITIONAL_OR_KEYWORD) or not _is_simple(
            parameter.default
        ):
            raise InputError(
                f"its parameter '{parameter.name}' needs a default that is a finite number, text or None."
            )
        if (
            parameter.name in _TAKEN
            or parameter.name.startswith(("_", "model_"))
            or hasattr(Plan.__base__, parameter.name)
        ):
            raise InputError(f"a parameter cannot be named '{parameter.name}'. Rename it.")
        yield parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=_type(parameter))


def _is_simple(default: object) -> bool:
    return math.isfinite(default) if type(default) is float else default is None or type(default) in _SIMPLE


def _type(parameter: inspect.Parameter) -> object:
    """Return a simple annotation, which may be unevaluated text, or else the type of the default."""
    stated = parameter.annotation
    if isinstance(stated, str):
        parts = [part.strip() for part in stated.split("|")]
        kinds = [kind for kind in _SIMPLE if kind.__name__ in parts]
    else:
        kinds = [kind for kind in _SIMPLE if kind in (stated, *get_args(stated))]
    if not kinds:
        kinds = {type(None): [int, float, str], int: [int, float]}.get(
            type(parameter.default), [type(parameter.default)]
        )
    optional = [None] if parameter.default is None else []
    return reduce(lambda union, kind: union | kind, kinds[1:] + optional, kinds[0])

"""Find the libraries that a Python object or a source file scores with."""

import ast
import gc
import inspect
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from types import CellType, ModuleType

from governance.version import installed_version

_DEPTH = 8
_WIDTH = 200
"""A longer list holds data or the trees of one forest, so its start says enough."""


def packages_of(kind: type) -> set[str]:
    """Return the top-level packages that a class and its ancestors come from."""
    return {_top(base.__module__) for base in kind.__mro__}


def libraries_of(*objects: object, sources: Mapping[str, Path] | None = None) -> tuple[str, ...]:
    """Return the distributions of what the objects hold or call, and of what the user's modules import."""
    own = set(map(_top, sources or ()))
    packages = {name for source in (sources or {}).values() for name in _imported(source)}
    seen: dict[int, object] = {}
    for _ in range(_DEPTH):
        fresh = {id(value): value for value in objects if id(value) not in seen}
        seen |= fresh
        objects = tuple(part for value in fresh.values() for part in _parts(value))
    for reached in seen.values():
        packages |= packages_of(reached if isinstance(reached, type) else type(reached))
        if isinstance(reached, ModuleType) or inspect.isroutine(reached):
            packages.add(_top(getattr(reached, "__module__", None) or reached.__name__))
    packages -= {*sys.stdlib_module_names, *own, "__main__", "governance"}
    return _distributions({"scikit-learn" if name == "sklearn" else name for name in packages})


def _parts(value: object) -> Iterable[object]:
    if isinstance(value, dict | list | tuple):
        return list(value.values() if isinstance(value, dict) else value)[:_WIDTH]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if inspect.ismethod(value):
        return [value.__self__, value.__func__]
    if inspect.isfunction(value):
        if (
            "-packages" in value.__code__.co_filename
            or _top(value.__module__ or "") in sys.stdlib_module_names
        ):
            return []
        used = [value.__globals__.get(name) for name in value.__code__.co_names]
        return [*used, value.__defaults__, *(value.__closure__ or ())]
    if isinstance(value, type | ModuleType):
        return []
    if isinstance(value, CellType):
        return gc.get_referents(value)
    held = getattr(value, "__dict__", None)
    return list(held.values()) if isinstance(held, Mapping) else []


def _imported(source: Path) -> Iterator[str]:
    """Yield what a file imports anywhere, even inside a function that has not yet run."""
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (_top(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield _top(node.module)


def _distributions(packages: set[str]) -> tuple[str, ...]:
    installed = set(filter(installed_version, packages))
    if others := packages - installed:
        installed |= _holders(frozenset(others))
    return tuple(sorted(installed))


@cache
def _holders(packages: frozenset[str]) -> set[str]:
    """Return the distributions that hold these packages. It is slow, because it reads each one's files."""
    from importlib.metadata import packages_distributions

    holders = packages_distributions()
    return {name for package in packages for name in holders.get(package, ())}


def _top(module: str) -> str:
    return module.partition(".")[0]

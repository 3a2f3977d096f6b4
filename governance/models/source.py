"""Find and run a user's Python file, so that the code that runs is the code that was hashed."""

import importlib
import importlib.util
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from threading import RLock
from types import CodeType, ModuleType

from governance.errors import InputError

_REFERENCE = re.compile(r"(?P<module>.+\.py|\w+(\.\w+)*):(?P<attribute>\w+(\.\w+)*)")
_IMPORTS = RLock()


@dataclass(frozen=True)
class Source:
    module: str
    attribute: str
    file: Path
    root: Path | None
    """The folder whose modules it may import. None for an installed module."""


def find_source(path: str, base: Path) -> Source | None:
    """Return where `module:function` or `file.py:function` is, running none of it. None for other paths."""
    match = _REFERENCE.fullmatch(path)
    if not match or (base / path).exists():
        return None
    module, attribute = match["module"], match["attribute"]
    if module.endswith(".py"):
        file = (base / module).absolute()
        if not file.is_file():
            raise InputError(f"{file}: does not exist. Check the path, which is relative to the plan.")
        return Source(file.stem.replace(".", "_"), attribute, file, file.parent)
    top, *inner = module.split(".")
    if local := _module_file(base.absolute() / top, inner):
        return Source(module, attribute, local, base.absolute())
    for place in _installed_places(top):
        if installed := _module_file(place, inner):
            return Source(module, attribute, installed, None)
    raise InputError(
        f"{path}: there is no Python source for '{module}' in {base.absolute()} or among the installed "
        "packages. Put the file beside the plan, or write its path, as in folder/file.py:function."
    )


def _module_file(top: Path, inner: Sequence[str]) -> Path | None:
    stem = top.joinpath(*inner)
    return next((file for file in (stem / "__init__.py", stem.with_suffix(".py")) if file.is_file()), None)


def _installed_places(top: str) -> list[Path]:
    # The finders are asked directly: sys.modules may hold another plan's module for the moment.
    with _IMPORTS:
        spec = next(filter(None, (finder.find_spec(top, None) for finder in sys.meta_path)), None)
    if spec is None:
        return []
    folders = spec.submodule_search_locations or (
        [str(spec.origin).removesuffix(".py")] if spec.has_location else []
    )
    return [Path(folder) for folder in folders]


class _FreshLoader(SourceFileLoader):
    """Neither reads nor writes bytecode, which outlives an edit made within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


class WorkingFolder:
    """Lets a model's code change the working folder for itself, and for nobody else."""

    def __init__(self) -> None:
        self._own: Path | None = None

    @contextmanager
    def kept(self) -> Iterator[None]:
        ours = Path.cwd()
        with chdir(self._own or ours):
            yield
            with suppress(FileNotFoundError):  # It may have ended in a temporary folder.
                self._own = None if Path.cwd() == ours else Path.cwd()


class Imports:
    """One model's own modules. They are importable only while its code runs, so no other plan meets them."""

    def __init__(self, source: Source, before: Callable[[Path], None] | None = None) -> None:
        """`before` is given each module's file before any of it runs."""
        self._source, self._before = source, before
        self._modules: dict[str, ModuleType] = {}
        self._found: set[str] = set()
        self._files = {source.module: source.file}
        self._folder = WorkingFolder()
        self._names = {source.module}
        if source.root:
            importlib.invalidate_caches()
            beside = {module.name for module in pkgutil.iter_modules([str(source.root)])}
            beside -= {*sys.stdlib_module_names, "governance", "__main__"}
            self._names = beside | {source.module.partition(".")[0]}

    def files(self) -> dict[str, Path]:
        """Return the source of each of its modules that has been imported so far."""
        return dict(self._files)

    @contextmanager
    def active(self) -> Iterator[None]:
        with _IMPORTS, self._folder.kept():
            clash = any(name in sys.modules for name in self._names)
            displaced = (
                {name: sys.modules.pop(name) for name in list(sys.modules) if self._owns(name)}
                if clash
                else {}
            )
            sys.modules.update(self._modules)
            sys.meta_path.insert(0, self)
            try:
                yield
            finally:
                sys.meta_path.remove(self)
                self._modules = {name: sys.modules.pop(name) for name in self._found if name in sys.modules}
                sys.modules.update(displaced)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == self._source.module:
            spec = importlib.util.spec_from_file_location(name, self._source.file)
        elif self._owns(name) or self._is_plain_folder(name):
            spec = PathFinder.find_spec(name, path or [str(self._source.root)])
        else:
            return None
        if spec is not None:
            if self._before and spec.has_location:
                self._before(Path(str(spec.origin)))
            self._found.add(name)
            if isinstance(spec.loader, SourceFileLoader):
                spec.loader = _FreshLoader(name, spec.loader.path)
                self._files[name] = Path(spec.loader.path)
            elif spec.loader is None and path is None:
                # A package without __init__.py would look for itself on sys.path again.
                spec.submodule_search_locations = [str(Path(str(self._source.root), name))]
                self._names.add(name)
        return spec

    def _owns(self, name: str) -> bool:
        return name in self._names or name.partition(".")[0] in self._names

    def _is_plain_folder(self, name: str) -> bool:
        """Whether a folder beside the file, with no __init__.py, is the only thing of this name."""
        root = self._source.root
        if root is None or "." in name or not (root / name).is_dir():
            return False
        return not any(finder.find_spec(name, None) for finder in sys.meta_path if finder is not self)

"""Send a model's files to a worker that cannot see them."""

import ast
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from governance.digests import digest_bytes, digest_listing, members
from governance.errors import InputError
from governance.models.identity import identify
from governance.models.source import Source, find_source
from governance.plan.model import ModelSpec


@dataclass(frozen=True)
class Parcel:
    files: Mapping[str, bytes] = field(compare=False, repr=False)
    """By absolute path."""
    sha256: str

    @classmethod
    def of(cls, spec: ModelSpec, base: Path) -> "Parcel":
        """Pack what the model's hash covers, and the modules beside a function that it may import."""
        paths = [file for watched in identify(spec, base).watched for file in members(watched.path)]
        if (source := find_source(spec.path or "", base)) and source.root:
            paths += _local_modules(source, source.root)
        files = {os.path.normpath(path.absolute()): path.read_bytes() for path in paths}
        return cls(files, digest_listing({name: digest_bytes(data) for name, data in files.items()}).sha256)

    def unpack(self, folder: Path, spec: ModelSpec, base: Path, sha256: str) -> tuple[ModelSpec, Path]:
        """Write the files below `folder`, and return the model's keys and their base there."""

        def below(path: str | Path) -> Path:
            return folder.joinpath(*Path(os.path.normpath(path)).parts[1:])

        for name, data in self.files.items():
            below(name).parent.mkdir(parents=True, exist_ok=True)
            below(name).write_bytes(data)
        below(base).mkdir(parents=True, exist_ok=True)
        if spec.path and Path(spec.path).is_absolute():
            spec = spec.model_copy(update={"path": str(below(spec.path))})
        if identify(spec, below(base)).digest.sha256 != sha256:
            raise InputError(
                f"{spec.path}: a worker's copy has another SHA-256. Install the same version on every worker."
            )
        return spec, below(base)


def _local_modules(source: Source, root: Path) -> list[Path]:
    """Follow the import statements, even those in functions, to every module below `root`."""
    modules = list(dict.fromkeys([source.file, *_files_of(root, source.module)]))
    for module in modules:
        modules += [file for file in dict.fromkeys(_imported(module, root)) if file not in modules]
    return modules


def _imported(module: Path, root: Path) -> Iterator[Path]:
    with suppress(SyntaxError, ValueError):  # It matters only if the module is ever run.
        for node in ast.walk(ast.parse(module.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (file for alias in node.names for file in _files_of(root, alias.name))
            elif isinstance(node, ast.ImportFrom) and node.level <= len(module.parents):
                home = module.parents[node.level - 1] if node.level else root
                for alias in node.names:
                    yield from _files_of(home, f"{node.module or ''}.{alias.name}".lstrip("."))


def _files_of(folder: Path, name: str) -> Iterator[Path]:
    """Yield the files that importing a dotted name from a folder could run."""
    for word in name.split("."):
        folder /= word
        yield from filter(Path.is_file, (folder / "__init__.py", folder.with_name(f"{word}.py")))

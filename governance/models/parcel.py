"""Send a model's files to a worker that cannot see them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from modulefinder import ModuleFinder
from pathlib import Path

from governance.digests import digest_bytes, digest_listing, members
from governance.errors import InputError
from governance.models.identity import identify
from governance.models.source import find_source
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
            finder = ModuleFinder([str(source.root)])
            if source.file.parent == source.root:
                finder.run_script(str(source.file))
            else:
                finder.import_hook(source.module)
            paths += [Path(name) for module in finder.modules.values() if (name := vars(module)["__file__"])]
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

"""The files that a plan names, which no command may write over."""

import glob
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from governance.errors import InputError
from governance.models import locate_model
from governance.run.arguments import is_path
from governance.run.setup import Setup
from governance.tables.stores.locating import local_paths

_PATH_KEYS = {"path", "policy", "waivers", "files", "master_scale", "metrics", "logo", "templates"}


def named_files(setup: Setup, *arguments: object) -> list[Path]:
    """Return the local files and folders that the plan or an argument names, whether or not they are read."""
    named = [(name, setup.base) for name in _names(setup.plan.model_dump(mode="json"))]
    named += [(os.fspath(given), Path()) for given in arguments if is_path(given)]
    places = [path for name, base in named for path in _places(name, base)]
    for table in (
        setup.plan.holdout,
        setup.plan.holdout.labels,
        setup.plan.reference,
        *setup.plan.samples.values(),
    ):
        places += local_paths(table, setup.base) if table and table.database else []
    return [path.absolute() for path in places]


def _names(tree: object, key: str = "") -> Iterator[str]:
    if isinstance(tree, dict):
        for inner, value in tree.items():
            yield from _names(value, inner)
    elif isinstance(tree, list):
        for value in tree:
            yield from _names(value, key)
    elif isinstance(tree, str) and key in _PATH_KEYS:
        yield tree


def _places(name: str, base: Path) -> list[Path]:
    with suppress(InputError, OSError):
        return [locate_model(name, base)]  # any file or folder, or the source of module:function
    return [base / match for match in glob.glob(name, root_dir=base, recursive=True)]  # noqa: PTH207

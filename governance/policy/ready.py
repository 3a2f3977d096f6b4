"""The policies that ship with the tool, and their names."""

from pathlib import Path

from governance.errors import InputError, suggest
from governance.resources import shipped


def ready_policies() -> dict[str, Path]:
    """Return the files by name. `NAME@N` is one version, and a bare `NAME` the newest."""
    files = {path.stem: path for path in sorted(shipped("policies").glob("*.yaml"), key=_version)}
    return dict(sorted((files | {_family(name): path for name, path in files.items()}).items()))


def locate_policy(name: str, base: Path) -> Path:
    """Find a file, or else a ready policy."""
    if (base / name).is_file():
        return base / name
    ready = ready_policies()
    if name in ready:
        return ready[name]
    family, _, version = name.partition("@")
    if (newest := ready.get(family)) and version.isdecimal():
        if int(version) == _version(newest):
            return newest
        why = (
            "was withdrawn for its wrong verdicts"
            if 0 < int(version) < _version(newest)
            else "does not exist"
        )
        raise InputError(f"policy: the version {name} {why}. Use {newest.stem}.")
    raise InputError(
        f"{base / name}: there is no such policy file. Check the path, or name a ready policy. "
        + suggest(name, ready)
    )


def _family(name: str) -> str:
    return name.partition("@")[0]


def _version(path: Path) -> int:
    return int(path.stem.partition("@")[2] or 1)

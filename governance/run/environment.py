"""The machine and the libraries that a run used."""

import platform
import re
from collections.abc import Iterable
from pathlib import Path

from governance.engine.executor import cores
from governance.record import Environment
from governance.version import __version__, installed_version

_ALWAYS = ("numpy", "scipy", "polars", "pyarrow", "pandera", "pydantic", "jinja2", "weasyprint")


def environment(libraries: Iterable[str], threads: int, workers: int | None) -> Environment:
    names = sorted({*_ALWAYS, *libraries, *(["distributed"] if workers else [])})
    return Environment(
        governance=__version__,
        python=platform.python_version(),
        platform=f"{platform.system()} {platform.machine()}",
        processor=processor(),
        cores=cores(),
        threads=threads,
        workers=workers,
        libraries={name: version for name in names if (version := installed_version(name))},
    )


def processor() -> str:
    described = Path("/proc/cpuinfo")
    named = (
        re.search(r"^model name\s*: (.+)$", described.read_text(), re.MULTILINE)
        if described.exists()
        else None
    )
    return named[1] if named else platform.processor() or platform.machine()

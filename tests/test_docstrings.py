"""Every example in the package's docstrings runs, and prints what it says."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import governance

PACKAGE = Path(governance.__file__).parent
MODULES = sorted(
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in PACKAGE.rglob("*.py")
    if ">>> " in path.read_text(encoding="utf-8")
)


def test_the_search_finds_the_examples():
    assert "governance.stats.intervals" in MODULES


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_run(name):
    module = import_module(name)
    result = doctest.testmod(module)
    assert not result.failed
    # An example that doctest does not collect, as under some decorators, would otherwise never run.
    assert result.attempted == Path(module.__file__).read_text(encoding="utf-8").count(">>> ")

"""The examples in docstrings."""

import doctest
import pkgutil
from importlib import import_module

from governance import metrics, stats


def test_the_examples_run():
    found = (one for at in (stats, metrics) for one in pkgutil.iter_modules(at.__path__, f"{at.__name__}."))
    results = [doctest.testmod(import_module(one.name)) for one in found]
    assert not any(one.failed for one in results)
    assert sum(one.attempted for one in results) >= 10

"""Decide whether a rare-event classifier may be released, and prove it.

The names in `__all__` are the whole public API. Every module of the package is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from governance.errors import GovernanceError, InputError, NoGoError
from governance.version import __version__

if TYPE_CHECKING:
    from governance.api import render, table_schema, thresholds, validate, verify
    from governance.declaring import metric
    from governance.evidence import Verification
    from governance.record import Record

__all__ = [
    "GovernanceError",
    "InputError",
    "NoGoError",
    "Record",
    "Verification",
    "__version__",
    "metric",
    "render",
    "table_schema",
    "thresholds",
    "validate",
    "verify",
]


def __getattr__(name: str) -> object:
    """Load the rest on first use, so that `governance --help` answers at once."""
    if name in __all__:
        return getattr(import_module("governance.declaring" if name == "metric" else "governance.api"), name)
    raise AttributeError(f"module 'governance' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

"""SciPy's special functions, without the rest of `scipy.special`.

That package takes a tenth of a small run to import, nearly all of it to support arrays other than NumPy's.
These are the very objects that it exports.
"""

import sys
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from threading import active_count
from types import ModuleType
from typing import Any

_PACKAGE = "scipy.special"


def _compiled_functions() -> ModuleType | None:
    """Import the package's compiled module alone, unless the package is loaded or laid out otherwise.

    The package stands empty meanwhile, so this is not done where another thread could see it.
    """
    if _PACKAGE in sys.modules or active_count() > 1 or (spec := find_spec(_PACKAGE)) is None:
        return None
    sys.modules[_PACKAGE] = module_from_spec(spec)
    try:
        with suppress(ImportError, AttributeError):
            return import_module(f"{_PACKAGE}._ufuncs")
        return None
    finally:
        del sys.modules[_PACKAGE]


def _function(name: str) -> Any:
    return getattr(_COMPILED, name, None) or getattr(import_module(_PACKAGE), name)


_COMPILED = _compiled_functions()

bdtr = _function("bdtr")
bdtrc = _function("bdtrc")
betainc = _function("betainc")
betaincinv = _function("betaincinv")
chdtri = _function("chdtri")
expit = _function("expit")
gammaincc = _function("gammaincc")
gammaincinv = _function("gammaincinv")
gammaln = _function("gammaln")
logit = _function("logit")
ndtr = _function("ndtr")
ndtri = _function("ndtri")
rel_entr = _function("rel_entr")
stdtrit = _function("stdtrit")
xlog1py = _function("xlog1py")
xlogy = _function("xlogy")

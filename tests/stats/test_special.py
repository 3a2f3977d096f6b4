"""The special functions are SciPy's own, and loading them early leaves SciPy whole."""

import subprocess
import sys

SCRIPT = """
import sys
import numpy as np
from governance.stats import special

assert "scipy.special" not in sys.modules
import scipy.special, scipy.stats, scipy.optimize

ours = {name: value for name, value in vars(special).items() if isinstance(value, np.ufunc)}
assert {"ndtri", "betaincinv", "expit"} <= set(ours)
assert [name for name, value in ours.items() if value is not getattr(scipy.special, name)] == []
print(round(scipy.stats.binom.cdf(1, 3, 0.5), 12), round(scipy.special.ellip_harm(5, 8, 1, 1, 2.5), 12))
"""


def test_they_are_the_objects_that_scipy_exports():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.stdout.split() == ["0.5", "2.5"], done.stderr

"""The order of the analyses respects their dependencies."""

import pytest

from governance.analyses import ANALYSES, load_analysis

KINDS = list(map(load_analysis, ANALYSES))
NAMES = [kind.name for kind in KINDS]


@pytest.mark.parametrize(("name", "base"), [(kind.name, base) for kind in KINDS for base in kind.builds_on])
def test_an_analysis_comes_after_those_that_it_builds_on(name, base):
    assert NAMES.index(base) < NAMES.index(name)

"""The order of the analyses respects their dependencies."""

import pytest

from governance.analyses import ANALYSES

DEPENDENCIES = [(analysis, base) for analysis in ANALYSES for base in analysis.builds_on]


@pytest.mark.parametrize(("analysis", "base"), DEPENDENCIES)
def test_an_analysis_comes_after_those_that_it_builds_on(analysis, base):
    assert ANALYSES.index(base) < ANALYSES.index(analysis)

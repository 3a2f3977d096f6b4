"""Hold metrics to values from an independent source. Every metric needs one such test, in any file.

    @oracle("gini")
    def test_gini(measured):
        return measured(labels, scores).subject, {"gini": 2 * roc_auc_score(labels, scores) - 1}

The test returns a subject or a record, and what each named metric must be.
The decorator measures and compares.
"""

from functools import wraps

import pytest

from governance.analyses import registry
from governance.metrics import Subject


def given(value, **where):
    """An expected value for some parameters or, in a record, for a segment."""
    return value, where


def oracle(*names, rel=1e-9):
    def decorate(case):
        @wraps(case)
        def test(*arguments, **fixtures):
            source, expected = case(*arguments, **fixtures)
            assert set(expected) == set(names)
            for name, wanted in expected.items():
                value, where = wanted if isinstance(wanted, tuple) else (wanted, {})
                if isinstance(source, Subject):
                    found = registry()[name].measure(source, where)[0]
                else:
                    found = source.measurement(name, **where)
                assert found.value == pytest.approx(float(value), rel=rel, abs=0 if value else 1e-12), name

        test.oracle_of = names
        return test

    return decorate

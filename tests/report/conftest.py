from functools import cache

import pytest

from governance.report import FILES, draw
from tests.report import cases


@pytest.fixture(scope="session")
def case(tmp_path_factory):
    """Return the record of a builder in cases.py, made once."""
    return cache(lambda name: getattr(cases, name)(tmp_path_factory.mktemp(name)))


@pytest.fixture(scope="session")
def drawn(case):
    """Return one format of a case, drawn once."""
    return cache(lambda name, kind: draw(case(name), case(name).to_json(), [kind])[FILES[kind]])

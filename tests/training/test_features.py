from datetime import date

import numpy as np
import polars as pl
import pytest

from governance.training.features import describe, reason_to_exclude

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("name", "values", "remedy"),
    [
        ("n", RANDOM.permutation(500), "data.exclude"),
        ("n", RANDOM.permutation(500).astype(float), "data.exclude"),
        ("n", RANDOM.choice(20_000, 4000, replace=False), "data.exclude"),
        ("n", np.append(RANDOM.permutation(500), [3, 4, 5]), "data.exclude"),
        ("n", np.sort(RANDOM.integers(10**12, size=500)), "data.numbers"),
        ("customer_id", RANDOM.integers(100, size=500), "data.exclude"),
        ("accountId", RANDOM.integers(10**12, size=500), "data.exclude"),
        ("n", [f"C{n}" for n in range(500)], "500 different values"),
        ("n", [f"C{n % 1001}" for n in range(9000)], "up to 1,000 values"),
        ("n", [*map(str, range(20)), "?"] * 9, "data.missing"),
        ("n", [date(2026, 1, 1)], "derive a number"),
    ],
)
def test_misleading_columns_are_refused_with_a_remedy(name, values, remedy):
    assert remedy in reason_to_exclude(pl.Series(name, values), declared=False)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("PAID", RANDOM.integers(10**7, size=500)),
        ("income", RANDOM.integers(20_000, 90_000, size=5000)),
        ("balance", RANDOM.lognormal(12, 1, 5000).round()),
        ("age", np.sort(RANDOM.integers(18, 90, size=500))),
        ("ratio", np.sort(RANDOM.random(500))),
        ("term", ["12", "24", "open"] * 50),
        ("flag", [True, False, None]),
    ],
)
def test_ordinary_columns_are_accepted(name, values):
    assert reason_to_exclude(pl.Series(name, values), declared=False) is None


def test_rare_and_surplus_categories_are_pooled():
    feature = describe(pl.Series("job", ["b"] * 10 + ["a"] * 20 + ["rare"] * 9 + [None]))
    assert (feature.categories, feature.pooled, feature.width) == (("a", "b"), ("rare",), 3)
    assert describe(pl.Series("town", [f"t{n}" for n in range(70)] * 10)).width == 51

"""How often the back-tests of rating-review are red or amber, on correct rating systems and on faulty ones.

Each system is a table of counts by year and grade, held against the ready policy's own limits.
"""

import argparse
from itertools import product

import numpy as np
from scipy.special import ndtr, ndtri

from governance.analyses import REGISTRY
from governance.analyses.ratings.back_test_metrics import worst_year_observed_expected
from governance.analyses.ratings.cohorts import Cohorts
from governance.policy import load_policy, ready_policies
from governance.stats.back_tests import BackTest

RULES = {
    rule.id: rule for rule in load_policy(ready_policies()["rating-review"], REGISTRY).content.requirements
}


def portfolio(obligors: int, grades: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the obligors and the PDs of grades from 0.03% to 20%, most of them in the middle."""
    shares = np.exp(-(np.linspace(-2.3, 2.3, grades) ** 2) / 2)
    return np.round(obligors * shares / shares.sum()), np.geomspace(0.0003, 0.2, grades)


def light(book: Cohorts) -> str:
    if (
        book.level_p() < RULES["level"].at_least
        or min(map(book.grade_p, book.held_grades)) < RULES["grades"].at_least
    ):
        return "red"
    obligors, defaults = book.obligors.sum(axis=0), book.defaults.sum(axis=0)
    whole = BackTest(defaults.sum(), (obligors - defaults).sum(), book.expected.sum() / obligors.sum())
    by_grade = [
        BackTest(d, n - d, pd).jeffreys_p for n, d, pd in zip(obligors, defaults, book.pds, strict=True) if d
    ]
    amber = (
        whole.jeffreys_p < RULES["ecb-portfolio"].warn.at_least
        or min(by_grade, default=1) < RULES["ecb-grades"].warn.at_least
        or worst_year_observed_expected(book, 0.95).low > RULES["bad-year"].warn.at_most
    )
    return "amber" if amber else "green"


def report(name, sizes, pds, years, *, times=1.0, true=0.05, stated=0.05):
    obligors, lights = np.tile(sizes, (years, 1)), []
    for _ in range(options.systems):
        shifted = ndtri(pds * times) - true**0.5 * random.standard_normal((years, 1))
        defaults = random.binomial(obligors.astype(int), ndtr(shifted / (1 - true) ** 0.5)).astype(float)
        lights.append(
            light(Cohorts(obligors, defaults, pds, stated, np.ones(len(pds)), years=tuple(range(years))))
        )
    red, amber = (lights.count(colour) / len(lights) for colour in ("red", "amber"))
    print(
        f"{name}: {sizes.sum():,.0f} obligors, {len(pds)} grades, {years} years, correlation {true} stated "
        f"as "
        f"{stated}: red {red:.1%}, amber {amber:.1%}",
        flush=True,
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--systems", type=int, default=1_000)
options = parser.parse_args()
random = np.random.default_rng(options.seed)

for size, grades, span in product((1_000, 5_000, 30_000), (8, 20), (1, 3, 7)):
    report("correct", *portfolio(size, grades), span)
for (size, span), correlation in product(((1_000, 1), (30_000, 7)), (0, 0.12, 0.24)):
    report("correct", *portfolio(size, 16), span, true=correlation, stated=correlation)
sizes, pds = portfolio(5_000, 16)
for correlation in (0, 0.12):
    report("correct", sizes, pds, 7, true=correlation)
for span in (1, 3, 7):
    report("twice the PDs", sizes, pds, span, times=2)
faulty = np.argmin(abs(sizes * pds - 12))
for times, span in ((3, 1), (2, 7)):
    name = (
        f"a grade with {(sizes * pds)[faulty]:.1f} of {sizes @ pds:.0f} expected defaults at {times} times "
        f"its PD"
    )
    report(name, sizes, pds, span, times=np.where(np.arange(16) == faulty, times, 1))

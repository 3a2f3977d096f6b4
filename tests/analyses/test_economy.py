"""The back-tests that allow for the economy, against Basel's table and plain scipy."""

import numpy as np
import pytest
from scipy import integrate, stats

from governance.analyses.ratings import economy
from governance.analyses.ratings.cohorts import Cohorts

PDS = np.array([0.002, 0.01, 0.04, 0.2])


def cohorts(obligors, defaults, pds=PDS, correlation=0.05, row_weight=1.0):
    tables = (np.atleast_2d(table).astype(float) for table in (obligors, defaults))
    return Cohorts(*tables, np.asarray(pds), correlation, np.full(len(pds), row_weight))


def chances(pds, correlation, factor):
    return stats.norm.cdf((stats.norm.ppf(pds) - correlation**0.5 * factor) / (1 - correlation) ** 0.5)


@pytest.mark.parametrize(
    ("pd", "obligors", "least_rejected"),
    [
        (0.01, 100, [5, 6, 7, 8, 10]),
        (0.005, 1000, [12, 20, 29, 37, 45]),  # The paper prints 11, whose binomial tail is 1.3%.
        (0.01, 1000, [19, 35, 49, 63, 77]),
        (0.05, 1000, [68, 128, 172, 212, 252]),
        (0.01, 10_000, [125, 322, 470, 613, 755]),
    ],
)
def test_the_critical_values_of_basel_working_paper_14(pd, obligors, least_rejected):
    for correlation, defaults in zip((0, 0.05, 0.1, 0.15, 0.2), least_rejected, strict=True):
        at, below = (cohorts([obligors], [d], [pd], correlation).level_p() for d in (defaults, defaults - 1))
        assert at <= 0.01 < below


@pytest.mark.parametrize("correlation", [0, 0.05, 0.4])
def test_years_of_several_grades_are_the_convolution_of_their_binomials(correlation):
    obligors = np.array([[60, 40, 30, 10], [50, 0, 45, 15]])

    def year(sizes):
        def given(factor):
            total = np.ones(1)
            for size, chance in zip(sizes, chances(PDS, correlation, factor), strict=True):
                total = np.convolve(total, stats.binom.pmf(np.arange(size + 1), size, chance))
            return total * stats.norm.pdf(factor)

        return integrate.quad_vec(given, -8, 8, epsabs=1e-10)[0]

    expected = np.convolve(*map(year, obligors))[19:].sum()
    defaults = [[1, 1, 3, 4], [0, 0, 4, 6]]
    assert cohorts(obligors, defaults, correlation=correlation).level_p() == pytest.approx(expected, rel=1e-6)


def test_a_huge_book_follows_vasiceks_limit():
    rate = chances(0.02, 0.12, stats.norm.ppf(0.01))
    assert cohorts([1e7], [1e7 * rate], [0.02], 0.12).level_p() == pytest.approx(0.01, rel=0.02)


@pytest.mark.parametrize("correlation", [0, 0.05, 0.99])
def test_a_distribution_keeps_its_mass_and_its_mean(correlation):
    obligors, pds = np.array([300.0, 2000, 500, 3]), np.array([0, 0.01, 0.5, 0.99])
    distribution = economy.year_distribution(obligors, pds, correlation)
    assert distribution.sum() == pytest.approx(1)
    assert distribution @ np.arange(len(distribution)) == pytest.approx(obligors @ pds, rel=1e-4)


def test_a_bad_year_in_a_large_book_marks_no_grade():
    obligors = np.full(4, 500_000)
    book = cohorts(obligors, (obligors * chances(PDS, 0.15, -2.5)).round(), correlation=0.15)
    assert [book.grade_p(grade) for grade in range(4)] == [1, 1, 1, 1]


@pytest.mark.parametrize("correlation", [0, 0.99])
def test_years_in_which_nobody_or_everybody_defaults(correlation):
    book = cohorts([[5, 0, 5, 5]] * 2, [[0, 0, 0, 0], [5, 0, 5, 5]], correlation=correlation)
    assert book.level_p() < 0.025
    assert all(0 < book.grade_p(grade) <= 1 for grade in book.held_grades)


def test_a_grade_within_its_pd_is_not_marked_for_the_others_being_prudent():
    assert cohorts([50_000] * 4, [95, 50, 200, 1000]).grade_p(0) == 1


def test_a_grade_that_breaks_in_the_latest_year_is_not_diluted():
    defaults = np.tile(1000 * PDS, (10, 1))
    defaults[-1, 1] = 32
    assert cohorts(np.full((10, 4), 1000), defaults).grade_p(1) < 0.001


def test_the_turning_correlation_is_where_the_limit_is_met():
    for defaults, stated in ((35, 0.02), (35, 0.2)):
        turning = cohorts([1000], [defaults], [0.01], stated).turning_correlation(0.01)
        below, above = (
            cohorts([1000], [defaults], [0.01], turning + step).level_p() for step in (-1e-3, 1e-3)
        )
        assert below < 0.01 < above
    assert cohorts([1000], [10], [0.01]).turning_correlation(0.01) is None
    assert cohorts([1000], [600], [0.01]).turning_correlation(0.01) is None


@pytest.mark.parametrize("level", [1, 2])
def test_the_years_suggest_their_correlation_whatever_the_level_of_the_pds(level):
    random, obligors = np.random.default_rng(3), np.full((300, 4), 1500)
    defaults = random.binomial(obligors, chances(level * PDS, 0.12, random.standard_normal((300, 1))))
    low, value, high = cohorts(obligors, defaults).suggested_correlation(0.99)
    assert low < 0.12 < high and value == pytest.approx(0.12, abs=0.025)
    assert cohorts(obligors[:2], defaults[:2]).suggested_correlation(0.95) is None


def test_grades_are_compared_within_years():
    """The safer grade is full in the bad year, so over both years it has the higher default rate."""
    book = cohorts([[5000, 500], [500, 5000]], [[250, 50], [2, 50]], [0.01, 0.02])
    assert book.riskier_p(1, 0) < 0.001 and book.riskier_p(0, 1) > 0.99


def test_copies_of_an_obligor_add_no_evidence():
    obligors, defaults = np.array([900, 800, 500, 100]), np.array([9, 12, 25, 30])
    once, thrice = cohorts(obligors, defaults), cohorts(3 * obligors, 3 * defaults, row_weight=3)
    for test in (Cohorts.level_p, lambda book: book.grade_p(0), lambda book: book.riskier_p(2, 1)):
        assert test(thrice) == pytest.approx(test(once))

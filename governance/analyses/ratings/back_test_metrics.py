"""Back-tests of a rating system that allow for the economy."""

from dataclasses import dataclass, replace
from functools import partial

from governance.analyses.ratings.cohorts import Cohorts
from governance.metrics.registry import metric
from governance.stats.intervals import Estimate, Undefined, rate, statistic
from governance.stats.sums import Count
from governance.stats.tally import NO_ROWS


@dataclass(frozen=True)
class GradesTested:
    cohorts: Cohorts
    grade: int | None = None
    """None for every grade."""

    @property
    def grades(self) -> list[int]:
        return self.cohorts.held_grades if self.grade is None else [self.grade]

    def result(self, p_values: dict[int, float], grade: int) -> Estimate:
        """Return one grade's p-value, with its name if it was picked from among them all."""
        note = f"It is that of '{self.cohorts.grade_names[grade]}'." if self.grade is None else None
        return replace(statistic(p_values[grade]), note=note)


_p_value = partial(
    metric,
    bounds=(0, 1),
    scope="any",
    main=True,
    requires="model.master_scale, with no segment but the grade or the period,",
)


@_p_value("Vasicek p-value", "number", "higher", back_test=True, grows_with_events=False)
def vasicek_p(cohorts: Cohorts) -> Estimate:
    """The chance of this many events or more, if the PDs are right and each year's obligors share an economy.

    It is the one-factor model of Basel Working Paper 14, at the plan's asset correlation.
    """
    return statistic(cohorts.level_p())


@_p_value("Relative grade p-value", "number", "higher", back_test=True)
def relative_grade_p(grades_tested: GradesTested) -> Estimate:
    """The one-sided test of whether a grade has over a tenth more than its share of each year's events.

    It is already multiplied by the number of tests, so one limit serves a scale of any length. It is 1 for
    a grade whose PD covers its events. For the portfolio or a period, it is the smallest of the grades'.
    """
    p_values = {grade: grades_tested.cohorts.grade_p(grade) for grade in grades_tested.grades}
    worst = min(p_values, key=p_values.__getitem__)
    return statistic(1.0) if p_values[worst] == 1 else grades_tested.result(p_values, worst)


@_p_value("Heterogeneity p-value", "number", "lower")
def heterogeneity_p(grades_tested: GradesTested) -> Estimate:
    """Fisher's one-sided exact test of a grade's event rate against the next safer grade's, within each year.

    A small one shows that they differ. For the portfolio or a period, it is the largest of the grades'.
    """
    cohorts = grades_tested.cohorts
    p_values = {
        grade: cohorts.riskier_p(grade, cohorts.next_safer[grade])
        for grade in grades_tested.grades
        if grade in cohorts.next_safer
    }
    if not p_values:
        raise Undefined("There is no safer grade with obligors to compare with.")
    return grades_tested.result(p_values, max(p_values, key=p_values.__getitem__))


@metric(
    "Observed / expected, worst year",
    "number",
    "lower",
    grows_with_events=False,
    requires="model.master_scale",
)
def worst_year_observed_expected(cohorts: Cohorts, confidence: float) -> Estimate:
    """The highest of the years' events, each divided by the sum of that year's PDs.

    Interval: the highest of the ends of the years' exact intervals. It does not allow for the economy.
    """
    weight, by_year = cohorts.row_weight, {}
    totals = (table.sum(axis=1) for table in (cohorts.obligors, cohorts.defaults, cohorts.expected))
    for year, obligors, defaults, expected in zip(cohorts.years, *totals, strict=True):
        if not expected:
            raise Undefined("Every PD of a year is 0.")
        hits, misses = (
            Count(total, total * weight, weight) for total in (defaults, max(obligors - defaults, 0))
        )
        event_rate = rate(hits, misses, confidence, NO_ROWS)
        by_year[year] = [float(end * obligors / expected) for end in event_rate.ends]
    low, value, high = (max(ends) for ends in zip(*by_year.values(), strict=True))
    worst = max(by_year, key=lambda year: by_year[year][1])
    return Estimate(
        value, low, high, event_rate.method, note=f"The worst year was {worst}." if worst else None
    )

"""Count obligors and defaults by period and grade, for the back-tests that allow for the economy."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.ratings.back_test_metrics import GradesTested, relative_grade_p, vasicek_p
from governance.analyses.ratings.cohorts import Cohorts
from governance.analyses.segments.analysis import SegmentsAnalysis
from governance.analyses.segments.segment_columns import SegmentColumn
from governance.engine.aliases import LABEL, TIME, WEIGHT, with_outcome_weights
from governance.engine.grading import by_name
from governance.engine.scorer import Scorer
from governance.metrics.subject import Absent
from governance.record import Segment
from governance.record.ratings import (
    BackTests,
    GradeInPeriod,
    LongRunRate,
    PeriodGrades,
    SuggestedCorrelation,
)
from governance.stats.back_tests import BackTest
from governance.stats.sums import Floats

USUAL_LIMIT = 0.025
"""On vasicek_p, for a policy that sets none."""
MOST_PERIODS = 120
"""The record holds each grade's results for the latest periods only."""
_NO_LABELS = Absent("None of these rows has a label yet.")


@dataclass(frozen=True)
class BackTestsAnalysis(Analysis):
    name = "back_tests"
    builds_on = ("segments",)
    scorer: Scorer
    grade_column: str
    periods: SegmentColumn | None

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        holdout = run.plan.holdout
        if not run.scorer.grades:
            return None
        periods = SegmentColumn(holdout.time, holdout.period) if holdout.time else None
        return cls(run.scorer, run.plan.model.grade or "grade", periods)

    def collect(self, rows: pl.DataFrame) -> list[pl.DataFrame]:
        """Return the labelled rows' sums by period, month and grade."""
        labelled = with_outcome_weights(rows.filter(pl.col(LABEL).is_not_null()))
        time, weight = pl.col(TIME), pl.col(WEIGHT) if WEIGHT in labelled else pl.lit(1.0)
        keyed = labelled.with_columns(
            period=pl.col(self.periods.mark) if self.periods else pl.lit(None, pl.String),
            month=time.dt.year() * 12 + time.dt.month() - 1 if self.periods else pl.lit(None, pl.Int32),
            grade=pl.Series(by_name(self.scorer.grades, labelled[self.scorer.grade])),
            obligors=weight,
            defaults=weight * pl.col(LABEL),
        )
        by_cell = keyed.group_by("period", "month", "grade", maintain_order=True)
        return [by_cell.agg(pl.sum("obligors"), pl.sum("defaults"), rows=pl.len(), events=pl.sum(LABEL))]

    def finish(self, collected: list[pl.DataFrame] | None, observed: Observed) -> Result:
        cells = self._with_years(pl.concat(collected)) if collected else pl.DataFrame()
        absent = {"cohorts": _NO_LABELS, "grades_tested": _NO_LABELS}
        segment_inputs: dict[Segment, dict[str, object]] = {
            Segment(column=str(key[1]), value=key[2]): dict(absent)
            for key in observed.holdout.tallies
            if key[0] == SegmentsAnalysis.name
            if key[1] == self.grade_column or (self.periods and key[1] == self.periods.column)
        }
        if cells.is_empty():
            return Result(inputs=absent, segment_inputs=segment_inputs)
        row_weights = self._row_weights(observed)
        whole = self._cohorts(cells, row_weights)
        # Each grade's own test of its level takes as long as the portfolio's, so it is run only on demand.
        levels_asked = any(
            requirement.metric == vasicek_p.name and requirement.columns
            for requirement in observed.run.policy.requirements
        )
        for grade in whole.held_grades:
            segment_inputs[Segment(column=self.grade_column, value=whole.grade_names[grade])] = {
                "cohorts": whole.of_grade(grade) if levels_asked else None,
                "grades_tested": GradesTested(whole, grade),
            }
        periods = []
        if self.periods:
            by_period = cells.sort("period", nulls_last=True).partition_by("period", as_dict=True)
            for position, ((period,), own_cells) in enumerate(by_period.items()):
                cohorts = self._cohorts(own_cells, row_weights)
                segment = Segment(column=self.periods.column, value=period)
                segment_inputs[segment] = {"cohorts": cohorts, "grades_tested": GradesTested(cohorts)}
                if period and position >= len(by_period) - MOST_PERIODS:
                    periods.append(_period_grades(period, cohorts, own_cells))
        section = self._section(whole, periods, observed)
        # The checks ask for `labelled_cohorts`, and so are skipped where no row has a label.
        inputs = {"cohorts": whole, "grades_tested": GradesTested(whole), "labelled_cohorts": whole}
        return Result(section, inputs=inputs, segment_inputs=segment_inputs)

    def _with_years(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Give each cell the year whose economy it shares.

        Unless the periods are calendar years, a year is twelve months counted from the first. So one cohort
        that was rated over a winter does not count as two. Rows without a date join the latest year.
        """
        calendar = self.periods is None or self.periods.kind == "year"
        first_month = pl.lit(0) if calendar else pl.col("month").min() % 12
        year = (pl.col("month") - first_month) // 12
        return cells.with_columns(year=year.fill_null(year.max()).fill_null(0))

    def _cohorts(self, cells: pl.DataFrame, row_weights: Floats) -> Cohorts:
        years, places = np.unique(cells["year"].to_numpy(), return_inverse=True)
        grades = self.scorer.grades
        flat = places * len(grades) + cells["grade"].to_numpy()
        obligors, defaults = (
            np.bincount(flat, cells[column].to_numpy(), len(years) * len(grades)).reshape(len(years), -1)
            for column in ("obligors", "defaults")
        )
        return Cohorts(
            obligors.astype(float),
            defaults.astype(float),
            np.array([grade.pd for grade in grades]),
            self.scorer.spec.asset_correlation,
            row_weights,
            tuple(grade.name for grade in grades),
            tuple(int(year) for year in years),
        )

    def _row_weights(self, observed: Observed) -> Floats:
        """Return, by grade, how many times sampling and clusters multiply the variance of the defaults."""
        whole, weights = observed.subject().tally, np.ones(len(self.scorer.grades))
        for place, grade in enumerate(self.scorer.grades if whole.grid.weighted else ()):
            tally = observed.holdout.tallies.get(
                (SegmentsAnalysis.name, self.grade_column, grade.name), whole
            )
            events, others = tally if tally.event_rows else whole, tally if tally.other_rows else whole
            weights[place] = events.event_count.scale * (1 - grade.pd) + others.other_count.scale * grade.pd
        return weights * whole.grid.residual_effect() if whole.clustered else weights

    def _section(self, whole: Cohorts, periods: list[PeriodGrades], observed: Observed) -> BackTests:
        policy = observed.run.policy
        limits = (
            requirement.at_least
            for requirement in policy.requirements
            if requirement.metric == vasicek_p.name and requirement.at_least and not requirement.columns
        )
        limit, rates = max(limits, default=USUAL_LIMIT), whole.long_run_rates()
        turning, suggested = whole.turning_correlation(limit), whole.suggested_correlation(policy.confidence)
        return BackTests(
            asset_correlation=whole.correlation,
            correlation_stated="asset_correlation" in self.scorer.spec.model_fields_set,
            suggested_correlation=suggested
            and SuggestedCorrelation(low=suggested[0], value=suggested[1], high=suggested[2]),
            limit=limit,
            turning_correlation=None if turning is None else round(turning, 3),
            years=len(whole.obligors),
            long_run=[
                LongRunRate(
                    grade=whole.grade_names[grade],
                    years=np.count_nonzero(whole.obligors[:, grade]),
                    event_rate=rates[grade],
                )
                for grade in whole.held_grades
            ],
            long_run_event_rate=float(np.mean(whole.defaults.sum(axis=1) / whole.obligors.sum(axis=1))),
            periods=periods,
        )


def _period_grades(period: str, cohorts: Cohorts, cells: pl.DataFrame) -> PeriodGrades:
    rows, events = (
        np.bincount(cells["grade"], cells[column], len(cohorts.pds)).astype(int)
        for column in ("rows", "events")
    )
    obligors, defaults = cohorts.obligors.sum(axis=0), cohorts.defaults.sum(axis=0)
    grades = []
    for grade in cohorts.held_grades:
        weight, pd = cohorts.row_weights[grade], cohorts.pds[grade]
        others = max(obligors[grade] - defaults[grade], 0)
        grades.append(
            GradeInPeriod(
                grade=cohorts.grade_names[grade],
                labelled=rows[grade],
                events=events[grade],
                event_rate=defaults[grade] / obligors[grade],
                jeffreys_p=BackTest(defaults[grade] / weight, others / weight, pd).jeffreys_p,
                relative_grade_p=relative_grade_p(GradesTested(cohorts, grade)).value,
            )
        )
    return PeriodGrades(
        period=period,
        mean_pd=cohorts.expected.sum() / obligors.sum(),
        event_rate=defaults.sum() / obligors.sum(),
        grades=grades,
    )

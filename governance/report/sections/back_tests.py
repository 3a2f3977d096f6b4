"""What the report shows and says of the back-tests that allow for the economy."""

from dataclasses import dataclass

from governance.formatting import counted, figure
from governance.record import Measurement, Record
from governance.record.ratings import GradeInPeriod, PeriodGrades
from governance.record.results import Light
from governance.report.lookup import Lookup
from governance.report.sections.base import Presenter
from governance.report.wording import Wording

MOST_PERIODS, PERIODS_ACROSS = 24, 8


@dataclass(frozen=True)
class Column:
    """A period in the table of lights."""

    period: str
    results: PeriodGrades | None
    """None for a period without rows, or without labels."""

    def grade(self, name: str) -> GradeInPeriod | None:
        return (
            next((cell for cell in self.results.grades if cell.grade == name), None) if self.results else None
        )


class BackTestsPresenter(Presenter):
    def __init__(self, record: Record, say: Wording, find: Lookup) -> None:
        super().__init__(record, say, find)
        self.time = next((division for division in record.divisions if division.is_time), None)
        self._grade_column = next(
            (division.column for division in record.divisions if division.kind == "grades"), None
        )

    def level(self) -> str:
        tests, ratings = self._record.back_tests, self._record.ratings
        assert tests and ratings
        return self._say.words(
            f"Over {counted(tests.years, 'year')}, the event rate was {figure(ratings.event_rate, 'share')} "
            f"against a mean PD of {figure(ratings.mean_pd, 'share')}. If the PDs are right, the chance of "
            f"so "
            f"many events or more is "
            f"{figure(self._find.value('vasicek_p'), 'number', limits=[tests.limit])}, "
            "allowing for the economy."
        )

    def correlations(self) -> list[tuple[str, str]]:
        tests = self._record.back_tests
        assert tests
        source = "from the plan" if tests.correlation_stated else "the default"
        suggested = "Not known: that needs three years with events"
        if estimate := tests.suggested_correlation:
            suggested = (
                f"{estimate.value:g} ({self._say.confidence} interval {estimate.low:g} to {estimate.high:g})"
            )
        if (self._find.value("vasicek_p") or 0) >= tests.limit:
            turning = f"It would fail below {tests.turning_correlation}"
            otherwise = "There is none: it passes even if events are independent"
        else:
            turning, otherwise = f"It would pass above {tests.turning_correlation}", "There is none up to 0.5"
        rows = [
            ("Used", f"{tests.asset_correlation:g}, {source}"),
            ("Suggested by the years", suggested),
            (
                f"At which the level’s light changes (p = {tests.limit:g})",
                otherwise if tests.turning_correlation is None else turning,
            ),
        ]
        return [(name, self._say.words(text)) for name, text in rows]

    def columns(self) -> list[Column]:
        """Return the latest periods. A missing year keeps its place, so that it is seen to be missing."""
        tests = self._record.back_tests
        if not (tests and tests.periods and self.time):
            return []
        by_period = {results.period: results for results in tests.periods}
        missing = self.time.empty if self.time.kind == "year" else []
        periods = sorted([*filter(None, self.time.values), *missing])
        return [Column(period, by_period.get(period)) for period in periods][-MOST_PERIODS:]

    def tables(self) -> list[list[Column]]:
        """Split the periods evenly among as few tables as will hold them."""
        columns = self.columns()
        count = -(-len(columns) // PERIODS_ACROSS)
        return [columns[len(columns) * at // count : len(columns) * (at + 1) // count] for at in range(count)]

    def p_value(self, test: Measurement | None) -> str:
        """Word a p-value for a narrow column. In a good year the ECB's is 1 to many digits."""
        if test is None or test.value is None:
            return "\u2013"
        return ">0.999" if 0.999 < test.value < 1 else self._say.value(test)

    def grade_light(self, cell: GradeInPeriod) -> Light | None:
        p_values = {"relative_grade_p": cell.relative_grade_p, "jeffreys_p": cell.jeffreys_p}
        return self._light(p_values, cell.events, self._grade_column)

    def period_light(self, results: PeriodGrades) -> Light | None:
        assert self.time
        measured = (
            self._find.one(name, self.time.column, results.period) for name in ("vasicek_p", "jeffreys_p")
        )
        p_values = {test.metric: test.value for test in measured if test and test.value is not None}
        return self._light(p_values, sum(cell.events for cell in results.grades), None)

    def _light(self, p_values: dict[str, float], events: int, column: str | None) -> Light | None:
        """Hold one period's p-values against the policy's limits on them, if it has any."""
        rules = [(rule, p) for name, p in p_values.items() if (rule := self._find.requirement(name, column))]
        if not rules:
            return None
        if events and any(p < (rule.at_least or 0) for rule, p in rules):
            return "red"
        warned = any(rule.warn and p < (rule.warn.at_least or 0) for rule, p in rules)
        return "amber" if events and warned else "green"

"""What the report shows and says of a rating system."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from governance.formatting import counted, figure, listed
from governance.record import Finding, Record
from governance.record.ratings import GradeRow
from governance.record.results import Light
from governance.report.layout.axes import QUARTERS
from governance.report.layout.canvas import Chart
from governance.report.lookup import Lookup
from governance.report.sections.base import Presenter
from governance.report.wording import Wording, clipped, percent

_MOST_NAMED, _TICK_CHARACTERS, _LEAST_SHOWN = 8, 40, 1e-5
_BACK_TESTS = ("vasicek_p", "relative_grade_p", "jeffreys_p", "binomial_p")
_WORST_FIRST: tuple[Light, ...] = ("red", "grey", "amber", "green")


@dataclass(frozen=True)
class Flow:
    """One row of the migration matrix, with its cells as shares of the grade."""

    grade: str
    started: int
    cells: list[tuple[float, bool]]
    """Each with whether it is clearly fuller than its neighbour nearer the diagonal."""
    up: float
    same: float
    down: float
    defaulted: float
    left: float


class RatingsPresenter(Presenter):
    def __init__(self, record: Record, say: Wording, find: Lookup) -> None:
        super().__init__(record, say, find)
        self._grades = record.ratings.grades if record.ratings else []
        self.column = next(
            (division.column for division in record.divisions if division.kind == "grades"), None
        )
        self.level = round(1 - record.policy.confidence, 10)
        self.rules = self._rules(self.column)
        """The requirements that give each grade its light."""

    def _rules(self, column: str | None) -> list[Finding]:
        return [rule for metric in _BACK_TESTS if (rule := self._find.requirement(metric, column))]

    def pd(self, value: float) -> str:
        """Word a PD with as many decimals as the master scale has, so that a column of them lines up."""
        decimals = max(len(percent(row.pd).rstrip("%").partition(".")[2]) for row in self._grades)
        return f"{100 * value:.{min(max(decimals, 2), 4)}f}%"

    def light(self, grade: str | None = None) -> Light | None:
        """Return the worst light that the back-tests give a grade, or the portfolio."""
        lights = {
            result.light
            for rule in (self._rules(None) if grade is None else self.rules)
            for result in rule.checks
            if (result.measurement.segment and result.measurement.segment.value) == grade
        }
        return next((light for light in _WORST_FIRST if light in lights), None)

    def has_own_table(self) -> bool:
        """Whether the policy asks more of each grade than the table of grades shows."""
        shown = (None, "jeffreys_p", "binomial_p", "prudent_pd", "relative_grade_p", "heterogeneity_p")
        return any(
            finding.each == self.column and finding.metric not in shown for finding in self._record.findings
        )

    def back_tests(self) -> str:
        tests = [(row, self._find.one("jeffreys_p", self.column, row.grade)) for row in self._grades]
        p = [
            (row, measurement.value)
            for row, measurement in tests
            if measurement and measurement.value is not None
        ]
        low = [row for row, value in p if value < self.level]
        high = [row for row, value in p if value > 1 - self.level]
        text = self._say.words(
            f"At the {percent(self.level)} level, the Jeffreys test finds the PD too low in "
        )
        text += f"{len(low)} of {counted(len(p), 'grade')}: {_grade_names(low)}." if low else "no grade."
        return text + (
            f" The opposite one-sided test finds the PD too high in {_grade_names(high)}." if high else ""
        )

    def order(self) -> str:
        rated = [row for row in self._grades if row.event_rate is not None]
        falls = [(a, b) for a, b in pairwise(rated) if (b.event_rate or 0) < (a.event_rate or 0)]
        if not falls:
            return self._say.words("The event rate never falls from one grade to the next.")
        clear = [b for a, b in falls if (b.high or 1) < (a.low or 0)]
        text = self._say.words("The event rate is below that of the next safer grade in ")
        text += _grade_names([b for _, b in falls])
        return text + (
            f"; in {_grade_names(clear)} the intervals do not meet." if clear else ", but the intervals meet."
        )

    def concentration(self) -> str:
        own, index = self._record.ratings, self._find.value("herfindahl")
        if own is None or index is None:
            return ""
        largest, show = (
            max(own.grades, key=lambda row: row.share),
            partial(self._say.figure, metric="herfindahl"),
        )
        text = f"The Herfindahl index is {show(index)}"
        if own.exposure_herfindahl is not None:
            text += f" by number and {show(own.exposure_herfindahl)} by exposure"
        text += ", where 0 is an even spread and 1 is a single grade."
        if own.reference_herfindahl is not None:
            text += f" In the reference it was {show(own.reference_herfindahl)}"
            p = own.concentration_p
            text += (
                "."
                if p is None
                else f"; the ECB's test of a rise, a weak one, gives p = {figure(p, 'number')}."
            )
        return (
            f"The fullest grade, {_grade_names([largest])}, holds {figure(largest.share, 'share')}. "
            + self._say.words(text)
        )

    def cap(self) -> Chart:
        own, colours = self._record.ratings, self._colours
        assert own is not None
        with self._canvas("CAP curve") as chart:
            x, y = [0, *(p.share_of_rows for p in own.cap)], [0, *(p.share_of_events for p in own.cap)]
            chart.line(x, y, "Holdout", colours.accent)
            chart.points(x[1:-1], y[1:-1], None, colours.accent)
            if then := own.reference_cap:
                x, y = [0, *(p.share_of_rows for p in then)], [0, *(p.share_of_events for p in then)]
                chart.line(x, y, "Reference", colours.ink, "dashed")
            chart.line([0, own.event_rate or 0, 1], [0, 1, 1], "Perfect", colours.muted, "mixed")
            chart.line([0, 1], [0, 1], "Chance", colours.muted, "dotted")
            chart.x_axis("Share of obligors, riskiest first", (-0.01, 1), QUARTERS)
            chart.y_axis("Share of events", (0, 1.03), QUARTERS)
            return chart.finish()

    def rates(self) -> Chart:
        grades, colours = self._grades, self._colours
        shown = [rate for row in grades for rate in (row.pd, row.event_rate) if rate]
        floor = math.floor(math.log10(max(min([*shown, 0.1]), _LEAST_SHOWN)))

        def place(rate: float | None) -> float:
            return max(math.log10(rate), floor) if rate else floor

        rated = [(at, row) for at, row in enumerate(grades) if row.event_rate is not None]
        with self._canvas("Event rate and PD, by grade") as chart:
            chart.line(range(len(grades)), [place(row.pd) for row in grades], "PD", colours.ink, "dashed")
            chart.whiskers([(at, place(row.low), place(row.high)) for at, row in rated], colours.accent)
            hit = [(at, place(row.event_rate)) for at, row in rated if row.events]
            label = f"Event rate, with its {self._say.confidence} interval"
            chart.points([x for x, _ in hit], [y for _, y in hit], label, colours.accent)
            clean = [at for at, row in rated if not row.events]
            chart.points(clean, [floor] * len(clean), "No event", colours.accent, "v", hollow=True)
            names = [clipped(row.grade, 6, 2) for row in grades]
            every = math.ceil(len(names) * (max(map(len, names)) + 1) / _TICK_CHARACTERS)
            chart.x_axis("Grade", (-0.5, len(names) - 0.5), dict(list(enumerate(names))[::every]))
            ticks = {float(power): percent(10.0**power) for power in range(floor, 1)}
            chart.y_axis("Rate (log scale)", (floor, 0), ticks)
            return chart.finish()

    def flows(self) -> list[Flow]:
        """Return a row of the migration matrix for each grade that had obligors in the reference."""
        migration = self._record.migration
        assert migration is not None
        moves, flows = {(move.before, move.after): move for move in migration.moves}, []
        for at, cohort in enumerate(migration.cohorts):
            if not (size := cohort.started):
                continue
            row = [moves.get((cohort.grade, other.grade)) for other in migration.cohorts]
            counts = [move.obligors if move else 0 for move in row]
            odd = [bool(move and move.p_value is not None and move.p_value < self.level) for move in row]
            parts = (sum(counts[:at]), counts[at], sum(counts[at + 1 :]), cohort.defaulted, cohort.left)
            cells = [(count / size, marked) for count, marked in zip(counts, odd, strict=True)]
            flows.append(Flow(cohort.grade, size, cells, *(part / size for part in parts)))
        return flows

    @staticmethod
    def cell(share: float, decimals: int) -> str:
        least = 10.0**-decimals
        return (
            "·" if not share else f"<{least:g}" if 100 * share < least / 2 else f"{100 * share:.{decimals}f}"
        )

    def movement(self) -> str:
        migration, flows = self._record.migration, self.flows()
        assert migration is not None
        started = sum(flow.started for flow in flows)
        up, same, down, defaulted, left = (
            figure(sum(getattr(flow, part) * flow.started for flow in flows) / started, "share")
            for part in ("up", "same", "down", "defaulted", "left")
        )
        parts = [f"{same} kept their grade", f"{down} were downgraded", f"{up} were upgraded"]
        if migration.labelled:
            parts.append(f"{defaulted} defaulted")
        parts.append(f"{left} left")
        start, end = self.migration_ends()
        text = f"Of the {counted(started, 'obligor')} in {start}, {listed(parts)}."
        new = f" {end[0].upper()}{end[1:]} has {counted(migration.new, 'new one')}." if migration.new else ""
        return self._say.words(text + new)

    def migration_ends(self) -> tuple[str, str]:
        """Name what the matrix runs from and to."""
        if self._record.migration and (steps := self._record.migration.periods):
            return steps[-1].start, steps[-1].end
        return self._say.words("the reference"), self._say.words("the holdout")


def _grade_names(rows: list[GradeRow]) -> str:
    return listed((clipped(row.grade, 40, 12) for row in rows), most=_MOST_NAMED)

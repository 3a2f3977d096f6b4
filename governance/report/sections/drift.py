"""The section on drift: the score, each feature, and each segment and period."""

import math
from functools import cached_property

from governance.formatting import listed
from governance.record import Division, Measurement, Segment
from governance.record.drift import Moved
from governance.report.layout.axes import spaced_labels
from governance.report.layout.canvas import Chart
from governance.report.sections.base import (
    Presenter,
    leading_features,
)
from governance.report.wording import clipped, percent

_DRIFT = ("score_psi", "feature_psi", "missing_share_change", "alert_rate_shift", "new_category_share")
_ROWS = 15


class DriftPresenter(Presenter):
    shown_features = staticmethod(leading_features)

    @cached_property
    def _moved(self) -> dict[Segment, Moved]:
        reference = self._record.reference
        return {moved.segment: moved for moved in (reference.moved if reference else ())}

    def score_chart(self) -> Chart:
        """Draw the share of rows on the risky side of each cut: the tail is where alerts are made."""
        reference, colours = self._record.reference, self._colours
        assert reference is not None
        edges, sides = reference.score_edges, (reference.reference_shares, reference.holdout_shares)
        scores, cuts = self._say.scores, range(1, len(edges) + 1)
        safer = scores.safer and not scores.charts_probability
        then, now = ([sum(shares[:cut] if safer else shares[cut:]) for cut in cuts] for shares in sides)
        floor = math.floor(math.log10(min([0.1, *(share for share in then + now if share > 0)])))
        x = range(len(edges))
        with self._canvas("Scores in the holdout and in the reference") as chart:
            y = [math.log10(share) if share > 0 else floor for share in then]
            chart.line(x, y, "Reference", colours.ink, "dashed")
            y = [math.log10(share) if share > 0 else floor for share in now]
            chart.line(x, y, None, colours.accent)
            chart.points(x, y, "Holdout", colours.accent)
            ticks = spaced_labels([f"{edge:.2g}" if abs(edge) < 10 else f"{edge:.0f}" for edge in edges])
            chart.x_axis(
                f"{scores.charted_unit}, at the cuts between the reference's bins",
                (-0.5, max(len(edges), 1) - 0.5),
                ticks,
            )
            decades = {float(power): percent(10.0**power) for power in range(floor, 1)}
            chart.y_axis(f"Rows in {'lower' if safer else 'higher'} bins (log scale)", (floor, 0), decades)
            return chart.finish()

    def tabled_divisions(self) -> list[Division]:
        """Return the columns to tabulate: those that drifted or are limited, or all if labels are due."""
        measured = [
            division for division in self._record.divisions if self._find.across("score_psi", division)
        ]
        moved = {segment.column for segment in self._moved}
        limited = {
            check.measurement.segment.column
            for finding in self._record.findings
            for check in finding.checks[:1]
            if finding.metric in _DRIFT and check.measurement.segment
        }
        waiting = bool(self._record.labels or self._record.holdout.unlabelled_rows)
        return [division for division in measured if waiting or division.column in moved | limited]

    def summary(self) -> str:
        sentences, steady = [], []
        for division in self._record.divisions:
            moved = [segment.value for segment in self._moved if segment.column == division.column]
            noun = division.kind if division == self.periods else division.column
            if moved:
                names = [
                    clipped(self._say.group(value), 40, 12) for value in division.values if value in moved
                ]
                whole = f"{len(division.values):,} " + (
                    f"{noun}s" if division == self.periods else f"values of {division.column}"
                )
                verb = "has" if len(moved) == 1 else "have"
                sentences.append(f"Of {whole}, {listed(names, most=5)} {verb} clearly moved.")
            elif self._find.across("score_psi", division) and not self._uses_whole_reference(division):
                steady.append(noun)
        if steady:
            sentences.append(f"Taken by {listed(steady)}, no group has clearly moved.")
        return " ".join(sentences)

    def compared_with(self, division: Division) -> str:
        if division == self.periods:
            return f"Each {division.kind} is compared with the whole reference."
        if self._uses_whole_reference(division):
            return "The reference lacks this column, so each value is compared with all of it."
        return "Each value is compared with its own rows in the reference or, if it is new, with all of it."

    def shown_values(self, division: Division) -> list[str | None]:
        """Return all the values, or else those that fail, have moved, or have the highest low end of PSI."""
        most = max(min(_ROWS, 4 * _ROWS // len(self.tabled_divisions())), 3)
        checks = (
            check for finding in self._record.findings if finding.metric in _DRIFT for check in finding.checks
        )
        failing = {check.measurement.segment for check in checks if check.status == "fail"}

        def rank(value: str | None) -> tuple[bool, bool, float, float]:
            lookups = (self._find.one(metric, division.column, value) for metric in _DRIFT[:2])
            psis = [psi for psi in lookups if psi]
            low, size = max(psi.low or 0 for psi in psis), max(psi.value or 0 for psi in psis)
            return psis[0].segment not in failing, psis[0].segment not in self._moved, -low, -size

        worst = sorted(division.values, key=rank)[:most]
        return worst if division.kind == "values" else [value for value in division.values if value in worst]

    def what_moved(self, measurement: Measurement) -> str:
        """Name what has clearly moved in this measurement's segment."""
        moved = self._moved.get(measurement.segment) if measurement.segment else None
        if moved is None:
            return "–"
        features = [clipped(name, 30, 8) for name in moved.features[:3]]
        return ", ".join(["the score", *features] if moved.score else features)

    def _uses_whole_reference(self, division: Division) -> bool:
        drift = self._record.reference
        return division != self.periods and not (drift and division.column in drift.segment_columns)

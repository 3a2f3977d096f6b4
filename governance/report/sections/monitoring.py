"""What the sections on drift by segment, estimates and labels show."""

import math
from itertools import groupby

from governance.formatting import counted, figure
from governance.record import Division, Measurement, Record
from governance.record.monitoring import LabelCount
from governance.report.layout.canvas import Chart, canvas
from governance.report.layout.palette import Palette
from governance.report.lookup import Lookup
from governance.report.sections.charts import spaced_labels, with_gaps
from governance.report.wording import Wording, clipped, listed

_OUTCOMES = {f"estimated_{name}": name for name in ("roc_auc", "pr_auc", "precision", "recall")}
_DRIFT = ("score_psi", "feature_psi", "missing_share_change", "alert_rate_shift", "new_category_share")
_ROWS = 15


class Monitoring:
    def __init__(self, record: Record, say: Wording, find: Lookup, colours: Palette) -> None:
        self._record, self._say, self._find, self._colours = record, say, find, colours
        self._moved = {one.segment: one for one in (record.reference.moved if record.reference else ())}
        self.periods = next((one for one in record.divisions if one.is_time), None)

    def drift_tables(self) -> list[Division]:
        """Return the columns whose drift earns a table: where it shows, is limited, or is all there is."""
        measured = [one for one in self._record.divisions if self._find.across("score_psi", one)]
        moved = {segment.column for segment in self._moved}
        limited = {
            check.measurement.segment.column
            for finding in self._record.findings
            for check in finding.checks[:1]
            if finding.metric in _DRIFT and check.measurement.segment
        }
        waiting = bool(self._record.labels or self._record.holdout.unlabelled_rows)
        return [one for one in measured if waiting or one.column in moved | limited]

    def drift_summary(self) -> str:
        sentences, steady = [], []
        for division in self._record.divisions:
            moved = [one.value for one in self._moved if one.column == division.column]
            noun = division.kind if division == self.periods else division.column
            if moved:
                names = [clipped(self._say.group(one), 40, 12) for one in division.values if one in moved]
                names[5:] = [f"{len(names) - 5:,} more"] * (len(names) > 5)
                whole = f"{len(division.values):,} " + (
                    f"{noun}s" if division == self.periods else f"values of {division.column}"
                )
                sentences.append(
                    f"Of {whole}, {listed(names)} {'has' if len(moved) == 1 else 'have'} clearly moved."
                )
            elif self._find.across("score_psi", division) and not self._pooled(division):
                steady.append(noun)
        if steady:
            sentences.append(f"Taken by {listed(steady)}, no group has clearly moved.")
        return " ".join(sentences)

    def compared_with(self, division: Division) -> str:
        if division == self.periods:
            return f"Each {division.kind} is compared with the whole reference."
        if self._pooled(division):
            return "The reference lacks this column, so each value is compared with all of it."
        return "Each value is compared with its own rows in the reference or, if it is new, with all of it."

    def drift_values(self, division: Division) -> list[str | None]:
        """Return all the values, or else those that fail, have moved, or surely have the largest PSI."""
        most = max(min(_ROWS, 4 * _ROWS // len(self.drift_tables())), 3)
        checks = (check for one in self._record.findings if one.metric in _DRIFT for check in one.checks)
        failing = {one.measurement.segment for one in checks if one.status == "fail"}

        def rank(value: str | None) -> tuple[bool, bool, float, float]:
            found = [m for name in _DRIFT[:2] if (m := self._find.one(name, division.column, value))]
            low, size = (max(getattr(m, end) or 0 for m in found) for end in ("low", "value"))
            return found[0].segment not in failing, found[0].segment not in self._moved, -low, -size

        worst = sorted(division.values, key=rank)[:most]
        return worst if division.kind == "values" else [value for value in division.values if value in worst]

    def moved(self, found: Measurement) -> str:
        one = self._moved.get(found.segment) if found.segment else None
        return (
            ", ".join(["the score"] * one.score + [clipped(name, 30, 8) for name in one.features[:3]])
            if one
            else "–"
        )

    def estimated(self) -> list[tuple[Measurement, Measurement | None]]:
        """Return each estimate for the whole holdout, with its outcome if there is one."""
        pairs = ((one, self._find.like(one, _OUTCOMES[one.metric])) for one in self._find.show(*_OUTCOMES))
        return [(one, known if known and known.value is not None else None) for one, known in pairs]

    def estimate_trends(self) -> list[str]:
        return [
            name
            for name in _OUTCOMES
            if sum(bool(one and one.value is not None) for one in self._dated(name)) > 1
        ]

    def estimate_chart(self, metric: str) -> Chart:
        assert self.periods
        colours, info, kind = self._colours, self._say.info(_OUTCOMES[metric]), self.periods.kind
        values, lows, highs = (with_gaps(self._dated(metric), end) for end in ("value", "low", "high"))
        outcomes, partial, x = (
            with_gaps(self._dated(_OUTCOMES[metric]), "value"),
            self._partial(),
            range(len(values)),
        )
        title = self._say.info(metric).title
        with canvas(f"{title} by {kind}", colours) as chart:
            chart.line(x, values, "Estimate", colours.accent)
            chart.band(x, lows, highs, f"Its {self._say.confidence} interval", colours.tint)
            for some, label in ((False, "Outcome"), (True, "Outcome on some rows only")):
                known = [at for at in x if not math.isnan(outcomes[at]) and partial[at] == some]
                chart.points(known, [outcomes[at] for at in known], label, colours.ink, "D", hollow=some)
            ends, rule = (-0.5, len(values) - 0.5), self._find.requirement(metric, self.periods.column)
            limits = [rule.at_least] if rule and rule.at_least is not None else []
            for limit in limits:
                chart.line(ends, [limit, limit], "Limit", colours.ink, "dashed")
            chart.x_axis(kind.capitalize(), ends, spaced_labels(self._period_names()))
            drawn = [y for y in (*values, *lows, *highs, *outcomes, *limits) if not math.isnan(y)]
            chart.y_range(
                info.title if any(not math.isnan(y) for y in outcomes) else title,
                drawn,
                share=info.unit == "share",
            )
            return chart.finish()

    def estimate_reading(self, metric: str) -> str:
        """Hold the estimate to the outcome, in the periods whose rows all have labels."""
        assert self.periods
        below, checked, kind = [], 0, self.periods.kind
        above: list[str] = []
        for name, guess, known, partial in zip(
            self._period_names(),
            self._dated(metric),
            self._dated(_OUTCOMES[metric]),
            self._partial(),
            strict=True,
        ):
            if (
                guess
                and guess.low is not None
                and guess.high is not None
                and known
                and known.value is not None
                and not partial
            ):
                checked += 1
                below += [name] * (known.value < guess.low)
                above += [name] * (known.value > guess.high)
        if not checked:
            return f"No {kind} has all its labels and an interval to check them against."
        inside = checked - len(below) - len(above)
        text = f"The outcome is inside the interval in {inside:,} of {counted(checked, kind)} with all labels"
        missed = [
            f"{side} it in {listed(some) if len(some) < 4 else len(some)}"
            for side, some in (("below", below), ("above", above))
            if some
        ]
        return ", ".join([text, *missed]) + "."

    def label_rows(self) -> list[LabelCount]:
        """With many periods, join the neighbours that are alike, and then the earliest."""
        counts = self._record.labels
        if len(counts) <= _ROWS:
            return counts

        def state(one: LabelCount) -> object:
            return bool(one.labelled) if one.period and one.labelled in (0, one.rows) else one.period

        runs = [list(run) for _, run in groupby(counts, key=state)]
        earliest = [one for run in runs[: 1 - _ROWS] for one in run]
        return [self._joined(run) for run in (earliest, *runs[1 - _ROWS :]) if run]

    def label_summary(self) -> str:
        counts = self._record.labels
        rows, labelled = sum(one.rows for one in counts), sum(one.labelled for one in counts)
        if not labelled:
            return f"None of the {counted(rows, 'row')} has a label yet."
        share = figure(labelled / rows, "share", limits=[1])
        return (
            f"{labelled:,} of {counted(rows, 'row')} ({share}) have a label. "
            "What needs labels was measured on those alone, and the rest on every row."
        )

    def _pooled(self, division: Division) -> bool:
        drift = self._record.reference
        return division != self.periods and not (drift and division.column in drift.segment_columns)

    def _period_names(self) -> list[str]:
        return [value for value in self.periods.values if value is not None] if self.periods else []

    def _dated(self, metric: str) -> list[Measurement | None]:
        column = self.periods.column if self.periods else None
        return [self._find.one(metric, column, name) for name in self._period_names()]

    def _partial(self) -> list[bool]:
        short = {one.period for one in self._record.labels if one.labelled < one.rows}
        return [name in short for name in self._period_names()]

    @staticmethod
    def _joined(run: list[LabelCount]) -> LabelCount:
        sums = {
            name: sum(getattr(one, name) for one in run)
            for name in ("rows", "labelled", "immature", "events")
        }
        return LabelCount(period=f"{run[0].period} to {run[-1].period}", **sums) if run[1:] else run[0]

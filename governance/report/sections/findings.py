"""The findings, on page one, in their own section and in the summaries."""

import math
from collections.abc import Sequence
from functools import cached_property

from governance.formatting import listed
from governance.record import Finding, Judgement, Measurement
from governance.report.sections.base import (
    Presenter,
    rows_per_table,
)
from governance.report.sections.challenger import own_value
from governance.report.sections.front import Front
from governance.report.verdict import worst_first
from governance.report.wording import clipped

_CHECK_ROWS = 72
"""The rows that all the tables of unmet segments share."""
_MEANINGS = {
    "recall": "of events are caught",
    "precision": "of alerts are events",
    "alert_rate": "of rows raise an alert",
    "net_utility": "gained after costs, over having no model",
    "gini": "Gini: 0 is chance, and 1 a perfect ranking",
    "observed_expected": "events for each one expected",
}


class FindingsPresenter(Presenter):
    @cached_property
    def _tables_of_segments(self) -> int:
        return sum(bool(finding.each and self.unmet(finding)) for finding in self._record.findings)

    def headlines(self) -> list[tuple[Measurement, str]]:
        """Return up to four figures for page one, each with what it means."""
        cut = self._say.scores.is_cut and self._find.value("recall") is not None
        first = ["recall", "precision", "alert_rate", "net_utility", "observed_expected"] if cut else []
        ranking = ["gini", "ks"] if self._record.look.words == "credit" else ["roc_auc", "pr_auc"]
        if cut and self._record.look.words == "credit":
            first = ["gini", "observed_expected", "alert_rate", "recall"]
        rest = ["observed_expected", "alert_rate", "score_psi", "estimated_roc_auc", "estimated_recall"]
        candidates = (self._find.one(metric) for metric in dict.fromkeys([*first, *ranking, *rest]))
        usual = [(m, self._meaning(m.metric)) for m in candidates if m and m.value is not None]
        return [*self._gains_over_baseline(), *usual][:4]

    def _meaning(self, metric: str) -> str:
        meaning = _MEANINGS.get(metric, "")
        if self._record.model.thresholds and metric in ("recall", "precision", "alert_rate", "net_utility"):
            meaning += " at the main threshold"
        return self._say.words(meaning) or self._say.info(metric).title

    def _gains_over_baseline(self) -> list[tuple[Measurement, str]]:
        """Return up to two gains, led by those that the policy limits."""
        if not (self._record.challenger and self._record.challenger.baseline):
            return []
        judged = [check.measurement for finding in self._record.findings for check in finding.checks[:1]]
        usual = ["roc_auc_gain", "recall_gain_at_budget"][:: 1 if self._record.look.words == "credit" else -1]
        gains: dict[str, tuple[Measurement, str]] = {}
        for gain in [*judged, *map(self._find.one, [usual[0], "net_utility_gain", usual[1]])]:
            if gain and gain.compared and gain.segment is None:
                old, new = (own_value(self._say, gain, value) for value in gain.compared)
                meaning = f"{self._say.title(gain)}, from the baseline’s {old} to {new}"
                gains.setdefault(gain.metric, (gain, meaning))
        return list(gains.values())[:2]

    def explained(self, front: Front | None) -> list[Finding]:
        """Return the findings of which there is more to say than page one does."""
        return [
            finding
            for finding in worst_first(self._record.findings)
            if not (front and front.tells(finding)) or finding.rationale or finding.min_events > 1
        ]

    @staticmethod
    def unmet(finding: Finding) -> list[Judgement]:
        return [check for check in finding.checks if check.light != "green"]

    def worst_unmet(self, finding: Finding) -> list[Judgement]:
        """Return the worst of the segments that miss a requirement."""
        return self.unmet(finding)[: min(rows_per_table(_CHECK_ROWS, self._tables_of_segments), 12)]

    def segments_by_light(self, finding: Finding, characters: int = 200) -> list[tuple[str, str]]:
        """Name the segments under each light but green. No red grade is left out."""
        if not (finding.each and finding.checks[1:]):
            return []
        grades = {d.column: d.values for d in self._record.divisions if d.kind == "grades"}.get(finding.each)
        checks, by_light = finding.checks, []
        if grades:
            places = {grade: place for place, grade in enumerate(grades)}
            checks = sorted(checks, key=lambda c: places[s.value] if (s := c.measurement.segment) else 0)
        for light in ("red", "amber", "grey"):
            if in_light := [check for check in checks if check.light == light]:
                room = characters // 3 if light != "red" else math.inf if grades else characters
                by_light.append((light, self.segment_names(in_light, room)))
        return by_light

    def unmet_columns(self, finding: Finding) -> str:
        """Of several fairness attributes, name only those that have a group which is not green."""
        segments = (check.measurement.segment for check in self.unmet(finding))
        columns = listed(dict.fromkeys(segment.column for segment in segments if segment))
        return self._say.each(finding) if columns in ("", finding.each) else columns

    def lights_text(self, finding: Finding) -> str:
        return " ".join(f"{light.capitalize()}: {names}." for light, names in self.segments_by_light(finding))

    def segment_names(self, checks: Sequence[Judgement], characters: float) -> str:
        """Name as many of these segments as fit, and count the others."""
        names: list[str] = []
        for check in checks:
            segment = check.measurement.segment
            name = clipped(self._say.group(segment.value if segment else None), 40, 12)
            if (characters := characters - len(name) - 2) < 0 and names:
                return listed([*names, f"{len(checks) - len(names):,} more"])
            names.append(name)
        return listed(names)

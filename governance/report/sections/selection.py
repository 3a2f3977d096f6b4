"""Which rows a long table shows: the failing and the worst. The record and the workbook hold them all."""

import math
from collections import defaultdict
from collections.abc import Sequence

from governance.record import ColumnFacts, Division, Finding, Judgement, Measurement, Record, Segment
from governance.report.lookup import Lookup
from governance.report.sections.front import Front
from governance.report.verdict import worst_first
from governance.report.wording import Wording, clipped, listed

# The rows that all the tables of one kind share, and the fewest and the most in one table.
_SEGMENT_ROWS, _CHECK_ROWS, _FEWEST, _MOST = 120, 72, 3, 24
_FEATURES = 15
_MEANINGS = {
    "recall": "of events are caught",
    "precision": "of alerts are events",
    "alert_rate": "of rows raise an alert",
    "net_utility": "net utility, over no model",
    "observed_expected": "events for each one expected",
}
_USES = {"fairness.attribute": "fairness groups", "holdout.segments": "segments", "the model": "feature"}
# Guards against overflow, which tell a reader nothing unless a row broke them.
_GUARDS = ("at most 1e18", "at most 1e18 on an event", "from 1e-12 to 1e12")


class Selection:
    def __init__(self, record: Record, say: Wording, find: Lookup) -> None:
        self._record, self._say, self._find = record, say, find
        self._tables_of_segments = sum(
            bool(finding.each and self.unmet(finding)) for finding in record.findings
        )

    def metrics(self, division: Division) -> list[str]:
        """Return up to four metrics that have values, led by those that the policy limits."""
        usual = ["recall", "precision", "pr_auc", "observed_expected", "roc_auc", "alert_rate", "score_psi"]
        if self._record.look.words == "credit":
            usual = ["gini", "observed_expected", "alert_rate", *usual]
        return self._find.known([*self._find.limited(division)[:3], *usual], division)[:4]

    def comparisons(self, division: Division) -> list[str]:
        """Return the comparisons of groups that have values, led by those that the policy limits."""
        names = ("approval_ratio", "alert_rate_ratio", "recall_gap", "false_alert_rate_gap")
        known = self._find.known([*names, "observed_expected_ratio"], division)
        return sorted(known, key=lambda name: not self._find.requirement(name, division.column))

    def trends(self, division: Division) -> list[str]:
        """Return up to four metrics to chart. One needs a value in two periods, or it would be a dot."""
        usual = ("recall", "precision", "alert_rate", "observed_expected", "roc_auc", "score_psi")
        names = dict.fromkeys([*self._find.limited(division)[:2], *self._missed(division), *usual])
        dated = division.model_copy(update={"values": [v for v in division.values if v is not None]})
        return [name for name in names if self._find.across(name, dated)[1:]][:4]

    def _missed(self, division: Division) -> list[str]:
        """Return the metrics that pass on all rows, but whose limit a period's whole interval misses."""
        if all(
            one.topic not in ("periods_unjudged", "latest_period_misses", "blind_periods")
            for one in self._record.caveats
        ):
            return []
        return [
            found.metric
            for rule in self._record.findings
            if rule.metric and rule.status == "pass" and not rule.each
            if self._say.info(rule.metric).unit in ("share", "number")
            for found in self._find.across(rule.metric, division)
            if (rule.at_least is not None and found.high is not None and found.high < rule.at_least)
            or (rule.at_most is not None and found.low is not None and found.low > rule.at_most)
        ]

    def values(self, division: Division, metric: str) -> list[str | None]:
        """Return all the values, or else those that miss a limit and then the most clearly bad."""
        most = _share(_SEGMENT_ROWS, len(self._record.divisions))
        if len(division.values) <= most:
            return division.values
        checks = (check for finding in self._record.findings for check in finding.checks)
        failing = {check.measurement.segment for check in checks if check.status == "fail"}

        def rank(value: str | None) -> tuple[bool, float]:
            fails = Segment(column=division.column, value=value) in failing
            return not fails, self._best_case(self._find.one(metric, division.column, value))

        worst = sorted(division.values, key=rank)[: min(most, 15)]
        return worst if division.kind == "values" else [value for value in division.values if value in worst]

    def explained(self, front: Front | None) -> list[Finding]:
        """Return the findings of which there is more to say than page one does."""
        return [
            one
            for one in worst_first(self._record.findings)
            if not (front and front.tells(one)) or one.rationale or one.min_events > 1
        ]

    @staticmethod
    def unmet(finding: Finding) -> list[Judgement]:
        return [check for check in finding.checks if check.light != "green"]

    def lit(self, finding: Finding, characters: int = 200) -> list[tuple[str, str]]:
        """Name the segments under each light but green. No red grade is left out."""
        if not (finding.each and finding.checks[1:]):
            return []
        grades = {d.column: d.values for d in self._record.divisions if d.kind == "grades"}.get(finding.each)
        checks, lit = finding.checks, []
        if grades:
            places = {grade: place for place, grade in enumerate(grades)}
            checks = sorted(checks, key=lambda c: places[s.value] if (s := c.measurement.segment) else 0)
        for light in ("red", "amber", "grey"):
            if some := [check for check in checks if check.light == light]:
                room = characters // 3 if light != "red" else math.inf if grades else characters
                lit.append((light, self.named(some, room)))
        return lit

    def lit_columns(self, finding: Finding) -> str:
        """Of several fairness attributes, name only those that have a group which is not green."""
        segments = (check.measurement.segment for check in self.unmet(finding))
        columns = listed(dict.fromkeys(one.column for one in segments if one))
        return self._say.each(finding) if columns in ("", finding.each) else columns

    def lit_text(self, finding: Finding) -> str:
        return " ".join(f"{light.capitalize()}: {names}." for light, names in self.lit(finding))

    def headlines(self) -> list[tuple[Measurement, str]]:
        """Return up to four figures for page one, each with what it means."""
        cut = self._say.scores.is_cut and self._find.value("recall") is not None
        first = ["recall", "precision", "alert_rate", "net_utility", "observed_expected"] if cut else []
        ranking = ["gini", "ks"] if self._record.look.words == "credit" else ["roc_auc", "pr_auc"]
        if cut and self._record.look.words == "credit":
            first = ["gini", "observed_expected", "alert_rate", "recall"]
        rest = ["observed_expected", "alert_rate", "score_psi", "estimated_roc_auc", "estimated_recall"]
        found = (self._find.one(metric) for metric in dict.fromkeys([*first, *ranking, *rest]))
        return [
            (m, self._say.words(_MEANINGS.get(m.metric, "")) or self._say.info(m.metric).title)
            for m in found
            if m and m.value is not None
        ][:4]

    def checks(self, finding: Finding) -> list[Judgement]:
        """Return the worst of the segments that miss a requirement."""
        return self.unmet(finding)[: min(_share(_CHECK_ROWS, self._tables_of_segments), 12)]

    def named(self, checks: Sequence[Judgement], characters: float) -> str:
        """Name as many of these segments as fit, and count the others."""
        names: list[str] = []
        for check in checks:
            segment = check.measurement.segment
            name = clipped(self._say.group(segment.value if segment else None), 40, 12)
            if (characters := characters - len(name) - 2) < 0 and names:
                return listed([*names, f"{len(checks) - len(names):,} more"])
            names.append(name)
        return listed(names)

    @staticmethod
    def features(first: dict[str, Measurement], *others: dict[str, Measurement]) -> list[str]:
        """Return the leading features of the first ranking, and the few that lead each other one."""
        if len(first) <= _FEATURES + 5:
            return list(first)
        chosen = {*list(first)[:_FEATURES]}
        chosen |= {name for other in others for name, found in list(other.items())[:8] if found.value}
        return [name for name in first if name in chosen]

    def columns(self) -> list[list[ColumnFacts]]:
        """Group the holdout's columns that were treated alike, with their uses and rules in plain words."""
        groups: defaultdict[object, list[ColumnFacts]] = defaultdict(list)
        for column in self._record.holdout.columns:
            uses = [self._say.words(_USES.get(use) or _plain_key(use)) for use in column.used_by]
            rules = [self.rule(rule) for rule in column.rules if rule not in _GUARDS]
            plain = column.model_copy(update={"used_by": uses, "rules": rules})
            groups[column.type, *uses, *rules].append(plain)
        return list(groups.values())

    def rule(self, text: str) -> str:
        if text in _GUARDS:
            return "a size that can be calculated with"
        if text.startswith(("one of ", "a match for ")):
            return text
        return self._say.words(text.removesuffix(" (not empty, null or NaN)"))

    def _best_case(self, found: Measurement | None) -> float:
        """How good a value could be, so that one unlucky event does not make a segment the worst."""
        if found is None or found.value is None:
            return math.inf
        info = self._say.info(found.metric)
        low, high = (found.value if end is None else end for end in (found.low, found.high))
        if info.target is not None:
            return min(info.target - low, high - info.target)
        return high if info.better == "higher" else -low


def _share(rows: int, tables: int) -> int:
    return min(max(rows // max(tables, 1), _FEWEST), _MOST)


def _plain_key(key: str) -> str:
    """Return 'amount' for holdout.amount, and 'challenger score' for challenger.score."""
    return key.removeprefix("holdout.").removeprefix("model.").replace(".", " ").replace("_", " ")

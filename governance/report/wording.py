"""The words and figures that every format shares, so that no two of them disagree."""

from bisect import bisect_left
from collections import defaultdict
from datetime import UTC, date, datetime

from governance.formatting import confidence_text, counted, figure, limits_text, shortened
from governance.record import Finding, Measurement, MetricInfo, Record, Segment
from governance.record.vocabulary import reword
from governance.report.sections.scores import ScoresPresenter
from governance.report.titles import plain_title

# strftime would follow the locale.
_MONTHS = "January February March April May June July August September October November December"
_OPERATING_POINTS = ("precision", "alert_rate", "fpr")
_UNMET = {"fail": "Not met", "inconclusive": "Not proven", "waived": "Waived", "pass": "Target missed"}
_EVIDENCE = {
    "estimate": "on the estimate",
    "interval": "on the interval",
    "not_rejected": "fails only if clearly missed",
}


def day(when: date) -> str:
    return f"{when.day} {_MONTHS.split()[when.month - 1]} {when.year}"


def in_utc(when: datetime) -> datetime:
    return when.astimezone(UTC) if when.tzinfo else when.replace(tzinfo=UTC)


def moment(when: datetime) -> str:
    return f"{day(in_utc(when))}, {in_utc(when):%H:%M} UTC"


def percent(share: float) -> str:
    """Word a share that someone chose, such as a confidence or a tick, with no spare digits."""
    return f"{share * 100 + 0.0:.10f}".rstrip("0").rstrip(".").replace("-", "−") + "%"


def clipped(text: str, length: int, tail: int = 0) -> str:
    """Shorten text that is given in full elsewhere. Names often differ only in their last characters."""
    return text if len(text) <= length else f"{text[: length - tail - 1].rstrip()}…{text[len(text) - tail :]}"


class Wording:
    """Words one record's measurements. No figure is rounded across any limit that is set on its metric."""

    def __init__(self, record: Record) -> None:
        self._record = record
        limits: defaultdict[str | None, set[float | None]] = defaultdict(set)
        for finding in record.findings:
            warn = finding.warn or finding
            limits[finding.metric] |= {finding.at_least, finding.at_most, warn.at_least, warn.at_most}
        metrics = {finding.id: finding.metric for finding in record.findings}
        for use in record.waivers:
            limits[metrics.get(use.waiver.requirement)].add(use.waiver.worst_value)
        self._limits = {
            metric: sorted(limit for limit in its_limits if limit is not None)
            for metric, its_limits in limits.items()
        }
        self.currency = (record.costs and record.costs.currency) or ""
        self.confidence = percent(record.policy.confidence)
        self.scores = ScoresPresenter(record.model, self.words)
        self.threshold = ScoresPresenter.brief(self.scores.main)
        self.rival = "Baseline" if record.challenger and record.challenger.baseline else "Challenger"
        self.rival_scores = record.challenger and ScoresPresenter(record.challenger.model, self.words)
        self.model = _versioned(record.model.name, record.model.version)
        names_its_version = record.policy.name.endswith(f"@{record.policy.version}")
        self.policy = _versioned(record.policy.name, None if names_its_version else record.policy.version)
        self.holdout = counted(record.holdout.rows_used, "sampled row" if record.weighted else "row")
        labelled = record.holdout.rows_used - record.holdout.unlabelled_rows
        if record.holdout.declined_rows:
            self.holdout += f", {record.holdout.declined_rows:,} of them declined and {labelled:,} labelled,"
        elif record.holdout.unlabelled_rows:
            self.holdout += f", {labelled:,} of them labelled," if labelled else ", none of them labelled"
        if labelled and (events := record.measurement("events")) and events.value is not None:
            self.holdout += self.words(f" with {counted(int(events.value), 'event')}")
        self.holdout = self.holdout.removesuffix(",")
        if (late := record.late_labels) and late.corrected:
            rows = record.holdout.rows_used + record.holdout.immature_rows
            self.holdout = counted(rows, "sampled row" if record.weighted else "row")
            self.holdout += self.words(f" with {counted(late.events, 'event')} so far")

    def words(self, message: str) -> str:
        """Put a message of ours into the reader's words. Users' text in it must be marked as `verbatim`."""
        return reword(message, self._record.look.words)

    def info(self, metric: str) -> MetricInfo:
        known = self._record.glossary.get(metric)
        return known or MetricInfo(title=metric, unit="number", better="neither", definition="")

    def figure(self, value: float | None, metric: str, *, bare: bool = False) -> str:
        """Round a metric's value for print. `bare` leaves out the currency, as beside its value."""
        currency = "" if bare else self.currency
        # Rounding cannot cross a limit without crossing the nearer ones.
        limits = self._limits.get(metric, [])
        place = bisect_left(limits, value or 0)
        nearest = limits[max(place - 2, 0) : place + 2]
        return figure(value, self.info(metric).unit, limits=nearest, currency=currency)

    def value(self, measurement: Measurement | None) -> str:
        if measurement and measurement.bounds:
            least, most = measurement.bounds
            metric = measurement.metric
            return f"{self.figure(least, metric, bare=True)} to {self.figure(most, metric)}"
        return self.figure(measurement.value, measurement.metric) if measurement else "no value"

    def interval(self, measurement: Measurement | None) -> str:
        if measurement is None or measurement.low is None or measurement.high is None:
            return ""
        low, high = (
            self.figure(end, measurement.metric, bare=True) for end in (measurement.low, measurement.high)
        )
        return f"{low.partition(' ')[0]} to {high}"

    def estimate(self, measurement: Measurement | None) -> str:
        """Return the value with its interval, for a sentence."""
        return self.value(measurement) + (f" ({span})" if (span := self.interval(measurement)) else "")

    def title(self, measurement: Measurement) -> str:
        """Return the metric's name with its parameters. A default is left out unless it is a rate."""
        info = self.info(measurement.metric)
        rates = {name: value for name, value in info.defaults.items() if isinstance(value, float)}
        given = {name: value for name, value in (rates | measurement.parameters).items() if value is not None}
        point = next((name for name in given if name in _OPERATING_POINTS), None)
        if point and not info.custom and len(given) == 1 and " at a" in info.title:
            return f"{info.title} of {percent(float(given[point]))}"
        settings = [
            f"{(str if info.custom else self.words)(name.replace('_', ' '))} {self._setting(name, value)}"
            for name, value in given.items()
        ]
        return f"{info.title} ({', '.join(settings)})" if settings else info.title

    def remark(self, measurement: Measurement) -> str | None:
        """Say why there is no value, or which feature the value belongs to."""
        if measurement.bounds:
            return "The least and the most, whatever the declined rows’ outcomes."
        if measurement.value is None:
            return measurement.reason
        if measurement.note and "feature" in self.info(measurement.metric).defaults:
            return f"Largest: {measurement.note}" if measurement.value else None
        return measurement.note

    def requirement(self, finding: Finding) -> str:
        """Return a finding's title: the policy's own, or else one made from its metric and limits."""
        if finding.title:
            return finding.title
        if not (finding.metric and finding.checks):
            name = finding.id.partition(":")[2] or finding.id
            return self.words(f"Built-in check: {name.replace('_', ' ').replace('-', ' ')}")
        info, measurement = self.info(finding.metric), finding.checks[0].measurement
        title = self.words(plain_title(finding, info, self.title(measurement), self.currency))
        if finding.each and f" {self.each(finding)} " not in title:
            title += f", for each {self.each(finding)}"
        elif measurement.segment and not finding.each:
            title += f", where {self.segment(measurement.segment)}"
        return title[0].upper() + title[1:]

    def headline(self, finding: Finding) -> str:
        """Say what is wrong with a finding that is not clear, in a line."""
        if finding.built_in:
            return self.requirement(finding)
        return f"{_UNMET[finding.status]}: “{self.requirement(finding)}”"

    def worst_segment(self, finding: Finding) -> str:
        """Name the segment whose figures stand for a requirement that holds for each."""
        segment = finding.checks[0].measurement.segment if finding.each and finding.checks else None
        return self.group(segment.value) if segment else ""

    def subject(self, finding: Finding) -> str:
        """Say what a finding measured, and on which rows."""
        if not finding.checks:
            return self.info(finding.metric).title if finding.metric else "Built-in check"
        measurement = finding.checks[0].measurement
        if measurement.segment is None:
            return self.title(measurement) + (f", each {self.each(finding)}" if finding.each else "")
        if finding.each:
            worst = self.group(measurement.segment.value)
            return f"{self.title(measurement)}, each {self.each(finding)} (worst: {worst})"
        return f"{self.title(measurement)}, {self.segment(measurement.segment)}"

    def each(self, finding: Finding) -> str:
        """Name what a requirement holds for each of: a column or, for the time, its period."""
        kinds = (
            division.kind
            for division in self._record.divisions
            if division.column == finding.each and division.is_time
        )
        return next(kinds, finding.each or "")

    def period(self, first: date, last: date) -> str:
        """Say from when to when the rows run. Yearly cohorts are dated 1 January, and shown as years."""
        by_year = any(division.kind == "year" for division in self._record.divisions)
        are_cohorts = by_year and all((end.month, end.day) == (1, 1) for end in (first, last))
        return " to ".join(dict.fromkeys(str(end.year) if are_cohorts else day(end) for end in (first, last)))

    def level(self, finding: Finding) -> str:
        """Return the level of a finding's intervals, if sharing it among segments made it differ."""
        shared = finding.checks[0].confidence if finding.checks else None
        return "" if shared is None else confidence_text(shared)

    def judged(self, finding: Finding) -> str:
        """Return a finding's interval, with its level if that is not the policy's."""
        measurement = finding.checks[0].measurement if finding.checks else None
        span, level = self.interval(measurement), self.level(finding)
        return f"{span} at {level}" if span and level else span

    def terms(self, finding: Finding) -> str:
        """Say how a requirement is judged."""
        terms = [
            finding.severity.capitalize(),
            "built in" if finding.built_in else _EVIDENCE[finding.evidence],
        ]
        unit = "event clusters" if self._record.clusters else "events"
        if finding.metric and not self.info(finding.metric).needs_labels:
            unit = "rows"
        terms += [f"{finding.min_events:,}+ {unit}"] if finding.min_events > 1 else []
        return self.words("; ".join(terms))

    def limit(self, finding: Finding) -> str:
        if finding.warn and finding.at_least is None and finding.at_most is None:
            return self._green(finding)
        unit = self.info(finding.metric).unit if finding.metric else "number"
        return limits_text(finding.at_least, finding.at_most, unit, self.currency)

    def warning(self, finding: Finding) -> str:
        """Say what a green light takes, where that is more than a pass."""
        has_limit = finding.at_least is not None or finding.at_most is not None
        return self._green(finding) if finding.warn and has_limit else ""

    def _green(self, finding: Finding) -> str:
        return self.limit(finding.model_copy(update=dict(finding.warn or ()))) + " for green"

    def segment(self, segment: Segment) -> str:
        return f"{segment.column} = {self.group(segment.value)}"

    def quoted(self, measurement: Measurement) -> str:
        return f"\u2018{self.group(measurement.segment.value if measurement.segment else None)}\u2019"

    @staticmethod
    def group(value: str | None) -> str:
        return "(missing)" if value is None else shortened(value) or "(empty)"

    def _setting(self, name: str, value: float | str) -> str:
        """Format a parameter. One named after a metric, such as `precision`, takes that metric's unit."""
        if isinstance(value, str):
            return value
        return percent(value) if self.info(name).unit == "share" else f"{value:.10g}"


def _versioned(name: str, version: str | None) -> str:
    return f"{name}, version {version}" if version else name

"""The record as plain tables: every row that the report shows or leaves out, unrounded."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from governance.record import CheckedSignoff, Measurement, Record
from governance.report import verdict
from governance.report.sections.assessment import Review
from governance.report.wording import Wording, in_utc

Row = dict[str, object]

# The record's parts that have a sheet of their own below, and those that are no table.
_OWN = {
    "findings",
    "measurements",
    "glossary",
    "methods",
    "decision",
    "created",
    "look",
    "format",
    "divisions",
}
_PLAINER = {"views": "other scores", "sample": "sensitivity", "cut_offs": "cut-offs"}
_CURVES = {"precision_recall", "roc"}


@dataclass(frozen=True)
class Figure:
    """A value that is shown in its metric's unit."""

    value: float | None
    unit: str


def sheets(
    record: Record, sha256: str, signoffs: Sequence[CheckedSignoff], review: Review | None
) -> dict[str, list[Row]]:
    """Return each sheet's rows by its title. A new part of the record needs no code here."""
    tables, parts = _Tables(record), _Parts(record)
    sheets: dict[str, list[Row]] = {
        "Summary": tables.summary(sha256, review),
        "Findings": tables.findings(),
        **(_assessment(review) if review else {}),
        "Sign-offs": [_signoff(checked) for checked in signoffs],
        "Checks": tables.checks(),
        "Metrics": [
            tables.measured(m) for m in record.measurements if not m.segment and "feature" not in m.parameters
        ],
        "Segments": tables.segments(),
        "Features": tables.features(),
        **parts.tables,
        "Facts": parts.facts,
        "All measurements": [_where(m) | tables.measured(m) for m in record.measurements],
        "Glossary": [
            {"Key": key, "Metric": info.title, "Better": info.better, "Definition": info.definition}
            for key, info in record.glossary.items()
        ],
        "Methods": [{"Method": name, "Description": text} for name, text in record.methods.items()],
    }
    return {title: rows for title, rows in sheets.items() if rows}


class _Tables:
    def __init__(self, record: Record) -> None:
        self._record, self._say = record, Wording(record)

    def summary(self, sha256: str, review: Review | None) -> list[Row]:
        record, say = self._record, self._say
        facts = {
            "Model": say.model,
            "Policy": say.policy,
            "Policy result": verdict.decision(record),
            "Grounds": verdict.grounds(record),
            **({"Opinion": review.summary, "Assessment": review.standing()} if review else {}),
            "Holdout": say.holdout,
            "Confidence of the intervals": say.confidence,
            "Run (UTC)": in_utc(record.created),
            "Record SHA-256": sha256,
        }
        return [{"Name": name, "Value": value} for name, value in facts.items()]

    def findings(self) -> list[Row]:
        rows: list[Row] = []
        for finding in verdict.worst_first(self._record.findings):
            measurement = verdict.measured(finding)
            rows.append(
                {"Requirement": finding.id, "Light": finding.shown_light, "Status": finding.status}
                | {"Severity": finding.severity, "Title": self._say.requirement(finding)}
                | {
                    "Subject": self._say.subject(finding),
                    **(self._estimate(measurement) if measurement else {}),
                }
                | {"Limit": self._say.limit(finding), "Evidence": finding.evidence.replace("_", " ")}
                | {"Confidence": self._say.level(finding) or self._say.confidence}
                | {f"Warning limit, {end.replace('_', ' ')}": at for end, at in finding.warn or ()}
                | {"Explanation": finding.explanation, "Rationale": finding.rationale}
            )
        return rows

    def checks(self) -> list[Row]:
        return [
            {
                "Requirement": finding.id,
                **_where(check.measurement),
                "Light": check.light,
                "Status": check.status,
                "Events": check.events,
                "Confidence": Figure(check.confidence or self._record.policy.confidence, "share"),
            }
            | self._estimate(check.measurement)
            | {"Shared confidence": check.confidence, "Explanation": check.explanation}
            for finding in verdict.worst_first(self._record.findings)
            for check in finding.checks
        ]

    def measured(self, measurement: Measurement) -> Row:
        note = " ".join(filter(None, [measurement.reason, measurement.note]))
        return {
            "Metric": self._say.title(measurement),
            **self._estimate(measurement),
            "Method": measurement.method,
            "Note": note,
            "Key": measurement.metric,
        }

    def segments(self) -> list[Row]:
        """One row for each value, band, period or grade, in the report's order."""
        groups: dict[tuple[str, str | None], list[Measurement]] = {
            (division.column, value): [] for division in self._record.divisions for value in division.values
        }
        for measurement in self._record.measurements:
            if measurement.segment:
                groups.setdefault((measurement.segment.column, measurement.segment.value), []).append(
                    measurement
                )
        return [
            {"Column": column, "Segment": Wording.group(value)} | self._wide(measurements)
            for (column, value), measurements in groups.items()
        ]

    def features(self) -> list[Row]:
        groups: defaultdict[object, list[Measurement]] = defaultdict(list)
        for measurement in self._record.measurements:
            if not measurement.segment and (feature := measurement.parameters.get("feature")) is not None:
                others = {name: value for name, value in measurement.parameters.items() if name != "feature"}
                groups[feature].append(measurement.model_copy(update={"parameters": others}))
        return [{"Feature": feature} | self._wide(measurements) for feature, measurements in groups.items()]

    def _wide(self, measurements: Iterable[Measurement]) -> Row:
        row: Row = {}
        for measurement in measurements:
            title = self._say.title(measurement)
            for end, figure in self._estimate(measurement).items():
                row[title if end == "Value" else f"{title}, {end.lower()}"] = figure
        return row

    def _estimate(self, measurement: Measurement) -> Row:
        unit = self._say.info(measurement.metric).unit
        return {
            "Value": Figure(measurement.value, unit),
            "Low": Figure(measurement.low, unit),
            "High": Figure(measurement.high, unit),
        }


class _Parts:
    """Every other part of the record: a list of things is a sheet, and a single value is a fact."""

    def __init__(self, record: Record) -> None:
        self._measured = _Tables(record).measured
        self.tables: defaultdict[str, list[Row]] = defaultdict(list)
        self.facts: list[Row] = []
        for name, part in record:
            if name not in _OWN | _CURVES:
                self._add([_PLAINER.get(name, name)], part)

    def _add(self, place: list[str], part: object) -> None:
        if isinstance(part, Measurement):
            self.tables[_title(*place)].append(self._measured(part))
        elif isinstance(part, BaseModel | dict):
            fields = {name: value for name, value in dict(part).items() if name not in _CURVES}
            series = {
                name: value
                for name, value in fields.items()
                if _is_series(value) and isinstance(part, BaseModel)
            }
            for index in range(max(map(len, series.values()), default=0)):
                row = {_title(name): values[index] for name, values in series.items() if values[index:]}
                self.tables[_title(*place)].append(row)
            for name in [name for name in fields if name not in series]:
                self._add([*place, _key(part, name)], fields[name])
        elif _is_table(part):
            self._rows(place, part, {})
        elif part not in (None, [], ()):
            self.facts.append({"Part": _title(*place[:-1]), "Name": _title(place[-1]), "Value": part})

    def _rows(self, place: list[str], items: object, owner: Row) -> None:
        """Add a sheet of rows. A table inside a row gets a sheet too, led by that row's name."""
        assert isinstance(items, list | tuple)
        for number, item in enumerate(items, 1):
            if isinstance(item, list | tuple):
                cells = {"Row": number} | {str(column): cell for column, cell in enumerate(item, 1)}
                self.tables[_title(*place)].append(owner | cells)
                continue
            self.tables[_title(*place)].append(owner | dict(self._cells([], item)))
            for name, inner in dict(item).items():
                if _is_table(inner):
                    self._rows(
                        [*place, name], inner, owner | {_title(place[-1]): getattr(item, "name", number)}
                    )

    def _cells(self, place: list[str], part: object) -> Iterator[tuple[str, object]]:
        if isinstance(part, Measurement):
            cells = _where(part) | self._measured(part)
            yield from ((_title(*place, name.lower()), cell) for name, cell in cells.items())
        elif isinstance(part, BaseModel | dict):
            for name, inner in dict(part).items():
                yield from self._cells([*place, _key(part, name)], inner)
        elif not _is_table(part):
            yield _title(*place), part


def _is_series(part: object) -> bool:
    return (
        isinstance(part, list | tuple) and bool(part) and all(isinstance(item, int | float) for item in part)
    )


def _is_table(part: object) -> bool:
    return (
        isinstance(part, list | tuple) and bool(part) and isinstance(part[0], BaseModel | dict | list | tuple)
    )


class _UsersText(str):
    """A mapping's key, such as a market or a threshold's name, which keeps its spelling."""


def _key(part: object, name: object) -> str:
    return str(name) if isinstance(part, BaseModel) else _UsersText(name)


def _title(*names: str) -> str:
    words = " ".join(name if isinstance(name, _UsersText) else name.replace("_", " ") for name in names)
    return words if names and isinstance(names[0], _UsersText) else words[:1].upper() + words[1:]


def _where(measurement: Measurement) -> Row:
    segment = measurement.segment
    return {"Column": segment and segment.column, "Segment": segment and Wording.group(segment.value)}


def _assessment(review: Review) -> dict[str, list[Row]]:
    issues = [
        {
            "Issue": issue.id,
            "Title": issue.title,
            "Severity": issue.severity,
            "Owner": issue.owner,
            "Due": issue.due,
        }
        | {
            "Status": "overdue" if review.overdue(issue) else issue.status,
            "Text": issue.text,
            "History": review.history(issue),
        }
        for issue in review.open_issues + review.closed_issues
    ]
    return {
        "Areas": [{"Area": area.name, "Rating": area.rating, "Text": area.text} for area in review.areas],
        "Issues": [dict(row) for row in issues],
    }


def _signoff(checked: CheckedSignoff) -> Row:
    signoff = checked.signoff
    return {
        "Role": signoff.role,
        "Name": signoff.name,
        "Also signed as": checked.also_as,
        "Verdict": signoff.verdict.replace("_", " "),
        "Dated (UTC)": in_utc(signoff.dated),
        "Comment": signoff.comment,
        "Signature": verdict.signature(checked),
        "Key": checked.key_id,
        "Assessment SHA-256": signoff.assessment_sha256,
    }

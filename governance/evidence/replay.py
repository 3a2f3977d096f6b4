"""Compare a stored record with one that was measured again.

A run of another release is held to its inputs and values. An interval, a finding or a check that differs is a
note, and so is a value that a later release corrected.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Literal, NamedTuple

from governance.formatting import counted, listed
from governance.record import FORMAT, Finding, Input, Measurement, Record
from governance.record.migration import corrected_values
from governance.version import __version__

TOLERANCE = 1e-9
_SETTINGS = ("threshold", "threshold_by", "thresholds", "scale", "grade_column", "negative_sampling_rate")
_NOTES = {"interval": "gives other intervals", "added": "measures more"}
_REQUERIED = (
    " If only the order of its rows changed, the query needs ORDER BY."
    " To replay a source that changes, keep its snapshot."
)


class ReplayComparison(NamedTuple):
    differences: list[str]
    """First the inputs, then the findings, then the measurements. Timings are left out."""
    notes: list[str]


class _Change(NamedTuple):
    metric: str
    kind: Literal["value", "interval", "added"]
    text: str


def is_of_this_release(stored: Record) -> bool:
    return stored.format == FORMAT and stored.environment.governance == __version__


def compare_replay(stored: Record, fresh: Record) -> ReplayComparison:
    # The fresh record has the last word, so that a stored one cannot exempt a metric from the replay.
    timed = {name for name, info in (stored.glossary | fresh.glossary).items() if info.timed}
    given = [*_inputs(stored, fresh), *_settings(stored, fresh)]
    findings, changes = list(_findings(stored, fresh, timed)), list(_changes(stored, fresh, timed))
    if is_of_this_release(stored):
        return ReplayComparison([*given, *findings, *(change.text for change in changes)], [])
    corrected = corrected_values(stored, fresh)
    differences, noted = given, defaultdict[str, list[str]](list)
    for change in changes:
        if change.kind != "value":
            noted[_NOTES[change.kind]].append(change.metric)
        elif change.metric in corrected:
            noted[corrected[change.metric]].append(change.metric)
        else:
            differences.append(change.text)
    notes = [
        f"This release {cause}: {counted(len(metrics), 'measurement')}, of {_metric_names(metrics)}."
        for cause, metrics in noted.items()
    ]
    notes += [f"Under this release, {line}" for line in findings]
    if stored.decision != fresh.decision:
        notes.append(f"The decision was {stored.decision}. A run today decides {fresh.decision}.")
    return ReplayComparison(differences, notes)


def _inputs(stored: Record, fresh: Record) -> Iterator[str]:
    for role in dict.fromkeys(read.role for read in stored.inputs + fresh.inputs):
        before, after = ([read for read in record.inputs if read.role == role] for record in (stored, fresh))
        if not before or not after:
            yield f"{role}: was read only by the {'replay' if after else 'stored run'}."
        elif len(before) != len(after):
            yield f"{role}: was {counted(len(before), 'input')}, and is now {len(after)}."
        else:
            yield from filter(None, map(_changed, before, after))


def _changed(then: Input, now: Input) -> str | None:
    if then.sha256 is None or now.sha256 is None:
        return f"{now.role}: was given as a Python object, so it has no hash to compare."
    if then.sha256 != now.sha256:
        advice = _REQUERIED if now.query else ""
        return f"{now.role} ({now.path}): has changed (SHA-256 {now.sha256}, not {then.sha256}).{advice}"
    if then.where != now.where:
        return f"{now.role} ({now.path}): 'where' was {then.where!r}, and is now {now.where!r}."
    return None


def _settings(stored: Record, fresh: Record) -> Iterator[str]:
    before, after = (record.model.model_dump(exclude_none=True) for record in (stored, fresh))
    if (
        not is_of_this_release(stored)
        and "threshold" not in before
        and fresh.model.threshold_source != "plan"
    ):
        after.pop("threshold", None)  # The model's own, which that release did not use.
    for key in _SETTINGS:
        if (then := before.get(key)) != (now := after.get(key)):
            yield f"model.{key}: was {then}, and is now {now}."


def _changes(stored: Record, fresh: Record, timed: Collection[str]) -> Iterator[_Change]:
    before, after = (
        {_name(measurement): measurement for measurement in reversed(record.measurements)}
        for record in (stored, fresh)
    )
    for name, measurement in reversed((after | before).items()):
        then, now = before.get(name), after.get(name)
        if measurement.metric not in timed and (difference := _difference(then, now)):
            yield _Change(measurement.metric, _kind(then, now), f"{name}: {difference}")


def _kind(then: Measurement | None, now: Measurement | None) -> Literal["value", "interval", "added"]:
    if then is None or (then.value is None and now and now.value is not None):
        return "added"
    return "interval" if _close(then.value, now.value if now else None) else "value"


def _findings(stored: Record, fresh: Record, timed: Collection[str]) -> Iterator[str]:
    before, after = ({finding.id: finding for finding in record.findings} for record in (stored, fresh))
    for name in before | after:
        then, now = before.get(name), after.get(name)
        if then is None and now and now.built_in:
            yield f"finding {name}: was made only by the replay. {now.explanation}"
        elif then is None or now is None:
            yield f"finding {name}: was made only by the {'replay' if now else 'stored run'}."
        elif _requirement(then) != _requirement(now) and is_of_this_release(stored):
            yield f"finding {name}: was judged by another requirement."
        elif now.metric in timed:
            continue
        elif then.measured != now.measured:
            yield f"finding {name}: was {then.measured}, and is now {now.measured}."
        elif _outcome(then) != _outcome(now) and not _lapsed(then, stored, fresh):
            yield f"finding {name}: was {_outcome(then)}, and is now {_outcome(now)}."
    outcomes = [{name: _outcome(finding) for name, finding in side.items()} for side in (before, after)]
    if stored.decision != fresh.decision and outcomes[0] == outcomes[1]:
        yield f"decision: was {stored.decision}, and is now {fresh.decision}."


def _lapsed(finding: Finding, stored: Record, fresh: Record) -> bool:
    """Whether the finding's waiver held then and has expired since, which is no fault of the record."""
    return (
        finding.status == "waived"
        and finding.waiver is not None
        and stored.created.date() <= finding.waiver.expires < fresh.created.date()
    )


def _requirement(finding: Finding) -> tuple[object, ...]:
    return finding.metric, finding.at_least, finding.at_most, finding.warn, finding.evidence, finding.severity


def _outcome(finding: Finding) -> str:
    return "amber" if finding.light == "amber" else finding.status


def _difference(then: Measurement | None, now: Measurement | None) -> str | None:
    if then is None or now is None:
        return f"was measured only by the {'replay' if now else 'stored run'}."
    if not _close(then.value, now.value):
        return f"was {_shown(then.value)}, and is now {_shown(now.value)}."
    if not (_close(then.low, now.low) and _close(then.high, now.high)):
        return (
            f"its interval was {_shown(then.low)} to {_shown(then.high)}, "
            f"and is now {_shown(now.low)} to {_shown(now.high)}."
        )
    return None


def _name(measurement: Measurement) -> str:
    details = [f"{key}={value!r}" for key, value in sorted(measurement.parameters.items())]
    if measurement.segment:
        value = "missing" if measurement.segment.value is None else repr(measurement.segment.value)
        details.append(f"where {measurement.segment.column} is {value}")
    return measurement.metric + (f" ({', '.join(details)})" if details else "")


def _metric_names(metrics: Iterable[str], most: int = 30) -> str:
    return listed(dict.fromkeys(metrics), most, last_separator=", ")


def _close(then: float | None, now: float | None) -> bool:
    if then is None or now is None:
        return then is now
    return math.isclose(then, now, rel_tol=TOLERANCE, abs_tol=TOLERANCE)


def _shown(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.12g}"

"""Compare a stored record with one that was measured again.

A record of an earlier format is held to its values. What this release does otherwise on purpose is a note:
an interval's method, immature rows, small segments, and added metrics and built-in checks.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from governance.formatting import counted
from governance.record import Check, Finding, Input, Measurement, Record

TOLERANCE = 1e-9
_SETTINGS = ("threshold", "threshold_by", "thresholds", "scale", "grade_column", "negative_sampling_rate")
_IMMATURE = "counts immature rows where no label is needed"
_REQUERIED = (
    " If only the order of its rows changed, the query needs ORDER BY."
    " To replay a source that changes, keep its snapshot."
)


class Comparison(NamedTuple):
    differences: list[str]
    """First the inputs, then the findings, then the measurements. Timings are left out."""
    notes: list[str]


def compare_replay(stored: Record, fresh: Record) -> Comparison:
    replay = _Replay(stored, fresh)
    values = list(replay.values())  # first, because they say which changes in the findings are expected
    findings = list(replay.findings())
    return Comparison(
        [*_inputs(stored, fresh), *_settings(stored, fresh), *findings, *values], replay.notes()
    )


def _inputs(stored: Record, fresh: Record) -> Iterator[str]:
    for role in dict.fromkeys(read.role for read in stored.inputs + fresh.inputs):
        before, after = ([read for read in one.inputs if read.role == role] for one in (stored, fresh))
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
    before, after = (one.model.model_dump(exclude_none=True) for one in (stored, fresh))
    for key in _SETTINGS:
        if (then := before.get(key)) != (now := after.get(key)):
            yield f"model.{key}: was {then}, and is now {now}."


class _Replay:
    def __init__(self, stored: Record, fresh: Record) -> None:
        self._stored, self._fresh = stored, fresh
        self._older = stored.format < fresh.format
        # The fresh record has the last word, so that a stored one cannot exempt a metric from the replay.
        self._timed = {name for name, info in (stored.glossary | fresh.glossary).items() if info.timed}
        self._recounted = {
            name
            for name, info in fresh.glossary.items()
            if self._older and fresh.holdout.immature_rows and info.needs_labels is False
        }
        self._by_cause: defaultdict[str, list[Measurement]] = defaultdict(list)
        self._finding_notes: list[str] = []

    def notes(self) -> list[str]:
        return [
            f"This release {cause}: {counted(len(found), 'measurement')}, of {_metrics(found)}."
            for cause, found in self._by_cause.items()
        ] + self._finding_notes

    def values(self) -> Iterator[str]:
        before, after = (
            {
                _name(found): found
                for found in reversed(record.measurements)
                if found.metric not in self._timed
            }
            for record in (self._stored, self._fresh)
        )
        for name in reversed(after | before):
            then, now = before.get(name), after.get(name)
            if difference := _difference(then, now):
                if now and (cause := self._cause(then, now)):
                    self._by_cause[cause].append(now)
                else:
                    yield f"{name}: {difference}"

    def findings(self) -> Iterator[str]:
        stored, fresh = self._stored, self._fresh
        before, after = ({finding.id: finding for finding in record.findings} for record in (stored, fresh))
        for name, finding in (before | after).items():
            then, now = before.get(name), after.get(name)
            if then and now:
                yield from self._finding(then, now)
            elif self._older and now and now.built_in:
                self._finding_notes.append(
                    f"This release adds a built-in check, {name}, which fails: {now.explanation}"
                )
            elif self._older and finding.built_in:
                self._finding_notes.append(f"This release would not raise the built-in finding {name}.")
            else:
                yield f"finding {name}: was made only by the {'replay' if now else 'stored run'}."
        outcomes = [[(found.id, _outcome(found)) for found in record.findings] for record in (stored, fresh)]
        if stored.decision != fresh.decision and outcomes[0] == outcomes[1]:
            yield f"decision: was {stored.decision}, and is now {fresh.decision}."
        elif stored.decision != fresh.decision and self._finding_notes:
            self._finding_notes.append(
                f"The decision was {stored.decision}. A run today decides {fresh.decision}."
            )

    def _finding(self, then: Finding, now: Finding) -> Iterator[str]:
        if _requirement(then) != _requirement(now):
            yield f"finding {then.id}: was judged by another requirement."
            return
        if then.measured != now.measured:
            change = f"was {then.measured}, and is now {now.measured}"
        elif _outcome(then) != _outcome(now) and not self._lapsed(then):
            change = f"was {_outcome(then)}, and is now {_outcome(now)}"
        else:
            return
        if now.metric in self._timed:
            return
        if causes := self._finding_causes(then, now):
            self._finding_notes.append(
                f"Finding {then.id} {change}, because this release {' and '.join(causes)}."
            )
        else:
            yield f"finding {then.id}: {change}."

    def _cause(self, then: Measurement | None, now: Measurement) -> str | None:
        """Return the deliberate change in this release that accounts for a difference."""
        if not self._older:
            return None
        if then is None:
            return "measures more"
        if now.metric in self._recounted:
            return _IMMATURE
        if _close(then.value, now.value) and then.method != now.method:
            return f"takes intervals by {now.method or 'no method'} in place of {then.method or 'none'}"
        return None

    def _finding_causes(self, then: Finding, now: Finding) -> list[str]:
        """Return nothing unless every check whose result has changed is accounted for."""
        if not self._older or then.measured != next((check.status for check in then.checks), None):
            return []
        before = {_name(check.measurement): check for check in then.checks}
        pairs = [(before.get(_name(check.measurement)), check) for check in now.checks]
        changed = [(old, new) for old, new in pairs if old is None or old.status != new.status]
        causes = [self._check_cause(then, old, new) for old, new in changed]
        if not changed:  # a waiver's worst value can be crossed with no change in any check
            causes = [cause for old, new in pairs if (cause := self._check_cause(then, old, new))]
        return list(dict.fromkeys(filter(None, causes))) if all(causes) else []

    def _check_cause(self, finding: Finding, then: Check | None, now: Check) -> str | None:
        if then is None:
            return _IMMATURE if finding.metric in self._recounted else None
        if then.status == "inconclusive" and then.events < finding.min_events:
            return "judges a segment with few events"
        if then.measurement.value is not None and now.measurement.value is None:
            return "has a built-in check that leaves it without a value to judge"
        changed = _difference(then.measurement, now.measurement)
        bears = finding.evidence != "estimate" or not _close(then.measurement.value, now.measurement.value)
        return self._cause(then.measurement, now.measurement) if changed and bears else None

    def _lapsed(self, finding: Finding) -> bool:
        """Whether the finding's waiver held then and has expired since, which is no fault of the record."""
        return (
            finding.status == "waived"
            and finding.waiver is not None
            and self._stored.created.date() <= finding.waiver.expires < self._fresh.created.date()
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


def _name(found: Measurement) -> str:
    details = [f"{key}={value!r}" for key, value in sorted(found.parameters.items())]
    if found.segment:
        value = "missing" if found.segment.value is None else repr(found.segment.value)
        details.append(f"where {found.segment.column} is {value}")
    return found.metric + (f" ({', '.join(details)})" if details else "")


def _metrics(found: Iterable[Measurement], most: int = 30) -> str:
    distinct = list(dict.fromkeys(one.metric for one in found))
    return ", ".join(distinct[:most]) + (f" and {len(distinct) - most} more" if distinct[most:] else "")


def _close(then: float | None, now: float | None) -> bool:
    if then is None or now is None:
        return then is now
    return math.isclose(then, now, rel_tol=TOLERANCE, abs_tol=TOLERANCE)


def _shown(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.12g}"

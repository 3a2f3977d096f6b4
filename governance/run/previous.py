"""Compare a run's findings with those of the run before it."""

import hashlib
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from governance.errors import InputError
from governance.record import Finding, Record, Segment, read_record
from governance.record.review.cells import split_off_period
from governance.record.review.changes import EarlierResult, PreviousRun

_STOPPED_LABELS = ("labels_stopped", "segment_labels_stopped")


@dataclass(frozen=True)
class Previous:
    record: Record
    sha256: str
    name: str

    @classmethod
    def of(cls, given: Path | Record) -> "Previous":
        data, name = (given.to_json(), "previous") if isinstance(given, Record) else read_record(given)
        return cls(Record.from_json(data, name), hashlib.sha256(data).hexdigest(), name)

    def compare(self, record: Record) -> Record:
        """Return the record with each unmet finding's state, and the findings that are resolved."""
        before = self.record
        if before.day > record.day:
            raise InputError(
                f"{self.name}: is a run of {before.day}, which is later than this one of {record.day}. "
                "Give the run before this one as --previous."
            )
        unmet = {finding.id: finding for finding in before.findings if not finding.is_clear}
        now = {finding.id: finding for finding in record.findings}
        cleared = [name for name in unmet if name not in now or now[name].is_clear]
        resolved = [name for name in cleared if _is_resolved(unmet[name], now.get(name), record)]
        findings = [self._dated(finding, unmet.get(finding.id), record) for finding in record.findings]
        facts = PreviousRun(
            record_sha256=self.sha256,
            model=before.model.name,
            day=before.day,
            decision=before.decision,
            unjudged=[name for name in cleared if name not in resolved],
            results={
                finding.id: EarlierResult(value=finding.checks[0].measurement.value, light=finding.light)
                for finding in before.findings
                if finding.checks and finding.id in now and _question(finding) == _question(now[finding.id])
            },
        )
        return record.model_copy(update={"findings": findings, "resolved": resolved, "previous": facts})

    def _dated(self, finding: Finding, earlier: Finding | None, record: Record) -> Finding:
        if finding.is_clear:
            return finding
        since: date | None = None
        if earlier and _places(earlier, self.record) & _places(finding, record):
            since = earlier.since or self.record.day
        return finding.model_copy(
            update={"state": "ongoing" if since else "new", "since": since or record.day}
        )


def _is_resolved(earlier: Finding, now: Finding | None, record: Record) -> bool:
    """A check that no longer fires is resolved. A requirement must be met, on labels that still arrive."""
    if now is None:
        return earlier.built_in
    labels_have_stopped = any(caveat.topic in _STOPPED_LABELS for caveat in record.caveats)
    needs_labels = now.metric in record.glossary and record.glossary[now.metric].needs_labels
    return not (now.awaits_labels or (labels_have_stopped and needs_labels))


def _question(finding: Finding) -> object:
    """Return what a finding measured, and on which rows. An id may be kept when those change."""
    if not finding.checks:
        return None
    measurement = finding.checks[0].measurement
    return measurement.metric, measurement.parameters, finding.each or measurement.segment


def _places(finding: Finding, record: Record) -> set[Segment | None]:
    """Return the segments where it is not met, in any period. Trouble in another segment is new."""
    time = next((division.column for division in record.divisions if division.is_time), None)
    unmet = (check.measurement.segment for check in finding.checks if check.light != "green")
    return {split_off_period(segment, time)[0] for segment in unmet} or {None}

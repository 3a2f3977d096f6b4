"""Compare a stored record with one that was measured again."""

import math
from collections.abc import Iterator

from governance.record import Finding, Measurement, Record

TOLERANCE = 1e-9


def replay_differences(stored: Record, fresh: Record) -> list[str]:
    """Return what differs, timings aside: first the inputs, then the findings, then the measurements."""
    return [
        *_inputs(stored, fresh),
        *_settings(stored, fresh),
        *_findings(stored, fresh),
        *_values(stored, fresh),
    ]


def _is_timing(metric: str | None) -> bool:
    return metric is not None and (metric.startswith("latency_") or metric == "throughput")


def _inputs(stored: Record, fresh: Record) -> Iterator[str]:
    for role in dict.fromkeys(read.role for read in stored.inputs + fresh.inputs):
        then, now = stored.input(role), fresh.input(role)
        if then is None or now is None:
            yield f"{role}: was read only by the {'replay' if now else 'stored run'}."
        elif then.sha256 is None or now.sha256 is None:
            yield f"{role}: was given as a Python object, so it has no hash to compare."
        elif then.sha256 != now.sha256:
            yield f"{role} ({now.path}): has changed (SHA-256 {now.sha256}, not {then.sha256})."


def _settings(stored: Record, fresh: Record) -> Iterator[str]:
    for key in ("threshold", "negative_sampling_rate"):
        then, now = getattr(stored.model, key), getattr(fresh.model, key)
        if then != now:
            yield f"model.{key}: was {then}, and is now {now}."


def _findings(stored: Record, fresh: Record) -> Iterator[str]:
    before, after = ({finding.id: finding for finding in record.findings} for record in (stored, fresh))
    for name, finding in (before | after).items():
        then, now = before.get(name), after.get(name)
        if then is None or now is None:
            yield f"finding {name}: was made only by the {'replay' if now else 'stored run'}."
        elif _requirement(then) != _requirement(now):
            yield f"finding {name}: was judged by another requirement."
        elif _is_timing(finding.metric):
            continue
        elif then.measured != now.measured:
            yield f"finding {name}: was {then.measured}, and is now {now.measured}."
        elif then.status != now.status and not _lapsed(then, stored, fresh):
            yield f"finding {name}: was {then.status}, and is now {now.status}."
    statuses = [[(found.id, found.status) for found in record.findings] for record in (stored, fresh)]
    if statuses[0] == statuses[1] and stored.decision != fresh.decision:
        yield f"decision: was {stored.decision}, and is now {fresh.decision}."


def _requirement(finding: Finding) -> tuple[object, ...]:
    return finding.metric, finding.at_least, finding.at_most, finding.evidence, finding.severity


def _lapsed(finding: Finding, stored: Record, fresh: Record) -> bool:
    """Whether the finding's waiver held then and has expired since, which is no fault of the record."""
    return (
        finding.status == "waived"
        and finding.waiver is not None
        and stored.created.date() <= finding.waiver.expires < fresh.created.date()
    )


def _values(stored: Record, fresh: Record) -> Iterator[str]:
    before, after = (
        {_name(found): found for found in reversed(record.measurements) if not _is_timing(found.metric)}
        for record in (stored, fresh)
    )
    for name in reversed(after | before):
        then, now = before.get(name), after.get(name)
        if then is None or now is None:
            yield f"{name}: was measured only by the {'replay' if now else 'stored run'}."
        elif not _close(then.value, now.value):
            yield f"{name}: was {_shown(then.value)}, and is now {_shown(now.value)}."
        elif not (_close(then.low, now.low) and _close(then.high, now.high)):
            yield (
                f"{name}: its interval was {_shown(then.low)} to {_shown(then.high)}, "
                f"and is now {_shown(now.low)} to {_shown(now.high)}."
            )


def _name(found: Measurement) -> str:
    details = [f"{key}={value!r}" for key, value in sorted(found.parameters.items())]
    if found.segment:
        value = "missing" if found.segment.value is None else repr(found.segment.value)
        details.append(f"where {found.segment.column} is {value}")
    return found.metric + (f" ({', '.join(details)})" if details else "")


def _close(then: float | None, now: float | None) -> bool:
    if then is None or now is None:
        return then is now
    return math.isclose(then, now, rel_tol=TOLERANCE, abs_tol=TOLERANCE)


def _shown(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.12g}"

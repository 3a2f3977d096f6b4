"""Gauges in Prometheus's text format, for a node exporter's textfile collector or a Pushgateway."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, time
from typing import get_args

from governance.record import Decision, Finding, Measurement, Record
from governance.record.review.cells import split_off_period

Sample = tuple[Mapping[str, str], float | None]


def draw_prometheus(record: Record) -> bytes:
    findings = record.findings
    whole = [measurement for measurement in record.measurements if measurement.segment is None]
    judged = [sample for finding in findings for sample in _judged(finding, record)]
    gauges: dict[str, tuple[str, Iterable[Sample]]] = {
        "decision": (
            "1 for the run's decision, and 0 for the others.",
            [({"decision": name}, name == record.decision) for name in get_args(Decision)],
        ),
        "run_timestamp_seconds": ("When the run was made.", [({}, record.created.timestamp())]),
        "finding_unmet": (
            "1 if the finding is a condition or blocks.",
            [({"finding": finding.id}, not finding.is_clear) for finding in findings],
        ),
        "finding_blocks": (
            "1 if the finding blocks, which in a review calls for action.",
            [({"finding": finding.id}, finding.blocks) for finding in findings],
        ),
        "finding_since_timestamp_seconds": (
            "The day since which the finding has not been met, if the run was given the previous one.",
            [
                ({"finding": finding.id}, datetime.combine(finding.since, time(), UTC).timestamp())
                for finding in findings
                if finding.since
            ],
        ),
        "finding_value": ("The value that was judged, by segment. Of several periods, the worst.", judged),
        "metric_value": ("A metric on all rows.", [(_names(own), own.value) for own in whole]),
        "metric_low": ("The lower end of its interval.", [(_names(own), own.low) for own in whole]),
        "metric_high": ("The upper end of its interval.", [(_names(own), own.high) for own in whole]),
    }
    lines = []
    for name, (meaning, samples) in gauges.items():
        series: dict[str, float] = {}
        for labels, value in samples:
            if value is not None:
                series.setdefault(_label_set({"model": record.model.name, **labels}), float(value))
        if series:
            lines += [f"# HELP governance_{name} {meaning}", f"# TYPE governance_{name} gauge"]
            lines += [f"governance_{name}{labels} {value!r}" for labels, value in series.items()]
    return "".join(f"{line}\n" for line in lines).encode(errors="replace")


def _judged(finding: Finding, record: Record) -> Iterator[Sample]:
    """Leave the period out of the labels, so that next week's value continues the same series."""
    time_column = next((division.column for division in record.divisions if division.is_time), None)
    for check in finding.checks:
        labels = {"finding": finding.id, "metric": check.measurement.metric}
        if segment := split_off_period(check.measurement.segment, time_column)[0]:
            labels |= {"column": segment.column, "segment": segment.value or ""}
        yield labels, check.measurement.value


def _names(measurement: Measurement) -> dict[str, str]:
    parameters = ",".join(f"{key}={value}" for key, value in sorted(measurement.parameters.items()))
    return {"metric": measurement.metric, "parameters": parameters}


def _label_set(labels: Mapping[str, str]) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\n"})
    return (
        "{" + ",".join(f'{name}="{text.translate(escapes)}"' for name, text in labels.items() if text) + "}"
    )

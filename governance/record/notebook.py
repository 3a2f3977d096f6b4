"""A record as a notebook shows it: the decision and the findings, and the measurements as a frame."""

import json
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

from governance.formatting import printable
from governance.record.results import Caveat, Finding, Measurement

if TYPE_CHECKING:
    import polars as pl

_COLOURS = {"green": "#1b6e3c", "amber": "#8a5a00", "red": "#b3261e", "grey": "#555"}
_CELL = '<td style="text-align:left">{}</td>'


def summary(name: str, decision: str, findings: Sequence[Finding], caveats: Sequence[Caveat]) -> str:
    """Return HTML with no style sheet or script, which a notebook would drop."""
    rows = "".join(
        _row(finding)
        for finding in sorted(findings, key=lambda finding: (not finding.blocks, finding.is_clear))
    )
    heads = "".join(
        f'<th style="text-align:left">{heading}</th>'
        for heading in ("Requirement", "Light", "Finding", "Why")
    )
    notes = "".join(f"<li>{_text(caveat.text)} [{_text(caveat.topic)}]</li>" for caveat in caveats)
    # These two classes keep MathJax from reading the text between two dollar signs as a formula.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><h3>{decision}: {_text(name)}</h3>'
        f"<table><tr>{heads}</tr>{rows}</table><ul>{notes}</ul></div>"
    )


def _row(finding: Finding) -> str:
    colour = _COLOURS["grey" if finding.is_unclear else finding.light]
    light = f'<b style="color:#fff;padding:0 .4em;background:{colour}">{finding.shown_light}</b>'
    cells = _text(finding.id), light, f"{finding.status}, {finding.severity}", _text(finding.explanation)
    return f"<tr>{''.join(map(_CELL.format, cells))}</tr>"


def _text(text: str) -> str:
    return escape(printable(text))


def frame(measurements: Sequence[Measurement]) -> "pl.DataFrame":
    import polars as pl

    names, figures = ("metric", "parameters", "segment_column", "segment_value"), ("value", "low", "high")
    rows = [
        (
            measurement.metric,
            json.dumps(measurement.parameters, ensure_ascii=False) if measurement.parameters else None,
            measurement.segment and measurement.segment.column,
            measurement.segment and measurement.segment.value,
            measurement.value,
            measurement.low,
            measurement.high,
            measurement.method,
            measurement.reason,
        )
        for measurement in measurements
    ]
    types = [pl.String] * len(names) + [pl.Float64] * len(figures) + [pl.String] * 2
    columns = (*names, *figures, "method", "reason")
    return pl.DataFrame(rows, dict(zip(columns, types, strict=True)), orient="row")

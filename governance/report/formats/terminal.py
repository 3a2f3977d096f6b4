"""The findings, the decision and the main caveats, for a terminal of 80 columns or more."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from governance.formatting import printable
from governance.record import Finding, Record
from governance.report import verdict
from governance.report.lookup import Lookup
from governance.report.sections.findings import FindingsPresenter
from governance.report.wording import Wording
from governance.report.words import reworded

_LIGHT_STYLES = {"green": "green", "amber": "bold yellow", "red": "bold red", "grey": "bold"}
_DECISION_STYLES = {"go": "bold green", "go_with_conditions": "bold yellow", "no_go": "bold red"}
_MOST_FINDINGS, _MOST_REASONS, _MOST_CAVEATS = 100, 8, 6
_BESIDE_THE_ID = 52
_SEGMENT_WIDTH = 22


def show(record: Record, console: Console) -> None:
    """Print a run's results. The decision comes last, where it stays in view."""
    record = reworded(record)
    say, ranked = Wording(record), verdict.worst_first(record.findings)
    console.print(_text(say.model, "bold"))
    console.print(_text(f"{say.holdout}; {say.words('threshold')} {say.threshold}; policy {say.policy}"))
    tabled, rest = ranked[:_MOST_FINDINGS], ranked[_MOST_FINDINGS:]
    longest = max((_longest_line(finding) for finding in tabled), default=0)
    console.print((_table if longest <= console.width - _BESIDE_THE_ID else _lines)(tabled, say))
    if any(_is_marked(finding) for finding in tabled):
        console.print("* Advisory: it cannot block.", end="\n\n")
    if levels := sorted({say.level(finding) for finding in tabled if _is_widened(finding, say)}, key=_number):
        span = levels[0] + (" or more" if levels[1:] else "")
        console.print(f"+ Widened to {span}, because segments or runs share the confidence.", end="\n\n")
    if rest:
        console.print(
            _text(f"{len(rest):,} more are in the record: {verdict.status_counts(rest)}."), end="\n\n"
        )
    presenter = FindingsPresenter(record, say, Lookup(record))
    for title, is_amber in (("Not passed", False), ("Amber", True)):
        unmet = [f for f in ranked if not f.is_clear and (f.status == "pass") == is_amber]
        lines = [
            f"{f.id}: {verdict.state(f)} {f.explanation} {presenter.lights_text(f)}"
            for f in unmet[:_MOST_REASONS]
        ]
        _bullets(console, title, lines, len(unmet))
    changed = [f"{name}: {text}" for name, text in verdict.changed_checks(record)]
    _bullets(console, verdict.CHANGED_CHECKS, changed, len(changed))
    caveats = verdict.other_caveats(record)
    shown = verdict.main_caveats(caveats, _MOST_CAVEATS)
    _bullets(console, "Caveats", [*map(verdict.with_id, shown)], len(caveats))
    if record.previous:
        console.print(_text(verdict.changes(record)))
    decision = (f"Decision: {verdict.decision(record)}.", _DECISION_STYLES[record.decision])
    console.print(Text.assemble(decision, " ", verdict.grounds(record)))


def _table(findings: Sequence[Finding], say: Wording) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    names = [_name(finding, say) for finding in findings]
    longest_id = max((_longest_line(finding) for finding in findings), default=0)
    longest_line = max((line.cell_len for name in names for line in name.split()), default=0)
    table.add_column("Status", no_wrap=True)
    width = max(len("Requirement"), longest_id, min(longest_line, _SEGMENT_WIDTH))
    table.add_column("Requirement", width=width, overflow="fold")
    table.add_column("Value", justify="right", overflow="fold")
    table.add_column(f"{say.confidence} interval", justify="right", overflow="fold")
    table.add_column("Limit", overflow="fold")
    for finding, name in zip(findings, names, strict=True):
        measurement = verdict.measured(finding)
        cells = (
            say.value(measurement) if measurement else "",
            say.interval(measurement) + ("+" if _is_widened(finding, say) else ""),
            say.limit(finding).removesuffix(" for green"),
        )
        table.add_row(_status(finding), name, *map(_text, cells))
    return table


def _lines(findings: Sequence[Finding], say: Wording) -> Text:
    """Give each id a line of its own, where a table would split it."""
    lines = [Text()]
    for finding in findings:
        measurement = verdict.measured(finding)
        mark = "+" if _is_widened(finding, say) else ""
        figures = _text(f": {say.estimate(measurement)}{mark}; {say.limit(finding)}" if measurement else "")
        lines += [_name(finding, say), Text.assemble("  ", _status(finding), figures)]
    return Text("\n").join([*lines, Text()])


def _name(finding: Finding, say: Wording) -> Text:
    """Return the id and, below it, the segment that the figures belong to."""
    worst = say.worst_segment(finding)
    return Text("\n").join([_text(finding.id), *([_text(f"worst: {worst}", "dim")] if worst else [])])


def _status(finding: Finding) -> Text:
    if finding.awaits_labels:
        return Text("awaiting labels")
    if finding.is_unclear:
        return Text("unclear pass", "yellow")
    word = "amber" if (finding.status, finding.light) == ("pass", "amber") else finding.status
    return Text(word + ("*" if _is_marked(finding) else ""), _LIGHT_STYLES[finding.light])


def _longest_line(finding: Finding) -> int:
    """Return the width that the id needs. A built-in check has no figures, so its id may be folded."""
    width = _text(finding.id).cell_len
    return min(width, _SEGMENT_WIDTH) if finding.built_in else width


def _number(level: str) -> float:
    return float(level.removesuffix("%"))


def _is_widened(finding: Finding, say: Wording) -> bool:
    return bool(say.level(finding) and say.interval(verdict.measured(finding)))


def _is_marked(finding: Finding) -> bool:
    return finding.severity == "advisory" and not finding.is_clear


def _bullets(console: Console, title: str, shown: Sequence[str], total: int) -> None:
    if not shown:
        return
    grid = Table.grid(padding=(0, 1))
    grid.add_column()
    grid.add_column(overflow="fold")
    for line in [*shown, *([f"{total - len(shown)} more in the report."] if total > len(shown) else [])]:
        grid.add_row("-", _text(line))
    console.print(Text(title, "bold"), grid, "", sep="\n")


def _text(words: str, style: str = "") -> Text:
    """Return text that is never read as markup, and cannot pose as another line."""
    return Text(" ".join(printable(words).split()), style)

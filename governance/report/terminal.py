"""The findings, the decision and the main caveats, for a terminal of 80 columns or more."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from governance.formatting import printable
from governance.record import Record
from governance.report import verdict
from governance.report.wording import Wording

_STATUS_STYLES = {"pass": "green", "fail": "bold red", "inconclusive": "bold yellow", "waived": "cyan"}
_DECISION_STYLES = {"go": "bold green", "go_with_conditions": "bold yellow", "no_go": "bold red"}
_MOST_REASONS, _MOST_CAVEATS = 8, 6


def show(record: Record, console: Console) -> None:
    """The decision comes last, where it stays in view."""
    say, ranked = Wording(record), verdict.worst_first(record.findings)
    console.print(_text(say.model, "bold"))
    console.print(_text(f"{say.holdout}; threshold {say.threshold}; policy {say.policy}"))
    console.print(_findings(record, say))
    unmet = [f"{f.id} ({f.status}): {f.explanation}" for f in ranked if f.status != "pass"]
    _bullets(console, "Not passed", unmet[:_MOST_REASONS], len(unmet))
    caveats = [caveat.text for caveat in verdict.main_caveats(record, _MOST_CAVEATS)]
    _bullets(console, "Caveats", caveats, len(record.caveats))
    decision = (f"Decision: {verdict.DECISIONS[record.decision]}.", _DECISION_STYLES[record.decision])
    console.print(Text.assemble(decision, " ", verdict.grounds(record)))


def _findings(record: Record, say: Wording) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("Status", no_wrap=True, min_width=12)
    table.add_column("Requirement", overflow="fold")
    table.add_column("Value", justify="right", overflow="fold")
    table.add_column(f"{say.confidence} interval", justify="right", overflow="fold")
    table.add_column("Limit", overflow="fold")
    for finding in verdict.worst_first(record.findings):
        found = verdict.measured(finding)
        table.add_row(
            _text(finding.status, _STATUS_STYLES[finding.status]),
            _text(finding.id + (" (advisory)" if finding.severity == "advisory" else "")),
            _text(say.value(found) if found else ""),
            _text(say.interval(found)),
            _text(say.limit(finding)),
        )
    return table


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
    """A Text is never read as markup, and one line cannot pose as another."""
    return Text(" ".join(printable(words).split()), style)

"""A forecast, for a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from governance.formatting import counted, printable
from governance.power.forecast import Forecast
from governance.power.search import WANTED


def show(found: Forecast, console: Console) -> None:
    size = f"{counted(found.events, 'event')} in {counted(found.rows, 'row')}"
    console.print(_text(f"Policy {found.policy}, on a new holdout of {size}", "bold"))
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for head in ("Requirement", "Pilot", "Limit", "Chance", f"Events for {WANTED:.0%}"):
        table.add_column(
            head, justify="left" if head in ("Requirement", "Limit") else "right", overflow="fold"
        )
    for one in found.requirements:
        name = one.id + (" (advisory)" if one.severity == "advisory" else "")
        needed = {None: "no number", 0: "any"}.get(one.events_needed) or f"{one.events_needed:,}"
        table.add_row(*map(_text, (name, one.truth, one.limit, _percent(one.chance), needed)))
    console.print(table)
    for line in [*(f"{one.id}: {one.reason}" for one in found.requirements if one.reason), *found.notes]:
        console.print(_text(f"- {line}"))
    needed = (
        f"About {found.events_needed:,} events give" if found.events_needed else "No number of events gives"
    )
    console.print(_text(f"Chance of a go: {_percent(found.chance)}. {needed} {WANTED:.0%}.", "bold"))


def _percent(chance: float) -> str:
    """A few hundred draws show no certainty."""
    return ">99%" if chance > 0.99 else "<1%" if chance < 0.01 else f"{chance:.0%}"


def _text(words: str, style: str = "") -> Text:
    return Text(" ".join(printable(words).split()), style)

"""Print a forecast in a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from governance.formatting import counted, printable
from governance.power.forecast import Forecast
from governance.power.search import WANTED


def show(forecast: Forecast, console: Console) -> None:
    size = f"{counted(forecast.events, 'event')} in {counted(forecast.rows, 'row')}"
    console.print(_text(f"Policy {forecast.policy}, on a new holdout of {size}", "bold"))
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for head in ("Requirement", "Pilot", "Limit", "Chance", f"Events for {WANTED:.0%}"):
        table.add_column(
            head, justify="left" if head in ("Requirement", "Limit") else "right", overflow="fold"
        )
    for requirement in forecast.requirements:
        name = requirement.id + (" (advisory)" if requirement.severity == "advisory" else "")
        needed = {None: "no number", 0: "any"}.get(
            requirement.events_needed
        ) or f"{requirement.events_needed:,}"
        table.add_row(
            *map(_text, (name, requirement.truth, requirement.limit, _percent(requirement.chance), needed))
        )
    console.print(table)
    for line in [
        *(
            f"{requirement.id}: {requirement.reason}"
            for requirement in forecast.requirements
            if requirement.reason
        ),
        *forecast.notes,
    ]:
        console.print(_text(f"- {line}"))
    needed = (
        f"About {forecast.events_needed:,} events give"
        if forecast.events_needed
        else "No number of events gives"
    )
    console.print(_text(f"Chance of a go: {_percent(forecast.chance)}. {needed} {WANTED:.0%}.", "bold"))


def _percent(chance: float) -> str:
    """Format a chance as a percentage, never as certain, since it rests on a few hundred draws."""
    return ">99%" if chance > 0.99 else "<1%" if chance < 0.01 else f"{chance:.0%}"


def _text(words: str, style: str = "") -> Text:
    return Text(" ".join(printable(words).split()), style)

"""Chosen thresholds, for a terminal."""

from collections.abc import Iterator
from itertools import groupby

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from governance.formatting import counted, figure, printable
from governance.record.vocabulary import reword
from governance.threshold_search.choice import Range, ThresholdChoice, TradeOffPoint
from governance.threshold_search.choosing import span_text

BAR_WIDTH = 5


def show(choice: ThresholdChoice, console: Console) -> None:
    def line(words: str, style: str = "") -> None:
        console.print(Text(printable(words), style), soft_wrap=True)

    def say(words: str, style: str = "") -> None:
        line(reword(words, choice.words), style)

    say(
        f"Policy '{choice.policy}', on {counted(choice.rows, 'row')} with {counted(choice.events, 'event')}",
        "bold",
    )
    for name, points in groupby(choice.trade_off, key=lambda point: point.threshold):
        console.print(_trade_off(choice, name, list(points), "#" if console.options.ascii_only else "█"))
    if not choice:
        say("No threshold will do.", "bold")
        for reason in [*choice.reasons, *choice.notes]:
            line(f"- {reason}")
        return
    for finding in choice.findings:
        line(f"{finding.status.upper()} {finding.id}: {finding.explanation}")
    line("")
    for sentence in _ranges(choice.ranges):
        say(sentence)
    for note in choice.notes:
        line(f"- {note}")
    line("")
    say("Put these lines in the plan:", "bold")
    line("")
    line(choice.plan_lines)


def _ranges(ranges: list[Range]) -> Iterator[str]:
    by_market = {span.threshold for span in ranges if span.market is not None}
    for span in ranges:
        name = "The threshold" + (f" '{span.threshold}'" if span.threshold else "")
        if span.threshold in by_market:
            name += " for any other value" if span.market is None else f" for '{span.market}'"
        yield f"{name} is {span.chosen:.15g}. The range that would do: {span_text(span.low, span.high)}."


def _trade_off(choice: ThresholdChoice, name: str | None, points: list[TradeOffPoint], block: str) -> Table:
    def with_bar(share: float | None) -> str:
        return "-" if share is None else f"{figure(share, 'share'):>6} {block * round(share * BAR_WIDTH)}"

    has_money = any(point.net_utility is not None for point in points)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column(
        Text(printable(name) if name else reword("Threshold", choice.words)), justify="right", overflow="fold"
    )
    for heading in ("Recall", "Precision"):
        table.add_column(heading, no_wrap=True)
    for heading in ("Alerts", "Net utility")[: 1 + has_money]:
        table.add_column(reword(heading, choice.words), justify="right", overflow="fold")
    table.add_column("Not met", overflow="fold")
    for point in points:
        cells = [" to ".join(dict.fromkeys(f"{end:.15g}" for end in (point.low, point.high)))]
        cells += [with_bar(point.recall), with_bar(point.precision), figure(point.alert_rate, "share")]
        if has_money:
            cells.append(figure(point.net_utility, "money"))
        cells.append(", ".join([*point.unmet, *(["<- chosen"] if point.is_chosen else [])]))
        table.add_row(*(Text(printable(cell)) for cell in cells), style="bold" if point.is_chosen else None)
    return table

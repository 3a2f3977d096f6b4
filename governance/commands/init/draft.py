"""A plan while it is being written."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from governance.columns import Kind, Need
from governance.commands.init.yaml_text import comment, inline, leaf
from governance.errors import InputError
from governance.plan import HoldoutSpec
from governance.tables import Reader, Table
from governance.tables.summary import Summary
from governance.tables.table import quoted


@dataclass
class Draft:
    """The plan's lines, and the sentences that tell the user about them."""

    table: Table
    columns: list[Summary]
    out: Path
    lines: list[str] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)
    needs: dict[str, Need] = field(default_factory=dict)
    """What the plan will ask of the holdout, by the plan's key or the feature's position."""
    positive: str | None = None
    declined: str | None = None
    period: str = "month"
    has: set[str] = field(default_factory=set)
    """What the plan gives that metrics ask for: their inputs, 'labels', 'threshold' and 'probability'."""
    awaits_threshold: bool = False
    """Whether the policy should keep its requirements on alerts for when the user gives the threshold."""
    files: dict[str, str] = field(default_factory=dict)
    """Any further files to write."""

    def put(self, key: str, value: object, note: str = "") -> None:
        self.lines.append(f"  {leaf(key)}: {inline(value)}{f'  # {comment(note)}' if note else ''}")

    def offer(self, key: str, value: object, note: str) -> None:
        self.lines.append(f"  # {leaf(key)}: {inline(value)}  # {comment(note)}")

    def guess(self, key: str, value: object, why: str) -> None:
        self.put(key, value, f"GUESS: {why}")
        shown = quoted(value) if isinstance(value, str) and "'" not in value else inline(value)
        self.sentences.append(f"Guessed {key}: {shown} ({why}).")

    def ask(self, sentence: str) -> None:
        self.lines.append(f"  # TO DO: {comment(sentence)}")
        self.sentences.append(f"To do in plan.yaml: {sentence}")

    def assign(self, key: str, column: str, kind: Kind, why: str) -> None:
        self.guess(key, column, why)
        self.needs[key] = Need(column, kind, nullable=kind == "time", asked_by=key)

    def choose(self, key: str, kind: Kind, likely: Sequence[Summary], meaning: str) -> None:
        """Fill in a key that the plan cannot do without, or leave it to the user."""
        if len(likely) == 1:
            self.assign(key, likely[0].name, kind, f"its name or values suggest {meaning}")
        else:
            self.leave_open(key, likely, meaning)

    def leave_open(self, key: str, likely: Sequence[Summary], meaning: str) -> None:
        names = ", ".join(quoted(column.name) for column in likely[:10])
        self.ask(f"set {key} to the column that holds {meaning}.{f' It could be {names}.' if names else ''}")
        self.offer(key, likely[0].name if likely else "COLUMN", meaning)

    def unassigned(self) -> list[Summary]:
        taken = {self.table.find(need.column) for need in self.needs.values()}
        return [column for column in self.columns if column.name not in taken]

    def fits(self, need: Need) -> bool:
        """Whether a column could take a role. An event must have an amount, so that needs the label too."""
        label = {key: own for key, own in self.needs.items() if own.kind == "label" and need.kind == "amount"}
        spec = HoldoutSpec(positive=self.positive, unlabelled="keep")
        return not self.refusal(label | {"role": need}, spec)

    def refusal(self, needs: dict[str, Need], spec: HoldoutSpec) -> str:
        try:
            spec = spec.model_copy(update={"period": self.period})
            Reader(self.table, needs, spec, keep_unlabelled=spec.unlabelled == "keep").check_all()
        except InputError as error:
            return str(error)
        return ""

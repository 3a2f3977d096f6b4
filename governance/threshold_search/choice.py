"""What `governance thresholds` found."""

import io
import json
from typing import Literal

from pydantic import Field
from ruamel.yaml import YAML

from governance.record import Finding
from governance.record.base import Stored
from governance.record.declared import Words
from governance.record.scoring import ThresholdBy


class Range(Stored):
    """The values that one threshold could have in place of the chosen one, if the others stay as chosen."""

    threshold: str | None
    """Its name. Null is the main one."""
    market: str | None = None
    """Set if the threshold goes by a column, but for its default."""
    chosen: float
    low: float | None
    """Null if no requirement bounds it on this side."""
    high: float | None


class TradeOffPoint(Stored):
    """What one value of a threshold gives on these rows, with the others as chosen."""

    threshold: str | None
    """Its name. Null is the main one."""
    low: float
    high: float
    """The same as `low`, unless the markets' values differ."""
    recall: float | None
    precision: float | None
    alert_rate: float | None
    net_utility: float | None
    unmet: list[str]
    """The requirements on this threshold that do not pass there."""
    is_chosen: bool


class ThresholdChoice(Stored):
    """The chosen thresholds. It is false if none will do, as the exit code is then 1."""

    threshold: float | ThresholdBy | None = None
    thresholds: dict[str, float | ThresholdBy] = Field(default_factory=dict)
    findings: list[Finding]
    """Of a whole run at those thresholds. In a conflict, each requirement's at its own best threshold."""
    conflicts: list[str] = Field(default_factory=list)
    """If none will do: the fewest requirements that cannot be met together, or the checks that block."""
    reasons: list[str] = Field(default_factory=list)
    """The same in sentences."""
    objective: Literal["net_utility", "recall"]
    ranges: list[Range] = Field(default_factory=list)
    trade_off: list[TradeOffPoint]
    chosen_on: str | None = None
    """A fingerprint of the rows, for the plan's model.chosen_on."""
    notes: list[str] = Field(default_factory=list)
    policy: str
    rows: int
    events: int
    currency: str = ""
    words: Words = "general"

    @property
    def plan_keys(self) -> dict[str, object]:
        """The keys for the plan's `model` section."""
        keys = self.model_dump(include={"threshold", "thresholds", "chosen_on"})
        return {key: value for key, value in keys.items() if value not in (None, {})}

    @property
    def plan_lines(self) -> str:
        """The same as YAML."""
        text, writer = io.StringIO(), YAML()
        writer.width = 1000
        writer.dump({"model": self.plan_keys}, text)
        return text.getvalue()

    def __bool__(self) -> bool:
        return not self.conflicts

    def __repr__(self) -> str:
        outcome = json.dumps(self.plan_keys) if self else f"none will do ({', '.join(self.conflicts)})"
        return f"<ThresholdChoice: {outcome}>"

    __str__ = __repr__

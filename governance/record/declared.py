"""What people declare in a plan or a waiver file, which the record keeps as it is."""

from typing import Annotated, Literal

from pydantic import Field

from governance.record.base import Omitted
from governance.yamlfile import Day, Filled, Section, Text

Words = Literal["general", "fraud", "credit"]


class BandCosts(Section):
    false_alert: Annotated[float | None, Filled, Omitted] = Field(None, ge=0, le=1e18)
    """The cost of one alert on a non-event in this band."""
    true_alert: Annotated[float | None, Filled, Omitted] = Field(None, ge=0, le=1e18)
    """The cost of one alert on an event in this band."""
    recovery_rate: Annotated[float | None, Filled, Omitted] = Field(None, ge=0, le=1)
    """The share of an event's amount that is saved in this band."""


class Costs(Section):
    currency: Text | None = None
    """Printed beside amounts."""
    false_alert: float = Field(ge=0, le=1e18)
    """The cost of one alert on a non-event."""
    true_alert: float = Field(0, ge=0, le=1e18)
    """The cost of one alert on an event."""
    recovery_rate: float = Field(1, ge=0, le=1)
    """The share of a caught event's amount that is saved."""
    bands: dict[Text, BandCosts] = Field(default_factory=dict, exclude_if=lambda bands: not bands)
    """By a name in model.thresholds: the costs that differ from there up to the next stricter threshold."""

    def of_band(self, threshold: str | None) -> "Costs":
        """Return the costs in one threshold's band. None is the main one."""
        own = self.bands.get(threshold) if threshold else None
        return self.model_copy(update={"bands": {}} | (own.model_dump() if own else {}))


class Inventory(Section):
    id: Text | None = None
    """The model's id in the firm's inventory."""
    purpose: Text | None = None
    """What the model is for, and its approved uses."""
    risk_tier: Text | None = None
    """The firm's risk rating of the model."""
    owner: Text | None = None
    """Who answers for the model's use."""
    developer: Text | None = None
    """Who built it."""
    validator: Text | None = None
    """Who reviews it."""
    approver: Text | None = None
    """Who decides on its use."""
    data_sources: Text | None = None
    """Where the data came from, with any credit that its licence asks for."""
    limitations: Text | None = None
    """Known weaknesses and restrictions."""
    last_review: Day | None = None
    """The day of the previous review."""
    next_review: Day | None = None
    """The day by which the next review is due."""


class Warn(Section):
    at_least: Annotated[float | None, Filled, Omitted] = None
    """Below this, a pass is amber."""
    at_most: Annotated[float | None, Filled, Omitted] = None
    """Above this, a pass is amber."""


class CheckSetting(Section):
    level: Literal["block", "condition", "note"]
    """What the check does when it fires: a no-go, a condition of release, or a caveat."""
    reason: Annotated[Text | None, Filled, Omitted] = None
    """Why. It is needed to lower a check, and page one prints it."""


class Waiver(Section):
    requirement: Text
    """The id of the requirement."""
    model_version: Text
    """The one version that the waiver is for, as in the plan's model.version."""
    reason: Text
    """Why the exception is acceptable."""
    approver: Text
    """Who accepted it."""
    expires: Day
    """The last day on which it holds, in UTC."""
    worst_value: float
    """The worst value accepted. With interval evidence, the interval's worse end must reach it."""

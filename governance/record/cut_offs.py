"""What other thresholds would have done, and which rows two models treat differently."""

from governance.record.base import Stored


class CutOff(Stored):
    """One threshold for every row, on this holdout. No verdict uses it."""

    threshold: float
    """In the score's own units. An alert is at or above it or, where higher is safer, below it."""
    alerts: float
    """With weights, an estimate for the population."""
    alert_rate: float
    event_rate_alerted: float | None
    """Among the alerts that have a label."""
    event_rate_not_alerted: float | None
    recall: float | None
    """Null, as are the lift and the money, where declined rows' outcomes are unknown."""
    lift: float | None
    """The event rate of the alerts, divided by that of all rows."""
    caught_amount: float | None = None
    net_utility: float | None = None
    """At the plan's general costs, whatever a band's own are."""


class SwapCell(Stored):
    model_alerts: bool
    rival_alerts: bool
    """Whether the challenger or the baseline alerts on these rows."""
    rows: float
    """Rows that are tied at a cut are shared between its sides, so it need not be whole."""
    share: float
    events: float
    event_rate: float | None
    """Among its rows that have a label."""


class SwapSet(Stored):
    """The rows by what each of two models would do with them, when both alert on the same share."""

    alert_rate: float
    in_use: bool
    """Whether that is the rate of the model in use at its threshold. If not, it is the event rate."""
    cells: list[SwapCell]

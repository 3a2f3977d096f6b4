"""The record's section on weak segments, and how they were searched for."""

from typing import Literal

from governance.record.base import Stored


class Condition(Stored):
    column: str
    values: list[str | None] | None = None
    """The column has one of these. Null among them stands for a missing value."""
    values_of_rows: list[int] | None = None
    """In place of `values` that could point to a customer: the numbers of holdout rows that have them."""
    at_least: float | None = None
    below: float | None = None
    """Without either, the column holds a number within these bounds."""


class WeakSegment(Stored):
    """Its figures are of every labelled row that meets the conditions, weighted if the rows are."""

    where: str
    """The conditions, in words."""
    conditions: list[Condition]
    kind: Literal["blind", "underrated", "overrated"]
    """Its events score low; or they are far more than its scores imply; or its high scores are false."""
    p_value: float
    """On the half of the rows that had no part in finding it."""
    rows: int
    events: int
    expected_events: float
    """What its rows would hold at the event rate of rows elsewhere with the same scores."""
    roc_auc: float | None = None
    missed_events: int | None = None
    """At the main threshold, if there is one."""
    false_alerts: int | None = None
    amount: float | None = None
    """Of its events."""
    missed_amount: float | None = None


class Diagnosis(Stored):
    columns: list[str]
    """Those that were searched."""
    reason: str | None = None
    """Why there was no search."""
    rows: int = 0
    """The labelled rows that were searched."""
    events: int = 0
    sampled_events: bool = False
    sampled_non_events: bool = False
    """Whether only a sample of that class was searched, so that figures which count it are estimates."""
    by_cluster: bool = False
    """Whether each cluster was kept whole in one half."""

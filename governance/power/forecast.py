"""What `governance power` says: each requirement's chance, the policy's, and the events that they need."""

from typing import Literal

from pydantic import BaseModel

from governance.formatting import counted, figure, limits_text
from governance.policy import Measured, Policy, Requirement, judge
from governance.policy.explaining import about, where
from governance.power.draws import is_p_value
from governance.power.pool import Pool
from governance.power.search import WANTED, Goal, Search
from governance.progress import Progress
from governance.record import Finding


class Prospect(BaseModel):
    id: str
    chance: float
    events_needed: int | None
    """None if no number of events would do. 0 if it passes, and the events have no bearing on it."""
    severity: Literal["blocking", "advisory"]
    truth: str
    """The value on the plan's holdout; of several segments, the worst."""
    limit: str
    method: Literal["resampled", "normal", "as_measured"]
    reason: str | None
    """Why no number of events would do."""


class Forecast(BaseModel):
    policy: str | None
    events: int
    rows: int
    """The size that the chances are for."""
    holdout_events: int
    holdout_rows: int
    requirements: list[Prospect]
    chance: float
    """Of a go, with or without conditions."""
    events_needed: int | None
    notes: list[str]


def forecast(
    policy: Policy, measured: Measured, pool: Pool | None, size: float, currency: str, progress: Progress
) -> Forecast:
    """Forecast each requirement's chance of passing. `size` is a multiple of the plan's holdout."""
    tally = measured.subjects[None].tally
    judged = list(zip(policy.requirements, judge(policy, measured, currency), strict=True))
    search = Search(judged, measured, pool, size, progress)
    release = Goal(
        tuple(requirement.id for requirement in policy.requirements if requirement.severity == "blocking"),
        release=True,
    )
    goals = [*(Goal((requirement.id,)) for requirement in policy.requirements), release]
    chances = [search.chance(goal, size) for goal in goals]
    needed = [
        about(needed_size * tally.event_rows) if needed_size else None
        for needed_size in search.sizes_needed(goals)
    ]
    prospects = []
    for (requirement, finding), chance, events in zip(judged, chances, needed, strict=False):
        metric, worst = requirement.definition, finding.checks[0].measurement
        limits = requirement.at_least, requirement.at_most
        varies = is_p_value(metric) or (worst.low is not None and not metric.timed)
        sized = requirement.id in search.redrawn or (varies and metric.grows_with_events)
        prospects.append(
            Prospect(
                id=requirement.id,
                chance=chance,
                events_needed=0 if chance >= WANTED and not (sized or requirement.least_events) else events,
                severity=requirement.severity,
                truth=figure(worst.value, metric.unit, limits=limits, currency=currency),
                limit=limits_text(*limits, metric.unit, currency),
                method="resampled"
                if search.is_drawn(requirement.id)
                else "normal"
                if varies
                else "as_measured",
                reason=None if events else _obstacle(requirement, finding),
            )
        )
    basis = counted(tally.event_rows, "event")
    if tally.clustered:
        basis += f" in {counted(tally.event_clusters, 'cluster')}"
    note = (
        f"The pilot has {basis}. The chances allow for its own error, but not for a change in the population."
    )
    return Forecast(
        policy=policy.name,
        events=round(size * tally.event_rows),
        rows=round(size * tally.rows),
        holdout_events=tally.event_rows,
        holdout_rows=tally.rows,
        requirements=prospects,
        chance=chances[-1],
        events_needed=needed[-1],
        notes=[note],
    )


def _obstacle(requirement: Requirement, finding: Finding) -> str:
    low, high = requirement.allowed
    for check in finding.checks:
        measurement = check.measurement
        place = (
            f" where {where(measurement.segment.column, measurement.segment.value)}"
            if measurement.segment
            else ""
        )
        if measurement.value is None:
            return f"It has no value{place}. {measurement.reason}"
        if not low <= measurement.value <= high:
            return f"The holdout's value{place} misses the limit, so more events would not help."
        if measurement.low is None and requirement.judged_on != "estimate":
            return f"It has no interval{place}. {measurement.reason}"
    if not requirement.definition.grows_with_events:
        return "More events would not narrow its interval."
    if finding.checks[0].measurement.low is None or requirement.definition.is_total:
        return "It is no likelier to pass on a larger holdout."
    return "The pilot is too small to show that the truth meets the limit. Use a larger pilot."

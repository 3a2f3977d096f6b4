"""Apply the requirements that hold by period to each of the last periods, to show when a change began."""

from collections import defaultdict

from governance.policy.judge import WORST_FIRST, RequirementJudge
from governance.policy.measured import Measured
from governance.policy.policy import Policy
from governance.policy.scope import Scope
from governance.record import Segment
from governance.record.results import Light
from governance.record.review.cells import split_off_period
from governance.record.review.changes import Grid, GridCell, GridRow

PERIODS, ROWS = 12, 24


def grid(policy: Policy, measured: Measured) -> Grid | None:
    time = next((division for division in measured.divisions if division.is_time), None)
    rules = [
        rule for rule in policy.requirements if time and any(time.column in split for split in rule.splits)
    ]
    if time is None or not rules:
        return None
    # Outcomes are judged some periods back, and those must be shown too.
    every = sorted(filter(None, (*time.values, *time.empty)))
    judged = {period for rule in rules for period in Scope(rule, measured).judged_periods[-1:] if period}
    recent = [period for period in every if period not in judged][-max(PERIODS - len(judged), 1) :]
    periods = sorted({*judged, *recent})
    lights: defaultdict[Segment | None, defaultdict[str | None, dict[str, Light]]]
    lights = defaultdict(lambda: defaultdict(dict))
    for rule in rules:
        scope = Scope(rule, measured)
        if scope.unknown_column():
            continue
        judge = RequirementJudge(rule, policy, measured, policy.confidence_per_look, records=False)
        judge = judge.shared_among(scope.segments())
        shown = [period for period in periods if period in scope.due_periods or period in time.empty]
        for cell in scope.in_periods(shown):
            if not judge.is_too_small(judgement := judge.judgement(cell)):
                segment, period = split_off_period(cell, time.column)
                lights[segment][period][rule.id] = judgement.light
    rows = [
        GridRow(segment=segment, cells=[_cell(by_period[period]) for period in periods])
        for segment, by_period in lights.items()
    ]
    kept = sorted(rows, key=_interest)[:ROWS]
    order = {segment: at for at, segment in enumerate(measured.subjects)}
    kept.sort(key=lambda row: order.get(row.segment, len(order)))
    return Grid(periods=periods, rows=kept, omitted_rows=len(rows) - len(kept)) if rows else None


def _cell(lights: dict[str, Light]) -> GridCell | None:
    if not lights:
        return None
    unmet = [name for name, light in lights.items() if light != "green"]
    return GridCell(light=min(lights.values(), key=WORST_FIRST.index), unmet=unmet)


def _interest(row: GridRow) -> tuple[bool, list[int]]:
    """Put all rows first, and then the segments that were worst most lately."""
    ranks = [WORST_FIRST.index(cell.light if cell else "green") for cell in reversed(row.cells)]
    return row.segment is not None, ranks

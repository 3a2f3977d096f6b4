"""The scores and thresholds: whether they are what the plan takes them for."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from governance.checks.registry import Sign, check
from governance.checks.stakes import Stakes, uses_outcomes
from governance.checks.wording import Phrase
from governance.metrics.subject import Absent, Subject
from governance.plan import Plan
from governance.record import Record
from governance.stats.grid import ROWS, SCORE, WEIGHT
from governance.stats.tally import Tally
from governance.tables.table import folded

if TYPE_CHECKING:
    from governance.analyses.data.plausibility import ScoreValues
    from governance.analyses.performance.bands import ThresholdKeys

LEAST_ROWS = 200
LEAST_EVENTS = 10


@check(
    "block",
    "Every score is {values}, as predicted classes would be. Ranking and calibration cannot be judged from "
    "those.",
    "Give the model's probabilities.",
    voids=True,
    explains=["downsampling"],
)
def two_scores(score_values: dict[str, "ScoreValues"], stakes: Stakes) -> Iterator[Sign]:
    """The scores take only two values. Limits on what happens at the threshold can still be judged."""
    if (model_scores := score_values["model"]).are_classes:
        at_stake = stakes.on(
            lambda metric: uses_outcomes(metric) and not metric.needs_threshold and metric.unit != "count"
        )
        yield Sign(at_stake, values=" or ".join(f"{value:g}" for value in model_scores.distinct))


@check(
    "block",
    "The holdout seems to have been cut by score: it has no row safer than {edge:g}. The events that the "
    "model "
    "missed by the widest margin are then left out, which flatters it.",
    "Include the safer rows, or a sample of them with holdout.weight.",
    explains=["idle_threshold"],
)
def cut_by_score(
    plan: Plan, subject: Subject, score_values: dict[str, "ScoreValues"], stakes: Stakes
) -> Iterator[Sign]:
    """The plan's where leaves out the safest scores, or the probabilities stop at a round number that events
    are still common at, as in an export of alerts and near misses.
    """
    scores, scale = score_values["model"], plan.model.scale
    safest = scores.highest if scale and scale.safer else scores.lowest
    near = 0.02 * (scores.highest - scores.lowest)
    limits = (limit for limit in _limits_on_score(plan) if abs(limit - safest) <= near)
    edge = next((limit for limit in limits if scale or limit > 0), None)
    if edge is None and plan.model.is_probability and not scores.graded:
        edge = _round_edge(subject.tally, scores.lowest)
    if edge is not None:
        yield Sign(stakes.on_outcomes(but={"precision", "false_positives", "true_positives"}), edge=edge)


def _limits_on_score(plan: Plan) -> Iterator[float]:
    """Yield the numbers that holdout.where compares the column of scores with."""
    where, score = plan.holdout.where, plan.model.score
    if not (where and score):
        return
    from sqlglot import exp

    from governance.tables.where.syntax import Syntax, name_of

    for _, values in Syntax(where).comparisons():
        if any(isinstance(value, exp.Column) and folded(name_of(value)) == folded(score) for value in values):
            yield from (float(value.to_py()) for value in values if value.is_number)


def _round_edge(tally: Tally, lowest: float) -> float | None:
    """Return a round number such as 0.08 or 0.15, if sound probabilities run densely down to it and stop."""
    if not 0 < lowest < 1 or tally.event_rows < LEAST_EVENTS:
        return None
    step = 10 ** math.floor(math.log10(lowest)) / 2
    edge, grid = round(math.floor(lowest / step) * step, 12), tally.grid
    band = slice(*np.searchsorted(grid.edges, [edge, 1.5 * edge], "right"))
    rows, expected = (float(grid.cells[layer, band].sum()) for layer in (ROWS, SCORE))
    events = float(grid.events.cells[WEIGHT, band].sum())
    # Rounded scores, and a floor that the model sets, lie on the edge itself.
    is_dense = rows >= LEAST_ROWS / 2 and 0 < lowest - edge < 3 * edge / rows
    matters = events >= 0.08 * tally.event_count.total and expected / 2 <= events <= 2 * expected
    return edge if is_dense and matters else None


@check(
    "block",
    "{which} row is an alert at the threshold{named}, and the scores run from {lowest:number} to "
    "{highest:number}.",
    "Check that the threshold is in the score's own units.",
)
def idle_threshold(
    subject: Subject, record: Record, score_values: dict[str, "ScoreValues"], stakes: Stakes
) -> Iterator[Sign]:
    """A threshold makes every row an alert, or none. A few quiet rows, or a further threshold, give only a
    note.
    """
    rows, model_scores = subject.distribution, score_values["model"]
    for name, (alerts, others) in rows.sides.items():
        if rows.rows < LEAST_ROWS or (alerts.total and others.total):
            continue
        cut = record.model.thresholds[name] if name else record.model.threshold
        span = model_scores.highest - model_scores.lowest
        other_units = isinstance(cut, float) and (
            cut <= 1 < model_scores.highest or not -span <= cut - model_scores.lowest <= 2 * span
        )
        other_units = other_units and record.model.scale is not None
        suspect = other_units or not others.total or (not name and subject.tally.event_rows >= LEAST_EVENTS)
        at_stake = [
            finding.id
            for requirement, finding in stakes.blocking()
            if suspect
            and requirement.definition.needs_threshold
            and requirement.parameters.get("threshold") == name
        ]
        named = Phrase(" named {name}" if name else "", name=name)
        yield Sign(
            at_stake,
            which="Every" if alerts.total else "No",
            named=named,
            lowest=model_scores.lowest,
            highest=model_scores.highest,
        )


@check(
    "block",
    "The plan sets a threshold for {listed:quoted} in '{column}', but {seen}, so those rows took the "
    "default one.",
    "Spell the values in the plan as the rows do.",
    explains=["threshold_unused"],
)
def threshold_misspelt(threshold_keys: list["ThresholdKeys"], stakes: Stakes) -> Iterator[Sign]:
    """Rows spell a value that has its own threshold in another way, or no listed value is used."""
    at_stake = stakes.on(lambda metric: metric.needs_threshold)
    for keys in threshold_keys:
        if keys.look_alikes:
            seen = Phrase("rows have {values:quoted}", values=sorted(keys.look_alikes))
            yield Sign(at_stake, listed=sorted(set(keys.look_alikes.values())), column=keys.column, seen=seen)
        elif keys.has_default and keys.unused == keys.listed:
            yield Sign(
                at_stake, listed=keys.listed, column=keys.column, seen=Phrase("no row has any of them")
            )


@check("note", "No row has '{column}' in: {values:quoted}. Their thresholds were not tested.", "")
def threshold_unused(threshold_keys: list["ThresholdKeys"]) -> Iterator[Sign]:
    """No row has a value that has its own threshold."""
    for keys in threshold_keys:
        if keys.unused:
            yield Sign(column=keys.column, values=keys.unused)


@check(
    "block",
    "Single rows get other scores than they do in a batch, so the model that serves them is not the one that "
    "was measured.",
    "Make each row's score depend on that row alone.",
)
def two_paths(timing: object, stakes: Stakes) -> Iterator[Sign]:
    """The model scores a row differently alone and in a batch."""
    if isinstance(timing, Absent):
        yield Sign(stakes.on(lambda metric: True))


@check(
    "condition",
    "The thresholds were chosen on these very rows, which flatters every figure that depends on them.",
    "Validate on rows that played no part in the choice.",
)
def thresholds_chosen_here(record: Record) -> Iterator[Sign]:
    """The plan's model.chosen_on, which `governance thresholds` prints, is this holdout's fingerprint."""
    if record.chosen_on_holdout:
        yield Sign()

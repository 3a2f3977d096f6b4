"""The model: what its file cannot show, and signs that it is read wrongly."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from governance.analyses.model.analysis import is_reversed
from governance.checks.registry import Sign, check
from governance.checks.stakes import Stakes, uses_outcomes
from governance.checks.wording import Phrase
from governance.engine.scorer import Scorer
from governance.metrics.ranking import roc_auc
from governance.models.doubts import (
    GapCode,
    LostMargin,
    MarginCut,
    UncoveredFiles,
    UnknownColumn,
    UnusedRounds,
)
from governance.plan import Plan
from governance.record import Measurement, Record
from governance.tables.values.categories import event_labels

if TYPE_CHECKING:
    from governance.analyses.model.analysis import ModelReading

CLEAR_ERRORS = 3
"""A change in log loss is clear if it is this many standard errors."""
STALE_GAIN = 0.01
"""Rounds after a true best iteration do not lower the log loss by this share."""
OVERFITTED_LOSS = 0.1
"""The few rounds that early stopping waits for seldom raise it by this share."""
SAME_CUT = 0.01
"""A threshold within this share of an estimator's own is that one, rounded."""
LEAST_EXPECTED_DEFAULTS = 5
"""Where this many are expected, none at all has a chance of under 1%."""

Kind = TypeVar("Kind")


def _doubts(readings: Sequence["ModelReading"], kind: type[Kind]) -> Iterator[tuple["ModelReading", Kind]]:
    for reading in readings:
        yield from ((reading, doubt) for doubt in reading.doubts if isinstance(doubt, kind))


def _measurements(record: Record, scorer: Scorer) -> Sequence[Measurement]:
    if scorer.role == "model":
        return record.measurements
    return record.challenger.measurements if record.challenger else []


@check(
    "refuse",
    "The {role} reads many values of {value} as numbers, in {columns:quoted}. If {value} stood for a missing "
    "value in training{sparse}, these are not its scores.",
    "XGBoost's file does not say.",
    plan_lines=["{role}.missing_value: {value}  # or null, if it was an ordinary number"],
)
def missing_value(model_readings: list["ModelReading"]) -> Iterator[Sign]:
    """An XGBoost model's column has a pile of a number such as −999, and the scores depend on its meaning."""
    for reading, code in _doubts(model_readings, GapCode):
        sparse = Phrase(", as it does in a sparse matrix" if code.value == 0 else "")
        yield Sign(role=reading.scorer.role, value=code.value, columns=code.columns, sparse=sparse)


@check(
    "refuse",
    "The {role}'s first tree shows that it was trained on top of log-odds ({called}), which its file does "
    "not keep.",
    "Name the column that holds them.",
    plan_lines=["{role}.base_margin: COLUMN  # or null, if production adds none"],
    explains=["downsampling"],
)
def base_margin(model_readings: list["ModelReading"]) -> Iterator[Sign]:
    """A booster was trained with a base_margin or an init_score, so its trees alone are not the model."""
    for reading, margin in _doubts(model_readings, LostMargin):
        yield Sign(role=reading.scorer.role, called=margin.called)


def _rounds_matter(reading: "ModelReading", unused: UnusedRounds) -> bool:
    change = reading.with_all_rounds
    if change is None:  # Without outcomes, only a run far longer than its best shows further training.
        return not unused.saved_by_estimator and unused.rounds > 2 * unused.best + 100
    if abs(change.share) < CLEAR_ERRORS * change.error:
        return False
    return change.share < -STALE_GAIN or (change.share > OVERFITTED_LOSS and not unused.saved_by_estimator)


@check(
    "refuse",
    "Early stopping marked round {best:count} of the {role}'s {rounds:count} as the best, and the later ones "
    "{effect}.",
    "An estimator's predict stops there, even after further training, and Booster.predict does not.",
    plan_lines=["{role}.rounds: all  # or best, if production stops at the best iteration"],
)
def rounds(model_readings: list["ModelReading"]) -> Iterator[Sign]:
    """The rounds after an XGBoost model's best clearly improve it, or make a Booster much worse."""
    for reading, unused in _doubts(model_readings, UnusedRounds):
        if _rounds_matter(reading, unused):
            effect = Phrase("are too many for it to have stopped there")
            if change := reading.with_all_rounds:
                way = "raise" if change.share > 0 else "lower"
                effect = Phrase("{way} its log loss by {share:share}", way=way, share=abs(change.share))
            yield Sign(role=reading.scorer.role, best=unused.best, rounds=unused.rounds, effect=effect)


@check(
    "note",
    "The {role} was scored with the first {best:count} of its {rounds:count} rounds, where early stopping "
    "marked the best.",
    "If it is served by Booster.predict, set {role}.rounds to all.",
)
def best_iteration(model_readings: list["ModelReading"]) -> Iterator[Sign]:
    """An XGBoost model is scored up to its best iteration, and nothing suggests that production differs."""
    for reading, unused in _doubts(model_readings, UnusedRounds):
        if not _rounds_matter(reading, unused):
            yield Sign(role=reading.scorer.role, best=unused.best, rounds=unused.rounds)


def _may_be_encoded(reading: "ModelReading", plan: Plan, record: Record) -> bool:
    scorer = reading.scorer
    if not scorer.model or scorer.model.training or not scorer.spec.is_probability:
        return False
    if "event_class" in scorer.spec.model_fields_set or "1" in event_labels(plan.holdout.positive):
        return False
    ranking = next((m for m in _measurements(record, scorer) if m.metric == roc_auc.name), None)
    if ranking and ranking.low is not None and ranking.low > 0.5:
        return False
    ranks_backwards = ranking is not None and ranking.value is not None and ranking.value < 0.5
    return ranks_backwards or (reading.mean_score or 0) > 0.5


@check(
    "refuse",
    "The label of an event is '{label}', and the {role}'s scores look like those of the other class.",
    "Labels that were encoded before training get codes in alphabetical order: bad is 0, and good is 1.",
    plan_lines=["{role}.event_class: 0  # the model's own class for that label"],
    explains=["reversed"],
)
def event_class(model_readings: list["ModelReading"], plan: Plan, record: Record) -> Iterator[Sign]:
    """The label of an event is not 1, and the rows do not bear out the class that was taken for it."""
    for reading in model_readings:
        if _may_be_encoded(reading, plan, record):
            yield Sign(role=reading.scorer.role, label=plan.holdout.positive)


@check(
    "refuse",
    "{role}.scale.base_odds is {odds:g}, so an event is likelier than not at {points:g} points.",
    "Some tools give the odds the other way round.",
    plan_lines=[
        "{role}.scale: {{base_points: {points:g}, base_odds: {odds}, points_to_double: {doubling:g}, "
        "odds: bad_to_good}}  # or good_to_bad"
    ],
)
def base_odds(model_readings: list["ModelReading"]) -> Iterator[Sign]:
    """A scorecard's base odds are below 1, as they are when given as bad to good."""
    for reading in model_readings:
        scale = reading.scorer.spec.scale
        if scale and scale.points and scale.odds is None and scale.points[1] < 1:
            points, odds, doubling = scale.points
            yield Sign(role=reading.scorer.role, points=points, odds=odds, doubling=doubling)


@check(
    "refuse",
    "The {role} scores every value of '{column}' as a category that it never saw.",
    "Spell them as in training, unless they are new in production too.",
    plan_lines=["{role}.unseen_categories: missing  # only if they are new in production too"],
)
def unknown_categories(model_readings: list["ModelReading"]) -> Iterator[Sign]:
    """A CatBoost model knows none of the values of a column that it uses."""
    for reading, unknown in _doubts(model_readings, UnknownColumn):
        if reading.scorer.spec.unseen_categories == "refuse":
            yield Sign(role=reading.scorer.role, column=unknown.column)


@check(
    "condition",
    "The {role} was trained on none of the values of '{column}', so the column tells it nothing.",
    "Check that they are spelled as in training.",
)
def no_known_category(model_readings: list["ModelReading"]) -> Iterator[Sign]:
    """The plan lets unseen categories through, and a column has no other."""
    for reading, unknown in _doubts(model_readings, UnknownColumn):
        if reading.scorer.spec.unseen_categories == "missing":
            yield Sign(role=reading.scorer.role, column=unknown.column)


@check(
    "block",
    "The {role}'s scores seem reversed: events look safer than non-events, and ROC-AUC is below 0.5. They "
    "were not flipped.",
    "Check holdout.positive, and {setting}.",
    id="reversed",
    otherwise="condition",
    explains=["downsampling"],
)
def reversed_scores(model_readings: list["ModelReading"], record: Record, stakes: Stakes) -> Iterator[Sign]:
    """A model ranks clearly worse than chance. A second model's reversal has its own check, which blocks."""
    for scorer in (reading.scorer for reading in model_readings):
        if not is_reversed(_measurements(record, scorer)):
            continue
        if scorer.spec.grade:
            setting = "the order of {role}.master_scale"
        elif not scorer.spec.is_probability:
            setting = "the direction in {role}.scale"
        elif scorer.model is None:
            setting = "set {role}.scale if a higher score is safer"
        elif scorer.model.training:
            setting = "the label that the bundle was trained on"
        else:
            setting = "{role}.event_class if the labels were encoded before training"
        at_stake = stakes.on(lambda metric: metric.unit != "count" or metric.needs_threshold)
        yield Sign(
            at_stake if scorer.role == "model" else [],
            role=scorer.role,
            setting=Phrase(setting, role=scorer.role),
        )


@check(
    "condition",
    "The {role}'s own predict method cuts at {own:g}, which is not {role}.threshold. The figures about "
    "alerts hold only where the plan's is used.",
    "If production calls predict, remove {role}.threshold.",
)
def own_threshold(model_readings: list["ModelReading"]) -> Iterator[Sign]:
    """An estimator carries a threshold, and the plan gives another."""
    for scorer in (reading.scorer for reading in model_readings):
        carried, stated = scorer.carried_threshold, scorer.spec.threshold
        if carried is None or stated is None or (scorer.model and scorer.model.training):
            continue
        if not (isinstance(stated, float) and math.isclose(carried, stated, rel_tol=SAME_CUT)):
            yield Sign(role=scorer.role, own=carried)


@check(
    "note",
    "The {role}'s own predict method cuts its decision_function at {cut:g}, which is not on the scale of "
    "its scores.",
    "Check that {role}.threshold is the score that matches it.",
)
def decision_function_cut(model_readings: list["ModelReading"]) -> Iterator[Sign]:
    """An estimator carries a threshold that cannot be restated as a score."""
    for reading, margin in _doubts(model_readings, MarginCut):
        yield Sign(role=reading.scorer.role, cut=margin.cut)


@check("note", "The threshold is the plan's, not the one that the bundle chose out of fold.", "")
def threshold(record: Record) -> Iterator[Sign]:
    """The plan replaces a bundle's threshold."""
    model = record.model
    if model.training and model.threshold_source == "plan":
        yield Sign()


@check(
    "condition",
    "The {role} imports {files:list}, which its hash does not cover.",
    "Add that to {role}.files.",
)
def files_uncovered(model_readings: list["ModelReading"]) -> Iterator[Sign]:
    """A function lists its files, and imports one that is not among them."""
    for reading, uncovered in _doubts(model_readings, UncoveredFiles):
        yield Sign(role=reading.scorer.role, files=uncovered.files)


@check(
    "note",
    "Left out of every figure, because they began in a grade whose PD is 1: {rows:#obligor} of the holdout.",
    "",
)
def in_default(record: Record) -> Iterator[Sign]:
    """Some obligors were already in default at the start. Only performing ones are tested."""
    if record.holdout.in_default_rows:
        yield Sign(rows=record.holdout.in_default_rows)


@check(
    "block",
    "All but {events:count} of the {all_events:#event} are in the grade whose PD is 1, where the other "
    "grades expect {expected:count}. These look like grades from the end of the period.",
    "Give each obligor's grade at the start.",
    otherwise="condition",
)
def grades_after_default(record: Record, stakes: Stakes) -> Iterator[Sign]:
    """The default grade holds events, and the others have under a tenth of those that their PDs expect."""
    grades, left_out = record.ratings.grades if record.ratings else [], record.holdout.in_default_events
    events, expected = sum(row.events for row in grades), sum(row.pd * row.labelled for row in grades)
    if left_out and expected >= LEAST_EXPECTED_DEFAULTS and events < expected / 10:
        yield Sign(stakes.on(uses_outcomes), events=events, all_events=events + left_out, expected=expected)

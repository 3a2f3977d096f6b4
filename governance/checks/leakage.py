"""Leakage: rows that the model has seen, and features that give the label away."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from governance.checks.registry import Sign, check
from governance.checks.stakes import Stakes, uses_outcomes
from governance.checks.wording import Phrase
from governance.metrics.subject import Subject
from governance.plan import Plan
from governance.policy import Measured, judge
from governance.record import Record, Segment

if TYPE_CHECKING:
    from governance.analyses.leakage.analysis import Shared
    from governance.analyses.leakage.copies import Copies
    from governance.analyses.leakage.leaky_features import Leak
    from governance.analyses.leakage.metrics import Overlap
    from governance.analyses.leakage.training_overlap import TrainedOn

MATERIAL_SHARE = 0.02
"""Copies among this many of the rows or events put in doubt a pass that can't be measured without them."""
UNSEEN = "Validate on rows that the model has not seen."


@check(
    "block",
    "The holdout is the table that the bundle was trained on, so the results say nothing about new rows.",
    UNSEEN,
    id="holdout-is-training-data",
    explains=["training_overlap"],
)
def holdout_is_training_data(record: Record, trained_on: Sequence["TrainedOn"]) -> Iterator[Sign]:
    """The holdout is the table that a bundle was trained on, in any order or format."""
    holdout = record.input("holdout")
    models = [record.model, *([record.challenger.model] if record.challenger else [])]
    hashes = {model.training.data_sha256 for model in models if model.training}
    if (holdout and holdout.sha256 in hashes) or any(bundle.is_holdout for bundle in trained_on):
        yield Sign()


@check(
    "block",
    "The holdout is the reference itself, or a part of it, so the results say nothing about new rows.",
    UNSEEN,
    id="holdout-is-reference",
    explains=["overlap"],
)
def holdout_is_reference(shared: "Shared") -> Iterator[Sign]:
    """The two are the same file, or every holdout row has the features and the outcome of a reference row."""
    if shared.is_reference:
        yield Sign()


@check(
    "block",
    "The reference has the same features as {rows:#holdout row} ({events:#event}). {meaning}",
    "{remedy}",
    accepted_by="overlap_share",
)
def overlap(overlap: "Overlap", shared: "Shared", subject: Subject, stakes: Stakes) -> Iterator[Sign]:
    """Holdout rows copy the reference's, perhaps rounded, and a pass does not hold without them."""
    # A few matches that are no copies tell the reader nothing, and the leakage section counts them.
    share = max(overlap.rows / subject.distribution.rows, overlap.events / max(subject.tally.event_rows, 1))
    if overlap.rows and (shared.copies or share >= MATERIAL_SHARE):
        at_stake = _resting_on(shared.copies, subject, stakes) if shared.copies else []
        meaning = Phrase("Chance, or the same customers with new outcomes, explains that.")
        if shared.copies:
            meaning = _judged_again(at_stake)
        remedy = Phrase(UNSEEN if at_stake else "The leakage section gives the results without them.")
        yield Sign(at_stake, rows=overlap.rows, events=overlap.events, meaning=meaning, remedy=remedy)


@check("block", "The {role} was trained on about {rows:#holdout row} ({events:#event}). {meaning}", UNSEEN)
def training_overlap(trained_on: Sequence["TrainedOn"], subject: Subject, stakes: Stakes) -> Iterator[Sign]:
    """A bundle recognises holdout rows as its training rows, and a pass does not hold without them."""
    for bundle in trained_on:
        if copies := bundle.copies:
            at_stake = _resting_on(copies, subject, stakes)
            meaning = _judged_again(at_stake) if copies.rest else Phrase("That flatters it.")
            yield Sign(at_stake, role=bundle.role, rows=copies.rows, events=copies.events, meaning=meaning)


def _judged_again(at_stake: Sequence[str]) -> Phrase:
    if at_stake:
        return Phrase("The other rows do not show every pass.")
    return Phrase("The decision does not rest on them.")


def _resting_on(copies: "Copies", whole: Subject, stakes: Stakes) -> list[str]:
    """Return the passes that depend on the copied rows.

    One that cannot be measured without them goes by their share.
    """
    share = max(copies.rows / whole.distribution.rows, copies.events / max(whole.tally.event_rows, 1))
    passed = stakes.passes_on(lambda metric: uses_outcomes(metric) and not metric.subset)
    if copies.rest is None:
        compared = stakes.on(lambda metric: "challenger" in metric.needs)
        return compared if share >= MATERIAL_SHARE else []
    rest, tried = _with_reference_groups(copies.rest, stakes.measured), []
    for requirement, finding in stakes.blocking():
        segments = {result.measurement.segment for result in finding.checks}
        if finding.id in passed and all(
            segment in rest and not requirement.definition.lacks(rest[segment]) for segment in segments
        ):
            tried.append(requirement)
    divisions = [
        division.model_copy(
            update={
                "values": [
                    value for value in division.values if Segment(column=division.column, value=value) in rest
                ]
            }
        )
        for division in stakes.measured.divisions
    ]
    again = judge(stakes.policy.model_copy(update={"requirements": tried}), Measured(rest, divisions))
    holds = {finding.id: finding.status == "pass" for finding in again}
    return [name for name in passed if not holds.get(name, share < MATERIAL_SHARE)]


def _with_reference_groups(
    rest: Mapping[Segment | None, Subject], measured: Measured
) -> dict[Segment | None, Subject]:
    subjects = dict(rest)
    for division in measured.divisions:
        group = Segment(column=division.column, value=division.reference_group)
        if division.reference_group is not None and group in rest:
            compared = (
                segment for segment in rest if segment and segment.column == group.column and segment != group
            )
            subjects |= {segment: rest[segment].with_(reference_group=rest[group]) for segment in compared}
    return subjects


@check(
    "block",
    "The feature {feature} gives the label away: {how}.",
    "Check that it is known at the time of scoring. If it is not, train and score without it.",
    accepted_by="single_feature_auc",
)
def leaky_feature(leaks: Sequence["Leak"], stakes: Stakes) -> Iterator[Sign]:
    """A feature of the model separates the classes almost perfectly, or has values that only events have."""
    for leak in leaks:
        how = Phrase("alone it has a ROC-AUC of {area:number}", area=leak.roc_auc)
        if leak.marked_share:
            how = Phrase(
                "{share:share} of the events have values that hardly any non-event has",
                share=leak.marked_share,
            )
        at_stake = stakes.passes_on(uses_outcomes) if leak.used else []
        yield Sign(at_stake, feature=leak.feature, how=how)


@check("note", "This run did not check for overlap with the training data, because {why}.", "{remedy}")
def overlap_unchecked(plan: Plan, subject: Subject, trained_on: Sequence["TrainedOn"]) -> Iterator[Sign]:
    """No reference shares features with the holdout, and the model is no bundle that knows its rows."""
    if subject.get("overlap") is None and all(bundle.role != "model" for bundle in trained_on):
        why, remedy = "the plan has no reference", "Name the training data as the reference."
        if plan.reference:
            why, remedy = "there are no features to compare", "Put the model's features in both tables."
        yield Sign(why=Phrase(why), remedy=Phrase(remedy))


@check(
    "note",
    "Overlap could not be checked without {columns:quoted}, since the other columns do not tell rows apart. "
    "If that is a row number, copied rows were missed.",
    "Put the model's features in both tables.",
)
def overlap_by_id(shared: "Shared") -> Iterator[Sign]:
    """Only a column that looks like a row number tells the reference's rows apart."""
    if shared.compared_ids:
        yield Sign(columns=shared.compared_ids)


@check(
    "block",
    "The reference has the id of {rows:#holdout row} too.{meaning}",
    "{remedy}",
    accepted_by="shared_ids",
)
def shared_ids(
    shared_ids: int, shared: "Shared", record: Record, subject: Subject, stakes: Stakes
) -> Iterator[Sign]:
    """Holdout rows have the ids, outcomes and scores of reference rows, and a pass does not hold without
    them.
    """
    # Rows whose features match are the check on overlap's to judge.
    by_features = shared.is_reference or (shared.copies and shared.copies.rows >= shared_ids)
    if shared.same_ids and not by_features:
        at_stake = _resting_on(shared.same_ids, subject, stakes)
        meaning = Phrase(" They have the same outcomes and scores. {judged}", judged=_judged_again(at_stake))
        yield Sign(at_stake, rows=shared_ids, meaning=meaning, remedy=Phrase(UNSEEN))
    elif shared_ids and not record.migration:  # which follows the same obligors
        remedy = Phrase("If the two must not share customers, limit shared_ids in the policy.")
        yield Sign([], rows=shared_ids, meaning="", remedy=remedy)

"""Declined rows: whether the plan allows for the outcomes that the model in use has hidden."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from governance.analyses.declined.cliffs import find_upper_cliff
from governance.checks.registry import Sign, check
from governance.checks.stakes import Stakes, uses_outcomes
from governance.checks.wording import Phrase
from governance.metrics.registry import Metric
from governance.metrics.subject import Subject
from governance.record import Record

if TYPE_CHECKING:
    from governance.analyses.declined.analysis import LetThrough
    from governance.analyses.declined.truncation import Truncation
    from governance.analyses.declined.unnamed import UnnamedDeclines


def _needs_every_applicant(metric: Metric) -> bool:
    """Ranking, calibration and drift are fair claims about the approved. A firm's own metric may be one."""
    counts_alerts = "alerts" in metric.inputs
    return counts_alerts or (metric.depends_on_declined and not metric.info.custom)


@check(
    "refuse",
    "The column '{column}' marks {rows:#row} as declined, and they have {events:#event}. A declined row "
    "has no "
    "outcome, so taking it for a non-event favours any model that would let it through.",
    "Say which rows were declined.",
    plan_lines=["holdout.declined: {condition}  # or null, if every row's outcome is known"],
)
def unnamed_declines(unnamed_declined: "UnnamedDeclines") -> Iterator[Sign]:
    """A column of actions marks rows as declined, they have hardly any events, and the plan has no declined
    key.
    """
    quoted = json.dumps(unnamed_declined.condition, ensure_ascii=False)
    yield Sign(**vars(unnamed_declined) | {"condition": quoted})


@check(
    "refuse",
    "The column '{column}' looks like each row's chance of not being declined, and the plan does not use "
    "it. If it "
    "is, the rows that were let through must stand for the declined.",
    "Say whether it is.",
    plan_lines=["holdout.propensity: {column}  # or null, if it is something else"],
)
def unused_propensities(unnamed_propensity: str) -> Iterator[Sign]:
    """A column is named like propensities, is 1 on most rows and less on others, and the plan does not name
    it.
    """
    yield Sign(column=unnamed_propensity)


@check(
    "block",
    "Events vanish in the top {alert_rate:share} of the {whose}'s scores: just over that line there are "
    "{found:count}, where at least {expected:count} are to be expected. It seems that those rows were "
    "declined, and labelled as non-events.",
    "Say which rows were declined in holdout.declined, and give any let-through in holdout.propensity.",
    voids=True,
    explains=["downsampling", "second_model_uninformative", "labels_only_above_threshold"],
)
def declined_labelled_as_non_events(record: Record, subject: Subject, stakes: Stakes) -> Iterator[Sign]:
    """Events stop abruptly above some score of either model, where the rows below it promise many."""
    tallies = {"model": subject.tally_so_far}
    if record.challenger and (pair := subject.get("challenger")):
        baseline = record.challenger.baseline
        tallies["baseline" if baseline else "challenger"] = pair.first if baseline else pair.second
    for whose, tally in sorted(tallies.items(), key=lambda item: item[0] != "baseline"):
        if cliff := find_upper_cliff(tally):
            yield Sign(stakes.on_outcomes(), whose=whose, **vars(cliff))
            return


@check(
    "block",
    "The rows stop abruptly at {where}: just beyond it there are {found:count}, where about "
    "{expected:count} are "
    "to be expected. It seems that the declined are missing, so every figure is about the approved rows, "
    "and none "
    "about all applicants.",
    "For fairness, alerts or a comparison, add the declined rows and mark them with holdout.declined.",
    voids=True,
    explains=["idle_threshold", "downsampling"],
)
def declined_missing(truncation: "Truncation", stakes: Stakes) -> Iterator[Sign]:
    """The rows thin out abruptly beyond a threshold of either model, or part way down its risky tail."""
    place = "the {whose}'s threshold" if truncation.at_threshold else "one of the {whose}'s scores"
    where = Phrase(place, whose=truncation.whose)
    at_stake = stakes.on(_needs_every_applicant)
    if not truncation.at_threshold:  # a weaker sign, which stops only what selection distorts most
        gravest = stakes.on(lambda metric: metric.scope == "groups" or "challenger" in metric.needs)
        at_stake = [name for name in at_stake if name in gravest]
    yield Sign(at_stake, where=where, **vars(truncation))


@check(
    "block",
    "No row meets holdout.declined. Either the condition is mistyped, or the declined are missing from the "
    "table.",
    "Check its values and their case, or add the declined rows. If none was declined, set it to null.",
    voids=True,
    explains=["propensities_disagree"],
)
def no_row_declined(let_through: "LetThrough", stakes: Stakes) -> Iterator[Sign]:
    """The plan says which rows were declined, and there are none."""
    if not let_through.declined_rows:
        weighted = let_through.implied > 0
        yield Sign(
            stakes.on(lambda metric: _needs_every_applicant(metric) or (weighted and uses_outcomes(metric)))
        )


@check(
    "block",
    "By their propensities, the rows that were let through stand for {implied:#declined row}, but the "
    "table has "
    "{declined:count} that had a chance. The weights are wrong, or rows are missing.",
    "Give the chance that each row really had of not being declined, and keep every declined row.",
    voids=True,
)
def propensities_disagree(let_through: "LetThrough", stakes: Stakes) -> Iterator[Sign]:
    """The declined rows are over 10% and five standard errors more or fewer than the propensities imply."""
    if let_through.disagrees:
        at_stake = stakes.on(lambda metric: _needs_every_applicant(metric) or uses_outcomes(metric))
        yield Sign(at_stake, implied=let_through.implied, declined=let_through.declined)


@check(
    "note",
    "Ranking and calibration are about the {whom} only: {rows:#declined row} had no chance of being let "
    "through, "
    "and so no outcome. What depends on those outcomes has bounds, or no value.",
    "",
    explains=["downsampling"],
)
def approved_only(record: Record) -> Iterator[Sign]:
    """Some declined rows had no chance of being let through."""
    if (declines := record.declined) and declines.unknown_rows:
        whom = "approved rows" if declines.unknown_rows == declines.rows else "rows that could be approved"
        yield Sign(whom=Phrase(whom), rows=declines.unknown_rows)


@check(
    "note",
    "In the figures that need labels, the {rows:#row} that were let through ({events:#event}) stand for "
    "{declined:#declined row}.",
    "They hold only if those rows were chosen at random, with the logged propensities.",
    id="let_through",
)
def let_through_rows(record: Record) -> Iterator[Sign]:
    """Rows that were let through are weighted to stand for the declined."""
    if (declines := record.declined) and (represented := declines.rows - declines.unknown_rows):
        yield Sign(rows=declines.let_through_rows, events=declines.let_through_events, declined=represented)

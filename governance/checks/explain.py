"""Whether the model's features act as they are expected to, and whether its reasons can be given out."""

from collections.abc import Iterator

from governance.checks.registry import Sign, check
from governance.checks.wording import Phrase
from governance.policy import Policy
from governance.record import Record
from governance.record.explain import ExpectedDirection, Explanation

LEAST_FIDELITY = 0.75
"""Halfway between reasons that are drawn at random and reasons that always hold."""


@check(
    "block",
    "A higher '{feature}' should be {expected}, but the model takes it for {opposite}. {where}",
    "Check the feature's sign and coding, or train the model with a monotone constraint. "
    "If the expectation is wrong, correct explain.expect.",
)
def wrong_direction(record: Record, policy: Policy) -> Iterator[Sign]:
    """A feature in `explain.expect` clearly acts the wrong way.

    A blocking limit on that feature's `direction_violations` has weighed the matter, and makes it a note.
    """
    limited = {
        requirement.parameters.get("feature")
        for requirement in policy.requirements
        if requirement.metric == "direction_violations" and requirement.at_most is not None
        if requirement.severity == "blocking" and (requirement.can_earn_a_go or policy.purpose == "review")
    }
    for direction in record.explain.directions if record.explain else ():
        if record.explain and direction.reversal and direction.reversal.is_clear:
            yield Sign(
                [] if limited & {None, direction.name} else None,
                feature=direction.name,
                expected=direction.expected,
                opposite="safer" if direction.expected == "riskier" else "riskier",
                where=_where(direction, record.explain),
            )


@check(
    "note",
    "In places the model goes against the expected direction of {features:quoted}, but by too little to "
    "block.",
    "To forbid that too, limit direction_violations in the policy, and train with monotone constraints.",
)
def slight_reversals(record: Record) -> Iterator[Sign]:
    """A feature in `explain.expect` acts the wrong way here and there, as unconstrained trees do."""
    directions = record.explain.directions if record.explain else ()
    if names := [each.name for each in directions if each.reversal and not each.reversal.is_clear]:
        yield Sign(features=names)


@check(
    "condition",
    "The expected direction of {features:quoted} could not be tested: the sampled rows have one value or "
    "none.",
    "Use a holdout in which it varies, raise explain.rows, or remove it from explain.expect.",
    pages=False,
)
def direction_untested(record: Record) -> Iterator[Sign]:
    """A feature in `explain.expect` does not vary in the sample."""
    directions = record.explain.directions if record.explain else ()
    if names := [direction.name for direction in directions if not direction.rows]:
        yield Sign(features=names)


@check(
    "condition",
    "The reasons do not explain the scores. Taking away a row's top reasons lowers its risk more than taking "
    "away other features does on only {share:share} of the rows tested.",
    "Do not give these reasons to customers. A model with fewer interactions can be explained better.",
)
def unfaithful_reasons(record: Record) -> Iterator[Sign]:
    """`reason_fidelity` is clearly below 75%."""
    fidelity = record.measurement("reason_fidelity")
    if fidelity and fidelity.high is not None and fidelity.high < LEAST_FIDELITY:
        yield Sign(share=fidelity.value)


def _where(direction: ExpectedDirection, explanation: Explanation) -> Phrase:
    assert direction.reversal is not None
    log_odds = explanation.units == "log_odds"
    return Phrase(
        "As it rises from {start:.10g} to {end:.10g}, the {score} {moves} by {size:number} on {share:share} "
        "of the rows.",
        **direction.reversal.model_dump(),
        size=abs(direction.reversal.change),
        score="log-odds" if log_odds else "score",
        moves=("rise" if direction.reversal.change > 0 else "fall") + ("" if log_odds else "s"),
    )

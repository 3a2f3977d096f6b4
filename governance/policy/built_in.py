"""Blocking findings that no policy has to ask for."""

from collections.abc import Iterator, Sequence

from governance.formatting import counted
from governance.policy.policy import BUILT_IN, Policy
from governance.record import Finding, TableFacts


def built_in_findings(
    policy: Policy, table: TableFacts, undone: Sequence[str], *, is_reference: bool, is_training_data: bool
) -> list[Finding]:
    """`undone` are the requirements that pass only because false alerts were set aside."""
    return [
        Finding(
            id=BUILT_IN + name,
            status="fail",
            measured="fail",
            severity="blocking",
            explanation=why,
            built_in=True,
        )
        for name, why in _faults(policy, table, undone, is_reference, is_training_data)
    ]


def _faults(
    policy: Policy, table: TableFacts, undone: Sequence[str], is_reference: bool, is_training_data: bool
) -> Iterator[tuple[str, str]]:
    limited = {
        one.metric for one in policy.requirements if one.at_most is not None and one.severity == "blocking"
    }
    for metric, rows, noun in (
        ("set_aside_events", table.set_aside_events, "event"),
        ("set_aside_unlabelled", table.set_aside_unlabelled, "unlabelled row"),
    ):
        if rows and metric not in limited:
            yield (
                metric.replace("_", "-"),
                f"The rows set aside include {counted(rows, noun)}, which could hide missed events. "
                f"Repair the rows, or give the policy a blocking at_most limit on {metric}.",
            )
    if undone and "set_aside_rows" not in limited:
        yield (
            "set-aside-alerts",
            "The rows set aside include false alerts. With those counted, this would not pass: "
            f"{', '.join(undone)}. "
            "Repair the rows, or give the policy a blocking at_most limit on set_aside_rows.",
        )
    unseen = "so the results say nothing about new rows. Validate on rows that the model has not seen."
    if is_reference:
        yield "holdout-is-reference", f"The holdout is the reference itself, or a part of it, {unseen}"
    if is_training_data:
        yield "holdout-is-training-data", f"The holdout is the file that the bundle was trained on, {unseen}"

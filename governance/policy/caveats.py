"""What a reader must know before trusting the decision, and the part of it that the policy gives rise to."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from governance.policy.policy import Policy
from governance.policy.verdict import Limits
from governance.record import Caveat, Finding, Record


class Gravity(IntEnum):
    GRAVE = auto()
    """The decision may be wrong."""
    SERIOUS = auto()
    """The results rest on something that nobody has checked."""
    NOTABLE = auto()
    """The results show less than a reader might think."""
    MINOR = auto()


class Said(NamedTuple):
    gravity: Gravity
    topic: str
    text: str


_EXPLAINS = {"labels_still_coming": "downsampling"}
"""The first is the likelier cause of what the second saw, whose remedy would then do harm."""


def caveats(said: Iterable[Said], record: Record, policy: Policy) -> list[Caveat]:
    """Return the analyses' caveats and the policy's, gravest first."""
    everything = sorted((*said, *_odd_limits(policy), *_findings(record)), key=lambda one: one.gravity)
    hidden = {_EXPLAINS.get(one.topic) for one in everything}
    return [Caveat(topic=one.topic, text=one.text) for one in everything if one.topic not in hidden]


def _findings(record: Record) -> Iterator[Said]:
    passed = [finding for finding in record.findings if finding.status == "pass"]
    if fragile := [one.id for one in passed if any(check.fragile for check in one.checks)]:
        yield Said(
            Gravity.NOTABLE,
            "fragile",
            f"Passed on the estimate only, with an interval that crosses the limit: {listed(fragile)}. "
            "Another holdout could fail.",
        )
    if spared := [one.id for one in passed if one.evidence == "not_rejected" and _misses(one)]:
        text = f"Passed on the interval only, with an estimate that misses the limit: {listed(spared)}."
        yield Said(Gravity.NOTABLE, "not_rejected", text)
    for use in record.waivers:
        if not use.applied and all(use.waiver.requirement != one.id for one in passed):
            text = f"The waiver of '{use.waiver.requirement}' waives nothing. {use.explanation}"
            yield Said(Gravity.MINOR, "waiver_unused", text)


def _misses(finding: Finding) -> bool:
    """Among many segments some estimates miss by chance, so only a single check counts."""
    limits = Limits(finding.at_least, finding.at_most)
    return len(finding.checks) == 1 and limits.judge(finding.checks[0].measurement, "estimate") == "fail"


def _odd_limits(policy: Policy) -> Iterator[Said]:
    vacuous, backwards = [], []
    for one in policy.requirements:
        if one.allowed == one.definition.bounds:
            vacuous.append(one.id)
        guard = {"higher": one.at_least, "lower": one.at_most}.get(one.definition.better, 0)
        if guard is None and not one.definition.either_side:
            backwards.append(one.id)
    if backwards:
        yield Said(
            Gravity.GRAVE,
            "limit_backwards",
            "A worse model would pass more easily. "
            f"Check that at_least and at_most are not swapped in: {listed(backwards)}.",
        )
    if vacuous:
        yield Said(Gravity.GRAVE, "limit_vacuous", f"No value could break the limits of: {listed(vacuous)}.")


def listed(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")

"""Run the checks, and turn their results into a refusal, findings and caveats."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from governance.checks.registry import GRAVEST_FIRST, Check, Level, Sign
from governance.checks.wording import fill
from governance.errors import InputError, Problem
from governance.policy import Policy
from governance.policy.policy import BUILT_IN
from governance.record import Caveat, Finding


class MissingFactsError(InputError):
    """The result depends on facts that only the user has."""

    def __init__(self, text: str, problems: Iterable[Problem], checks: Iterable[str]) -> None:
        super().__init__(text, problems=problems)
        self.checks = tuple(checks)


@dataclass(frozen=True)
class Raised:
    """A sign, in words and with its level settled."""

    check: Check
    level: Level
    message: str
    remedy: str
    at_stake: Sequence[str]
    plan_lines: Sequence[str]
    charted_metric: str | None
    spares_pager: bool = False
    """Whether it would block, but is a condition because this is a review."""

    @property
    def text(self) -> str:
        stakes = ""
        if self.level == "block" and self.at_stake:
            stakes = fill("This could change the result of {ids:list}.", {"ids": self.at_stake})
        return " ".join(filter(None, [self.message, stakes, self.remedy]))


def run_checks(
    checks: Iterable[Check], inputs: Mapping[str, object], policy: Policy, reword: Callable[[str], str]
) -> list[Raised]:
    """Return the checks' results, most severe first and then in the catalogue's order."""
    rank = GRAVEST_FIRST.index
    seen = [(check, sign, _own_level(check, sign)) for check in checks for sign in check.signs(inputs)]
    raised = [
        Raised(
            check,
            _under_policy(check, level, policy),
            fill(check.message, sign.values, reword),
            fill(check.remedy, sign.values, reword),
            sign.at_stake or (),
            [fill(line, sign.values) for line in check.plan_lines],
            sign.charted_metric,
            level == "block" and _spares_pager(check, policy),
        )
        for check, sign, level in seen
        if not any(check.id in cause.explains and rank(own) <= rank(level) for cause, _, own in seen)
    ]
    return sorted(raised, key=lambda sign: rank(sign.level))


def _spares_pager(check: Check, policy: Policy) -> bool:
    return policy.purpose == "review" and not check.pages and check.id not in policy.checks


def _own_level(check: Check, sign: Sign) -> Level:
    return check.level if sign.at_stake is None or sign.at_stake else check.otherwise


def _under_policy(check: Check, level: Level, policy: Policy) -> Level:
    if level == "refuse":
        return level
    if setting := policy.checks.get(check.id):
        # A policy that lowers a check does not thereby raise the signs of it that have nothing at stake.
        lowers = GRAVEST_FIRST.index(setting.level) > GRAVEST_FIRST.index(check.level)
        return max(level, setting.level, key=GRAVEST_FIRST.index) if lowers else setting.level
    if level == "block" and _spares_pager(check, policy):
        return "condition"
    accepted = any(
        requirement.metric == check.accepted_by and (requirement.can_earn_a_go or policy.purpose == "review")
        for requirement in policy.requirements
        if requirement.at_most is not None and requirement.severity == "blocking"
    )
    return "note" if accepted else level


def refuse_if_asked(raised: Iterable[Raised], plan_name: str) -> None:
    """Ask for every missing fact at once, in lines that can be pasted into the plan."""
    refusals = [sign for sign in raised if sign.level == "refuse"]
    if not refusals:
        return
    sections: dict[str, list[str]] = {}
    for line in dict.fromkeys(line for sign in refusals for line in sign.plan_lines):
        section, _, setting = line.partition(".")
        sections.setdefault(section, []).append(setting)
    lines = [f"{plan_name}: the result depends on what only you can say."]
    lines += [f"- {sign.text} [{sign.check.id}]" for sign in refusals]
    lines.append("Put these lines into the plan, with the values that are true:")
    for section, settings in sections.items():
        lines += [f"{section}:", *(f"  {setting}" for setting in settings)]
    problems = (
        Problem(sign.message, sign.remedy, plan_name, sign.plan_lines[0].partition(":")[0])
        for sign in refusals
    )
    raise MissingFactsError("\n".join(lines), problems, (sign.check.id for sign in refusals))


def caveats(raised: Iterable[Raised]) -> list[Caveat]:
    return [
        Caveat(
            topic=sign.check.id,
            text=sign.text,
            level="block" if sign.level == "refuse" else sign.level,
            metric=sign.charted_metric,
        )
        for sign in raised
    ]


def with_built_in_findings(findings: Sequence[Finding], raised: Sequence[Raised]) -> list[Finding]:
    """Add one finding for each check that blocks, in front, and for each that is a condition, behind."""
    by_check: dict[str, list[Raised]] = {}
    for sign in raised:
        if sign.level != "note":
            by_check.setdefault(sign.check.id, []).append(sign)
    voiding = (sign for sign in raised if sign.check.voids and (sign.level == "block" or sign.spares_pager))
    voided = {name: sign for sign in voiding for name in sign.at_stake}
    built_in = [_built_in(signs) for signs in by_check.values()]
    return [
        *(finding for finding in built_in if finding.blocks),
        *(_voided(finding, voided[finding.id]) if finding.id in voided else finding for finding in findings),
        *(finding for finding in built_in if not finding.blocks),
    ]


def _built_in(signs: Sequence[Raised]) -> Finding:
    gravest = signs[0]
    lacks_evidence = gravest.check.voids or not gravest.check.pages
    return Finding(
        id=BUILT_IN + gravest.check.id,
        status="inconclusive" if lacks_evidence else "fail",
        measured="inconclusive" if lacks_evidence else "fail",
        severity="advisory" if gravest.level == "condition" else "blocking",
        explanation=" ".join(sign.text for sign in signs),
        built_in=True,
    )


def _voided(finding: Finding, sign: Raised) -> Finding:
    why = f"These rows can show neither a pass nor a failure: see {BUILT_IN}{sign.check.id}."
    unsettled = {"status": "inconclusive", "light": "grey", "explanation": why}
    results = [result.model_copy(update=unsettled | {"fragile": False}) for result in finding.checks]
    severity = "advisory" if sign.spares_pager else finding.severity
    return finding.model_copy(
        update=unsettled | {"measured": "inconclusive", "checks": results, "severity": severity}
    )

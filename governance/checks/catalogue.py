"""The checks in words, for `governance checks` and the manual, and a policy's settings held against them."""

import re
from collections.abc import Iterator

from governance.checks import CHECKS, SUBJECTS
from governance.checks.registry import GRAVEST_FIRST, Check, declared_in
from governance.errors import InputError, suggest
from governance.policy import Policy
from governance.yamlfile import YamlFile

_EFFECTS = {
    "refuse": "refuses the run",
    "block": "blocks",
    "condition": "is a condition",
    "note": "is a note",
}


def by_subject() -> Iterator[tuple[str, list[Check]]]:
    """Yield each subject's title, which is the start of its module's docstring, and its checks."""
    for module in SUBJECTS:
        yield re.split(r"[.:]", module.__doc__ or "")[0], declared_in(module)


def describe(check: Check) -> str:
    """Say when a check fires, what it then does, and what the user should do."""
    sentences = [check.when, f"It {_EFFECTS[check.level]}."]
    if check.otherwise != "note":
        sentences[1] = (
            f"It {_EFFECTS[check.level]} if a finding is at stake, and else is a {check.otherwise}."
        )
    if keys := [line.partition(":")[0] for line in check.plan_lines]:
        sentences.append(_with_blanks(f"Stating {' or '.join(keys)} clears it."))
    if check.accepted_by:
        sentences.append(f"A blocking at_most limit on {check.accepted_by} accepts it.")
    return " ".join([*sentences, _with_blanks(check.remedy)]).strip()


def _with_blanks(message: str) -> str:
    blanked = re.sub(r"(?<!\{)\{(\w+)[^{}]*\}", lambda field: field[1].upper(), message)
    return blanked.replace("{{", "{").replace("}}", "}")


def check_settings(policy: Policy, file: YamlFile) -> None:
    """Refuse a setting for an unknown check or a refusal, and one that lowers a check with no reason."""
    faults = []
    for name, setting in policy.checks.items():
        place, check = file.locate(("checks", name)), CHECKS.get(name)
        if check is None:
            faults.append(
                f"{place}: there is no such check. {suggest(name, CHECKS)} See `governance checks`."
            )
        elif check.level == "refuse":
            faults.append(f"{place}: asks for a fact, so it has no level to set. State the fact in the plan.")
        elif GRAVEST_FIRST.index(setting.level) > GRAVEST_FIRST.index(check.level) and not setting.reason:
            faults.append(f"{place}: is lowered from {check.level}. Add a 'reason', which page one prints.")
    if faults:
        raise InputError("\n".join(faults))

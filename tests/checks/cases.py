"""Every check needs one test where it fires and one where it must not, in any file of this folder.

    @fires("repeated_rows", "block")
    def test_pasted_rows(run_plan, make_rows):
        return run_plan(pl.concat([make_rows(200)] * 20))

The test returns a record, or lets the refusal through. The decorator looks for the check and its level.
"""

from functools import wraps

from governance.checks import CHECKS
from governance.checks.running import MissingFactsError

DECISIONS = {"block": {"no_go"}, "condition": {"no_go", "go_with_conditions"}}


def fires(name, level=None, says=""):
    """The level defaults to the declared one."""

    def decorate(case):
        @wraps(case)
        def test(*arguments, **fixtures):
            wanted = level or CHECKS[name].level
            try:
                record = case(*arguments, **fixtures)
            except MissingFactsError as refusal:
                assert wanted == "refuse" and name in refusal.checks and says in str(refusal), refusal
                return
            caveats = [caveat for caveat in record.caveats if caveat.topic == name]
            assert caveats and caveats[0].level == wanted, record.caveats
            assert says in " ".join(caveat.text for caveat in caveats)
            assert (f"built-in:{name}" in [finding.id for finding in record.findings]) == (wanted != "note")
            assert record.decision in DECISIONS.get(wanted, {record.decision})

        test.fires = name
        return test

    return decorate


def stays_quiet(*names):
    def decorate(case):
        @wraps(case)
        def test(*arguments, **fixtures):
            assert set(names) <= set(CHECKS)
            record = case(*arguments, **fixtures)
            assert not [caveat for caveat in record.caveats if caveat.topic in names]

        test.stays_quiet = names
        return test

    return decorate

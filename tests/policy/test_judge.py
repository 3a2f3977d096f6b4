from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from scipy.stats import beta

from governance.metrics import Registry, Subject, Tally
from governance.metrics.confusion import recall
from governance.policy import Measured, Policy, apply_waivers, decide, judge
from governance.record import Waiver
from governance.stats.intervals import Estimate
from governance.stats.rows import Rows

RECALL = (0.81, 0.70, 0.89)


def finding(ends=RECALL, events=74, trials=None, **requirement):
    value, low, high = ends
    found = Estimate(value, low, high, trials=trials, reason="Why not.")
    fixed = replace(recall, function=lambda: found)
    rules = {"requirements": [{"id": "r", "metric": "recall", "evidence": "estimate", **requirement}]}
    tally = Tally.of(np.ones(events, bool), Rows(np.ones(events), {None: np.ones(events, bool)}))
    policy = Policy.model_validate(rules, context=Registry([fixed]))
    return judge(policy, Measured({None: Subject.of(tally)}))[0]


@pytest.mark.parametrize(
    ("ends", "limits", "estimate", "interval"),
    [
        (RECALL, {"at_least": 0.70}, "pass", "pass"),
        (RECALL, {"at_least": 0.7000001}, "pass", "inconclusive"),
        (RECALL, {"at_least": 0.81}, "pass", "inconclusive"),
        (RECALL, {"at_least": 0.8100001}, "fail", "inconclusive"),
        (RECALL, {"at_least": 0.89}, "fail", "inconclusive"),
        (RECALL, {"at_least": 0.8900001}, "fail", "fail"),
        (RECALL, {"at_most": 0.89}, "pass", "pass"),
        (RECALL, {"at_most": 0.70}, "fail", "inconclusive"),
        (RECALL, {"at_most": 0.69}, "fail", "fail"),
        (RECALL, {"at_least": 0.75, "at_most": 0.85}, "pass", "inconclusive"),
        (RECALL, {"at_least": 0.5, "min_events": 74}, "pass", "pass"),
        (RECALL, {"at_least": 0.5, "min_events": 75}, "inconclusive", "inconclusive"),
        (RECALL, {"at_least": 0.85, "min_events": 75}, "inconclusive", "inconclusive"),
        (RECALL, {"at_least": 0.95, "min_events": 75}, "fail", "fail"),
        ((0.81, None, None), {"at_least": 0.5}, "pass", "inconclusive"),
        ((None, None, None), {"at_least": 0}, "inconclusive", "inconclusive"),
    ],
)
def test_verdicts(ends, limits, estimate, interval):
    assert finding(ends, **limits).status == estimate
    assert finding(ends, **limits, evidence="interval").status == interval


@pytest.mark.parametrize(
    ("findings", "decision"),
    [
        ("blocking pass, advisory pass", "go"),
        ("blocking pass, advisory fail", "go_with_conditions"),
        ("blocking pass, advisory inconclusive", "go_with_conditions"),
        ("blocking waived", "go_with_conditions"),
        ("blocking waived, blocking inconclusive", "no_go"),
        ("blocking pass, blocking fail", "no_go"),
    ],
)
def test_decisions(findings, decision):
    pairs = [dict(zip(("severity", "status"), text.split(), strict=True)) for text in findings.split(", ")]
    assert decide(finding(at_least=0.5).model_copy(update=pair) for pair in pairs) == decision


def test_a_pass_whose_interval_crosses_the_limit_says_so():
    found = finding(at_least=0.8)
    assert found.checks[0].fragile and "its interval crosses the limit" in found.explanation
    assert not finding(at_least=0.6).checks[0].fragile


@pytest.mark.parametrize(("caught", "events", "limit"), [(60, 74, 0.75), (10, 10, 0.9)])
def test_events_needed_is_about_where_the_exact_interval_clears_the_limit(caught, events, limit):
    share = caught / events

    def low(n):
        return beta.ppf(0.025, share * n, (1 - share) * n + 1)

    least = next(n for n in range(events, 10_000) if low(n) >= limit)
    found = finding((share, low(events), 1), events, events, at_least=limit, evidence="interval")
    assert least <= found.checks[0].events_needed <= 1.1 * least
    assert f"about {found.checks[0].events_needed} events" in found.explanation


def test_an_estimate_on_its_limit_promises_no_number():
    assert finding(at_least=0.81, evidence="interval").checks[0].events_needed is None


def test_the_printed_value_never_contradicts_the_verdict():
    assert "69.9996%" in finding((0.699996, 0.6, 0.8), at_least=0.7).explanation


def waive(found, version="1", today=date(2026, 6, 30), **changes):
    terms = {
        "requirement": "r",
        "model_version": "1",
        "reason": "x",
        "approver": "y",
        "expires": "2026-06-30",
    }
    (after,), (use,) = apply_waivers(
        [found], [Waiver(**terms | {"worst_value": 0.8} | changes)], version, today
    )
    assert use.applied == (after.status == "waived")
    return after, use.explanation


def test_a_waived_finding_keeps_its_result_until_the_last_day():
    after, _ = waive(finding(at_least=0.9))
    assert (after.status, after.measured, after.checks[0].measurement.value) == ("waived", "fail", 0.81)


@pytest.mark.parametrize(
    ("found", "changes", "why"),
    [
        (finding(at_least=0.9), {"today": date(2026, 7, 1)}, "expired on 2026-06-30"),
        (finding(at_least=0.9), {"version": "1.0"}, "is for version 1, and this is version 1.0"),
        (finding(at_least=0.9), {"version": None}, "no model.version"),
        (finding(at_least=0.9), {"worst_value": 0.82}, "beyond the worst value"),
        (finding(at_least=0.9), {"requirement": "other"}, "no such requirement"),
        (finding(at_least=0.9, evidence="interval"), {}, "interval reaches beyond"),
        (finding(at_most=0.5), {}, "beyond the worst value"),
        (finding(at_least=0.3, at_most=0.5), {"worst_value": 0.1}, "beyond the worst value"),
        (finding(at_least=0.5, min_events=99), {"worst_value": 0.85}, "beyond the worst value"),
        (finding((None, None, None), at_least=0.9), {"worst_value": 0}, "no measured result"),
        (finding(at_least=0.9).model_copy(update={"built_in": True}), {}, "cannot be waived"),
        (finding(at_least=0.5), {}, "not needed"),
    ],
)
def test_a_waiver_that_does_not_fit_waives_nothing(found, changes, why):
    after, explanation = waive(found, **changes)
    assert after == found and why in explanation

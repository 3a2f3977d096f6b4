"""What each ready policy decides of models whose quality is known. benchmarks/policies.py has the rates."""

import hashlib
import re
from dataclasses import replace

import numpy as np
import pytest

import governance
from benchmarks.worlds import FRAUD, World
from governance import InputError
from governance.policy import locate_policy, ready_policies

GOOD = World.with_auc(0.75, prevalence=0.05, threshold=0.1)
RELEASED = {"credit-review@2": "8d48552cc121a6c0", "fraud-release@2": "e964b3e4b260a395"}


def draw(world, events, seed=0):
    return world.draw(np.random.default_rng(seed), events).table()


@pytest.mark.parametrize("name", RELEASED)
def test_a_version_keeps_its_bytes(name):
    assert hashlib.sha256(ready_policies()[name].read_bytes()).hexdigest().startswith(RELEASED[name])


@pytest.mark.parametrize("family", ["credit-review", "fraud-release", "monitoring"])
def test_a_bare_name_is_the_newest_version_and_the_first_is_withdrawn(family, tmp_path):
    newest = locate_policy(family, tmp_path)
    assert newest == max(newest.parent.glob(f"{family}@*.yaml"))
    with pytest.raises(InputError, match=f"{family}@1 was withdrawn .* Use {newest.stem}"):
        locate_policy(f"{family}@1", tmp_path)
    with pytest.raises(InputError, match=f"{family}@99 does not exist. Use {newest.stem}"):
        locate_policy(f"{family}@99", tmp_path)


def test_the_second_monitoring_policy_is_withdrawn(tmp_path):
    with pytest.raises(InputError, match=r"monitoring@2 was withdrawn .* Use monitoring@3"):
        locate_policy("monitoring@2", tmp_path)


def test_the_credit_policy_speaks_of_credit():
    assert not re.search("fraud|alert", ready_policies()["credit-review@2"].read_text(), re.IGNORECASE)


@pytest.mark.parametrize(
    ("world", "events", "decision"),
    [
        (GOOD, 300, "go"),
        (replace(GOOD, prevalence=0.2), 300, "go"),
        (replace(GOOD, odds=1.03, prevalence=0.2), 50_000, "go"),
        (replace(GOOD, odds=2), 300, "no_go"),
        (replace(GOOD, odds=2, prevalence=0.35), 10_000, "no_go"),
        (replace(GOOD, odds=0.5), 300, "no_go"),
        (World.with_auc(0.6, 0.05, 0.1), 300, "no_go"),
    ],
)
def test_credit_review(world, events, decision):
    plan = {"model": {"score": "score"}, "holdout": {"label": "label"}}
    record = governance.validate(plan, holdout=draw(world, events), policy="credit-review@2")
    assert record.decision == decision


@pytest.mark.parametrize(("odds", "unmet"), [(1, set()), (5, {"calibration-level", "observed-expected"})])
def test_fraud_release(run_plan, odds, unmet):
    record = run_plan(
        draw(replace(FRAUD, odds=odds), 300),
        policy="fraud-release@2",
        model={"threshold": 0.5},
        holdout={"amount": "amount"},
        costs={"false_alert": 10},
    )
    blocking = {one.id for one in record.findings if one.blocks} - {"latency-p50", "latency-p99"}
    assert blocking >= unmet and bool(blocking) == bool(unmet)


@pytest.mark.parametrize(
    ("world", "label", "decision"),
    [
        (GOOD, "label", "go"),
        (GOOD, None, "go"),
        (replace(GOOD, odds=3), None, "no_go"),
        (replace(GOOD, hidden=0.7), "label", "no_go"),
    ],
)
def test_monitoring_awaits_labels_but_blocks_on_them(run_plan, world, label, decision):
    record = run_plan(
        draw(world, 300).select("score", "amount", *filter(None, [label])),
        reference_rows=draw(GOOD, 300, seed=1).select("score", "amount"),
        policy="monitoring@3",
        holdout={"label": label},
    )
    assert record.decision == decision


def test_a_requirement_that_need_not_conclude_earns_no_go(run_plan):
    with pytest.raises(InputError, match="advisory if inconclusive"):
        run_plan(draw(GOOD, 5), {"id": "a", "metric": "ks", "at_least": 0.2, "if_inconclusive": "advisory"})

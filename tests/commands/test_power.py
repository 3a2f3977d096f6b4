"""`governance power`, against chances that are worked out here."""

import json

import numpy as np
import polars as pl
import pytest
from scipy import stats

from governance.commands.power import power
from governance.metrics import Subject, Tally
from governance.policy import Measured, Policy, decide, judge
from governance.power import pool, search
from governance.power.draws import Draws, figures
from governance.stats.rows import Rows

RECALL = {"id": "recall", "metric": "recall", "at_least": 0.7, "evidence": "interval"}


@pytest.fixture(scope="module")
def rows():
    """Of 100 events 80 are caught: 45 of 50 in the north, and 35 of 50 in the south."""
    place = np.arange(400)
    north, label = place % 2 == 0, place < 100
    caught = label & (place < np.where(north, 90, 70))
    score = np.where(caught | (place >= 380), 0.9, 0.1)
    region = np.where(north, "north", "south")
    return pl.DataFrame({"label": label, "score": score, "region": region, "card": place})


@pytest.fixture
def chances_only(monkeypatch):
    """Skip the search for the events needed, which takes most of the time."""
    monkeypatch.setattr(search.Search, "sizes_needed", lambda self, goals: [None] * len(goals))


def recall_chance(recall, events, limit=0.7, pilot=100):
    """Sum over the counts of caught and missed events whose Clopper–Pearson lower end meets the limit.

    Each count is Poisson, with a rate that is gamma given the pilot's count: a negative binomial.
    """
    caught, missed = np.ogrid[1:3500, 0:1200] if events > 400 else np.ogrid[1:700, 0:250]
    passes = stats.binom.sf(caught - 1, caught + missed, limit) <= 0.025
    counts = ((caught, pilot * recall), (missed, pilot * (1 - recall) + 0.5))
    of_caught, of_missed = (stats.nbinom.pmf(count, seen, pilot / (pilot + events)) for count, seen in counts)
    return float((of_caught * of_missed * passes).sum())


@pytest.mark.parametrize(("caught", "missed", "limit"), [(38, 12, 0.7), (12, 0, 0.9)])
@pytest.mark.parametrize("most_rows", [10**5, 1500])
@pytest.mark.usefixtures("chances_only")
def test_many_events_cannot_make_up_for_a_small_pilot(
    make_plan, monkeypatch, caught, missed, limit, most_rows
):
    monkeypatch.setattr(search, "MOST_DRAWN_ROWS", most_rows)
    place, events = np.arange(150), caught + missed
    pilot = pl.DataFrame(
        {"label": place < events, "score": np.where((place < caught) | (place > 140), 0.9, 0.1)}
    )
    expected = recall_chance(caught / events, 800, limit, events)
    found = power(make_plan(pilot, RECALL | {"at_least": limit}), events=800)
    assert expected < 0.9 and found.chance == pytest.approx(expected, abs=0.07)


def test_the_command_gives_the_exact_chance(command, make_plan, rows, tmp_path):
    target = {"id": "[b]aim", "metric": "recall", "at_least": 0.9, "severity": "advisory"}
    result = command("power", make_plan(rows, RECALL, target), "--out", "power.json")
    found = json.loads((tmp_path / "power.json").read_text())
    recall, aim = found["requirements"]
    assert result.code == 0 and "Chance of a go" in result.out and "[b]aim" in result.out
    assert recall["chance"] == found["chance"] == pytest.approx(recall_chance(0.8, 100), abs=0.06)
    assert recall_chance(0.8, recall["events_needed"]) == pytest.approx(0.8, abs=0.06)
    assert aim["events_needed"] is None and "misses the limit" in aim["reason"]


@pytest.mark.parametrize(
    ("size", "most_rows", "method"),
    [({"events": 200}, 10**5, "resampled"), ({"rows": 800}, 400, "normal"), ({"events": 200}, 100, "normal")],
)
@pytest.mark.usefixtures("chances_only")
def test_another_size(make_plan, rows, monkeypatch, size, most_rows, method):
    monkeypatch.setattr(search, "MOST_DRAWN_ROWS", most_rows)
    found = power(make_plan(rows, RECALL), **size)
    assert (found.events, found.rows, found.requirements[0].method) == (200, 800, method)
    assert found.chance == pytest.approx(recall_chance(0.8, 200), abs=0.08)


@pytest.mark.usefixtures("chances_only")
def test_a_thinned_holdout_still_stands_for_all_its_rows(make_plan, rows, monkeypatch):
    monkeypatch.setattr(pool, "KEPT_ROWS", 2000)
    many = {"id": "rows", "metric": "rows", "at_least": 380, "at_most": 420}
    found = power(make_plan(pl.concat([rows.drop("card")] * 20), RECALL, many), events=100)
    assert found.requirements[0].chance == pytest.approx(recall_chance(0.8, 100, pilot=2000), abs=0.06)
    assert found.requirements[1].chance == pytest.approx(0.69, abs=0.15)  # within one standard deviation


@pytest.mark.usefixtures("chances_only")
def test_copies_on_one_card_count_once(make_plan, rows):
    found = power(make_plan(pl.concat([rows] * 4), RECALL, holdout={"cluster": "card"}))
    assert found.events == 400 and found.chance == pytest.approx(recall_chance(0.8, 100), abs=0.08)


@pytest.mark.usefixtures("chances_only")
def test_each_segment_must_pass_and_a_repeated_rule_costs_nothing(make_plan, rows):
    each = RECALL | {"at_least": 0.55, "segment": "region", "min_events": 0}
    found = power(make_plan(rows, each, each | {"id": "again"}, holdout={"segments": ["region"]}))
    both = recall_chance(0.9, 50, 0.55, 50) * recall_chance(0.7, 50, 0.55, 50)
    assert found.chance == found.requirements[0].chance == pytest.approx(both, abs=0.06)


@pytest.mark.usefixtures("chances_only")
def test_a_baseline_and_a_reference_group_are_drawn_with_the_rows(make_plan, rows):
    gain = {"id": "gain", "metric": "events_gained", "at_least": 75, "evidence": "estimate"}
    gap = {"id": "gap", "metric": "recall_gap", "at_most": -0.2, "evidence": "estimate"}
    sections = {
        "baseline": {"score": "old", "threshold": 0.5},
        "fairness": {"attribute": "region", "reference_group": "north"},
    }
    found = power(make_plan(rows.with_columns(old=pl.col("score") / 2), gain, gap, **sections))
    assert [one.chance for one in found.requirements] == pytest.approx(
        [stats.nbinom.sf(74, 80, 0.5), 0.5], abs=0.07
    )


def test_what_cannot_be_measured_has_no_chance(make_plan, rows):
    drift = {"id": "drift", "metric": "score_psi", "at_most": 0.25}
    west = RECALL | {"id": "west", "at_least": 0.1, "segment": {"column": "region", "value": "west"}}
    found = power(make_plan(rows, drift, west, holdout={"segments": ["region"]}))
    assert [(one.chance, one.events_needed) for one in (*found.requirements, found)] == [(0, None)] * 3
    assert "without reference" in found.requirements[0].reason


@pytest.mark.parametrize("evidence", [None, "estimate", "interval", "not_rejected"])
@pytest.mark.parametrize("if_inconclusive", ["blocking", "advisory"])
def test_draws_are_judged_as_a_run_is(evidence, if_inconclusive):
    rule = RECALL | {"at_least": 0.6, "at_most": 0.95, "min_events": 20, "evidence": evidence}
    rule = {key: value for key, value in rule.items() if value is not None}
    policy = Policy.model_validate({"requirements": [rule | {"if_inconclusive": if_inconclusive}]})
    (requirement,) = policy.requirements
    for caught, missed in [(0, 0), (0, 8), (8, 1), (11, 10), (15, 5), (10, 40), (80, 20), (200, 0)]:
        alerts = np.arange(caught + missed + 5) < caught
        tally = Tally.of(np.arange(len(alerts)) < caught + missed, Rows(alerts / 2, {None: alerts}))
        (finding,) = judge(policy, Measured({None: Subject.of(tally)}))
        once = [[figures(requirement, finding.checks[0], Subject.of(tally))]]
        draws = Draws.of(requirement, finding.checks, 1, np.array(once, float))
        assert [*np.ravel(draws.outcomes())] == [finding.status == "pass", finding.status == "fail"]
        assert draws.clears()[0] == (decide([finding]) != "no_go")


@pytest.mark.parametrize(
    ("label", "flags", "words"),
    [
        (pl.col("card") < 1, [], "at least two events"),
        (pl.col("label"), ["--events", 5, "--rows", 5], "Give one"),
        (pl.col("label"), ["--events", 0], "--events"),
        (pl.col("label"), ["--out", "plan.yaml", "--force"], "one of the inputs"),
    ],
)
def test_bad_input(command, make_plan, rows, tmp_path, label, flags, words):
    result = command("power", make_plan(rows.with_columns(label=label), RECALL), "--out", "p.json", *flags)
    assert result.code == 2 and words in result.err and not (tmp_path / "p.json").exists()

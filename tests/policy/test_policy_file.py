import pytest

from governance import InputError
from governance.analyses import REGISTRY
from governance.policy import load_policy, locate_policy, ready_policies

GOOD = "{id: good, metric: recall, at_least: 0.5}"


@pytest.mark.parametrize(
    ("requirement", "message"),
    [
        ("{id: a, metric: recal, at_least: 0.5}", "unknown metric 'recal'. Did you mean 'recall'"),
        ("{id: a, metric: recall, atleast: 0.5}", "Did you mean 'at_least'"),
        ("{id: a, metric: recall}", "has no limit"),
        ("{id: a, metric: recall, at_least: 0.5, at_most: }", "has no value"),
        ("{id: a, metric: alert_rate, at_most: 2}", "For 2%, write 0.02"),
        ("{id: a, metric: latency_p50_ms, at_most: -1}", "never below 0"),
        ("{id: a, metric: recall, at_least: 0,95}", "A comma ends a value"),
        ("{id: a, metric: recall, at_least: 95%}", "not 95%"),
        ("{id: a, metric: recall, at_least: .nan}", "should be a"),
        ("{id: a, metric: recall, at_least: true}", "should be a"),
        ("{id: a, metric: recall, at_least: 0.9, at_most: 0.8}", "nothing could meet"),
        ("{id: a, metric: recall, at_least: 1, evidence: interval}", "nothing could meet"),
        ("{id: a, metric: recall, at_most: 0.4}", "nothing could meet both 'good' and 'a'"),
        ("{id: good, metric: precision, at_least: 0.5}", "'good' is repeated"),
        ("{id: a, metric: recall, at_least: 0.5, at_least: 0.1}", "'at_least' is repeated"),
        ("{id: a, metric: ece, at_most: 0.1, parameters: {bin: 5}}", "Did you mean 'bins'"),
        ("{id: a, metric: ece, at_most: 0.1, parameters: {bins: 0}}", "bins: should be greater"),
        ("{id: a, metric: recall, at_least: 0.5, severity: warning}", "'blocking' or 'advisory'"),
        ("{id: a, metric: throughput, at_least: 10, segment: region}", "about the whole holdout"),
        ("{id: 'built-in:a', metric: recall, at_least: 0.5}", "reserved"),
    ],
)
def test_a_bad_requirement_is_refused_with_its_line(tmp_path, requirement, message):
    (tmp_path / "p.yaml").write_text(f"requirements:\n  - {GOOD}\n  - {requirement}\n")
    with pytest.raises(InputError, match=r"p\.yaml, line 3") as refusal:
        load_policy(tmp_path / "p.yaml", REGISTRY)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    "requirements", ["[]", "[{id: a, metric: recall, at_least: 0.5, severity: advisory}]"]
)
def test_a_policy_that_blocks_nothing_is_refused(tmp_path, requirements):
    (tmp_path / "p.yaml").write_text(f"requirements: {requirements}")
    with pytest.raises(InputError, match="none is blocking"):
        load_policy(tmp_path / "p.yaml", REGISTRY)


def test_too_many_requirements_are_refused_in_plain_words(tmp_path):
    lines = (f"  - {{id: r{number}, metric: rows, at_least: 1}}\n" for number in range(1001))
    (tmp_path / "p.yaml").write_text("requirements:\n" + "".join(lines))
    with pytest.raises(InputError, match="lists 1,001 requirements, and the limit is 1,000"):
        load_policy(tmp_path / "p.yaml", REGISTRY)


def test_values_keep_their_meaning(tmp_path):
    (tmp_path / "p.yaml").write_text(
        "name: no\nversion: 1.10\nrequirements:\n"
        "  - {id: 007, metric: ece, at_most: 1e-4, parameters: {bins: 20, binning: equal_width}}"
    )
    policy = load_policy(tmp_path / "p.yaml", REGISTRY).content
    (one,) = policy.requirements
    assert (policy.name, policy.version, one.id, one.at_most, one.parameters) == (
        "no",
        "1.10",
        "007",
        0.0001,
        {"bins": 20},
    )


def test_ready_policies_load_and_the_fraud_gate_limits_what_it_should(tmp_path):
    policies = {name: load_policy(path, REGISTRY).content for name, path in ready_policies().items()}
    assert set(policies) >= {"fraud-release", "credit-review", "monitoring"}
    blocking = {one.metric for one in policies["fraud-release"].requirements if one.severity == "blocking"}
    assert blocking >= {
        "ece",
        "pr_auc",
        "precision",
        "recall",
        "specificity",
        "latency_p99_ms",
        "net_utility",
    }
    with pytest.raises(InputError, match="Did you mean 'fraud-release'"):
        locate_policy("fraud_release", tmp_path)

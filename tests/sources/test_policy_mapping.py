from hashlib import sha256
from types import MappingProxyType

import numpy as np
import pytest

import governance
from governance import InputError


def test_a_mapping_is_hashed_sealed_and_replayed(rows, make_plan, tmp_path):
    requirement = MappingProxyType({"id": "auc", "metric": "roc_auc", "at_least": np.float32(0.99)})
    plan = make_plan(rows, policy="run/policy.yaml")
    policy = {"name": "Prüfung 😀", "requirements": (requirement,)}
    record = governance.validate(plan, policy=policy, out="run", formats="json")
    assert (record.decision, record.policy.name) == ("no_go", "Prüfung 😀")
    assert record.input("policy").sha256 == sha256((tmp_path / "run/policy.yaml").read_bytes()).hexdigest()
    assert not governance.verify("run", replay=plan).problems


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ({"at_lest": 0.7}, r"^the policy.*Did you mean 'at_least'"),
        ({"at_least": float("nan")}, r"^the policy.*at_least"),
        ({"at_least": 0.7, "severity": "advisory"}, "none is blocking"),
        ({"at_least": object()}, "holds a object"),
    ],
)
def test_a_mapping_is_checked_as_a_file_is(limit, message):
    with pytest.raises(InputError, match=message):
        governance.validate({}, policy={"requirements": [{"id": "auc", "metric": "roc_auc"} | limit]})

"""Whole runs against the values that R gives."""

import json

import pytest
from scipy.stats import norm

import governance


@pytest.fixture(scope="module", params=["ulb_rare", "taiwan_default"])
def case(request, project):
    folder = project / "tests" / "oracles"
    expected = json.loads((folder / f"{request.param}.expected.json").read_text())
    plan = {
        "model": {"score": "score", "threshold": expected["threshold"]},
        "challenger": {"score": "challenger_score", "threshold": expected["threshold"]},
        "holdout": {"path": folder / f"{request.param}.csv", "label": "label"},
        "policy": "credit-review",
    }
    return governance.validate(plan), expected


@pytest.mark.parametrize("column", ["score", "challenger_score"])
def test_values_intervals_and_errors(case, column):
    record, expected = case
    measurements = record.measurements if column == "score" else record.challenger.measurements
    found = {one.metric: one for one in measurements}
    for name, wanted in expected[column].items():
        wanted = wanted if isinstance(wanted, dict) else {"value": wanted}
        tolerance = 1e-6 if name.startswith("calibration_") else 1e-9
        for key, value in wanted.items():
            ours = found[name].standard_error ** 2 if key == "delong_variance" else getattr(found[name], key)
            assert ours == pytest.approx(value, abs=tolerance, rel=0), (name, key)


def test_paired_delong(case):
    record, expected = case
    z = -expected["paired_delong"]["z"]  # R subtracts the challenger from the model
    gain = expected["challenger_score"]["roc_auc"]["value"] - expected["score"]["roc_auc"]["value"]
    assert record.measurement("delong_z").value == pytest.approx(z, abs=1e-9)
    assert record.measurement("delong_p").value == pytest.approx(
        expected["paired_delong"]["p_value"], rel=1e-8, abs=0
    )
    found, reach = record.measurement("roc_auc_gain"), norm.ppf(0.975) * gain / z
    assert (found.value, found.standard_error) == pytest.approx((gain, gain / z), abs=1e-9)
    if record.measurement("events").value > 1000:
        assert (found.low, found.high) == pytest.approx((gain - reach, gain + reach), abs=1e-9)
    else:  # a handful of events make the difference, and DeLong's interval is then too narrow
        assert found.low < gain - reach and gain + reach < found.high
    pr_gain = expected["challenger_score"]["pr_auc"]["value"] - expected["score"]["pr_auc"]["value"]
    assert record.measurement("pr_auc_gain").value == pytest.approx(pr_gain, abs=1e-9)

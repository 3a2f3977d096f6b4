from importlib import import_module

import pytest

from governance.analyses import BUILT_IN, REGISTRY, registry
from governance.metrics import Registry

CONTRACT = """rows events true_positives false_positives false_negatives true_negatives precision recall
specificity f1 alert_rate review_reduction pr_auc roc_auc ks brier log_loss ece observed_expected
calibration_slope calibration_intercept net_utility latency_p50_ms latency_p99_ms throughput score_psi
overlap_rows roc_auc_gain pr_auc_gain"""


def test_the_promised_names_exist():
    assert set(CONTRACT.split()) <= set(REGISTRY)


def test_every_metric_has_an_independent_expected_value(project):
    """See oracle.py for how to give one."""
    files = (one for one in (project / "tests").rglob("test_*.py") if "\n@oracle(" in one.read_text())
    modules = (import_module(".".join(one.relative_to(project).with_suffix("").parts)) for one in files)
    tests = (one for module in modules for name, one in vars(module).items() if name.startswith("test_"))
    assert set(registry()) - {name for test in tests for name in getattr(test, "oracle_of", ())} == set()


def test_a_repeated_name_is_refused():
    with pytest.raises(ValueError, match="already a metric named 'recall'"):
        Registry([*BUILT_IN, REGISTRY["recall"]])


def test_the_manual_lists_the_registry(project, command):
    assert command("metrics", "--markdown").out in (project / "docs" / "metric-list.md").read_text()

from governance.metrics import REGISTRY

CONTRACT = """rows events true_positives false_positives false_negatives true_negatives precision recall
specificity f1 alert_rate review_reduction pr_auc roc_auc ks brier log_loss ece observed_expected
calibration_slope calibration_intercept net_utility latency_p50_ms latency_p99_ms throughput score_psi
overlap_rows roc_auc_gain pr_auc_gain"""


def test_the_promised_names_exist():
    assert set(CONTRACT.split()) <= set(REGISTRY)


def test_every_metric_is_named_in_a_test_of_its_value(project):
    folders = ("metrics", "commands")
    text = "".join(
        file.read_text() for name in folders for file in (project / "tests" / name).glob("test_*.py")
    )
    assert [name for name in REGISTRY if f'"{name}"' not in text] == []


def test_the_manual_lists_the_registry(project, command):
    assert command("metrics", "--markdown").out in (project / "docs" / "metric-list.md").read_text()

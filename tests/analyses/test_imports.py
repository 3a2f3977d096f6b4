"""A part that a plan leaves out is not imported, and leaving it unimported changes nothing."""

import json
import subprocess
import sys
from importlib import import_module

import pytest

import governance
from governance.analyses import ANALYSES, BUILT_IN, REGISTRY, load_analysis
from governance.metrics.registry import Family, Registry, declared_in

GATE = """
import sys
from governance.cli import main

try:
    main()
finally:
    print(*sys.modules)
"""
UNUSED_LIBRARIES = {"jinja2", "weasyprint", "cryptography", "distributed", "obstore", "xgboost", "torch"}
UNUSED_FEATURES = {
    *("characteristics", "estimates", "explain", "late_labels", "operations", "own_metrics", "ratings"),
    *("remedies", "replication", "weak_segments"),
}
UNUSED_PARTS = (
    *("training", "power", "threshold_search", "models.bundle", "report.history", "report.formats.html"),
    *("tables.formats.delimited", "tables.formats.workbook", "tables.labels.joining", "tables.where.syntax"),
    *("tables.stores.database", "tables.stores.delta", "tables.stores.object_stores", "engine.dask_executor"),
    *(f"analyses.{name}.analysis" for name in ("challenger", "declined", "drift", "leakage", "segments")),
)
FAMILIES = [entry for entry in BUILT_IN if isinstance(entry, Family)]


def test_a_three_line_gate_imports_only_what_it_uses(make_rows, tmp_path):
    make_rows(5000).select("label", "score").write_parquet(tmp_path / "rows.parquet")
    (tmp_path / "plan.yaml").write_text(
        "model: {score: score, threshold: 0.5}\n"
        "holdout: {path: rows.parquet, label: label}\n"
        "policy: credit-review\n"
    )
    command = [sys.executable, "-c", GATE, "validate", "plan.yaml", "--format", "json", "--out", "run"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (tmp_path / "run" / "record.json").exists(), done.stderr
    loaded = set(done.stdout.splitlines()[-1].split())
    assert "governance.analyses.performance.analysis" in loaded
    assert loaded & UNUSED_LIBRARIES == set()
    assert loaded & {f"governance.analyses.{name}" for name in UNUSED_FEATURES} == set()
    assert loaded & {f"governance.{name}" for name in UNUSED_PARTS} == set()


@pytest.mark.parametrize("family", [family for family in FAMILIES if family.inputs], ids=lambda f: f.module)
def test_no_metric_can_be_measured_while_its_family_waits(family):
    for metric in declared_in(import_module(family.module)):
        assert set(metric.needs) & set(family.inputs), metric.name


def test_a_name_finds_its_family_and_the_order_is_the_lists():
    registry = Registry(BUILT_IN)
    assert "vasicek_p" not in [metric.name for metric in registry.given()]
    assert "vasicek_p" in [metric.name for metric in registry.given({"cohorts"})]
    assert registry["overlap_share"].title
    assert list(registry) == list(Registry(REGISTRY.values()))


@pytest.mark.parametrize(
    "holdout", [{}, {"unlabelled": "keep"}, {"segments": [{"column": "x3", "bands": [0]}]}], ids=str
)
def test_the_record_is_that_of_a_run_that_asks_every_analysis(holdout, make_rows, monkeypatch):
    plan = {"model": {"score": "score", "threshold": 0.5}, "holdout": {"label": "label", **holdout}}
    rows = make_rows(5000)

    def record():
        run = governance.validate(plan, holdout=rows, policy="credit-review")
        return json.loads(run.to_json()) | {"created": None}

    usual = record()
    monkeypatch.setattr("governance.run.analysing.analyses_for", lambda run: map(load_analysis, ANALYSES))
    assert record() == usual

"""Follow docs/architecture.md, to the letter, on a copy of the package."""

import os
import re
import shutil
import subprocess
import sys

import polars as pl

from governance import Record

RUN = """
import sys, governance
from distributed import LocalCluster

if __name__ == "__main__":
    on_threads = governance.validate(sys.argv[1], out="threads", formats=["html"], threads=2)
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        on_dask = governance.validate(sys.argv[1], scheduler=cluster.scheduler_address)
    for record in (on_threads, on_dask):
        print(record.refunds, record.measurement("refund_rows").value, record.decision)
"""


def test_the_pages_analysis_and_check_run_on_threads_and_on_dask(project, make_plan, make_rows, tmp_path):
    copy = tmp_path / "copy"
    for folder in ("governance", "templates", "policies"):
        shutil.copytree(project / folder, copy / folder)
    page = (project / "docs" / "architecture.md").read_text().split("## Adding an analysis")[1]
    module, metrics, field, template, listed, check = re.findall(r"```text\n(.*?)```", page, re.DOTALL)[:6]

    def insert(file, text, before):
        source = (copy / file).read_text()
        (copy / file).write_text(source.replace(before, text + before, 1))

    folder = copy / "governance/analyses/refunds"
    folder.mkdir()
    for name, text in {"__init__": "", "analysis": module, "metrics": metrics}.items():
        (folder / f"{name}.py").write_text(text)
    insert("governance/checks/data.py", check, before="@check(")
    insert("governance/record/record.py", field, before="    glossary:")
    (copy / "templates/sections/refunds.html").write_text(template)
    listing = "governance/analyses/__init__.py"
    of_analysis, of_metrics = listed.splitlines(keepends=True)
    insert(listing, of_analysis, before='    "latency.analysis.LatencyAnalysis"')
    insert(listing, of_metrics, before='    "latency.metrics"')

    rows = make_rows(140_000).select("label", "score", amount=pl.col("x3") + 2)
    refunds = int((rows["amount"].to_numpy() < 0).sum())
    plan = make_plan(rows, {"id": "few", "metric": "refund_rows", "at_most": refunds - 1})
    (copy / "run.py").write_text(RUN)
    environment = os.environ | {"PYTHONPATH": str(copy)}
    done = subprocess.run(
        [sys.executable, "run.py", plan], cwd=copy, env=environment, capture_output=True, text=True
    )
    assert done.stdout.splitlines() == [f"{refunds} {refunds}.0 no_go"] * 2, done.stderr
    assert f"{refunds} rows are refunds" in (copy / "threads" / "report.html").read_text()
    assert f"has {refunds:,} refunds" in (copy / "threads" / "record.json").read_text()
    assert "refunds" not in Record.model_fields

"""A review's short report, and what it hands to other systems."""

import io
import re
import shutil
import subprocess

import pytest
from pypdf import PdfReader

import governance
from governance import report
from tests.checks.test_review import dead_feed, log

HOSTILE = 'C"\\\n} 1\ngovernance_decision{<b>'


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    def renamed(rows):
        return rows.with_columns(rows["market"].replace("C", HOSTILE))

    past = tmp_path_factory.mktemp("review") / "past.parquet"
    renamed(log(99, weeks=3)).write_parquet(past)
    plan = {
        "model": {"name": 'pay "ments"\\', "score": "score", "threshold": 0.3},
        "holdout": {"label": "label", "time": "day", "period": "week", "segments": ["market"]},
        "reference": {"path": str(past)},
        "policy": "monitoring",
    }
    rows = renamed(dead_feed(log(odds=5), since=6))
    before = governance.validate(plan, holdout=rows, as_of="2025-02-09")
    return governance.validate(plan, holdout=rows, as_of="2025-02-16", previous=before)


def drawn(record, name):
    return report.draw(record, record.to_json(), [name])[report.formats.FILES[name]]


def test_the_pdf_is_short_and_begins_with_what_changed(record):
    pages = PdfReader(io.BytesIO(drawn(record, "pdf"))).pages
    first = " ".join(pages[0].extract_text().split())
    assert len(pages) <= 6
    assert first.index("Ongoing since 9 February 2025") < first.index("Requirement")
    assert "What to do" in first and "the level has moved" in first


def test_the_html_keeps_every_section_and_users_text_stays_text(record):
    html = drawn(record, "html").decode()
    assert 'id="changes"' in html and 'id="drift"' in html and "{<b>" not in html


def test_prometheus_gauges(record):
    lines = drawn(record, "prometheus").decode().splitlines()
    label = r'\w+="(?:[^"\\\n]|\\["\\n])*"'
    samples = [
        re.fullmatch(rf"(\w+\{{{label}(?:,{label})*\}}) (\S+)", line) for line in lines if line[0] != "#"
    ]
    values = {sample[1]: float(sample[2]) for sample in samples}
    model = r'model="pay \"ments\"\\"'
    assert len(values) == len(samples)
    assert values[f'governance_decision{{{model},decision="no_go"}}'] == 1
    assert values[f'governance_finding_blocks{{{model},finding="segment-missing-values"}}'] == 1
    assert (
        values[f'governance_metric_value{{{model},metric="roc_auc"}}'] == record.measurement("roc_auc").value
    )


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs Prometheus's promtool")
def test_promtool_accepts_them(record):
    checked = subprocess.run(
        ["promtool", "check", "metrics"], input=drawn(record, "prometheus"), capture_output=True
    )
    assert checked.returncode == 0, checked.stderr

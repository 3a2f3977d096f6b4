import io
import re

import polars as pl
import pytest
from rich.console import Console

from governance.record import Measurement, MetricInfo
from governance.record.vocabulary import reword_all
from governance.report import draw
from governance.report.formats.terminal import show
from tests.report import cases
from tests.report.reading import body, front, html_of, with_look

NOT_CREDIT = re.compile(r".{0,30}(fraud|alert|\bevents?\b(?!\))|threshold|holdout(?!\.parquet)).{0,30}", re.I)


def _everything(record):
    console = Console(file=io.StringIO(), width=200)
    show(record, console)
    summary = draw(record, b"{}", ["md"])["summary.md"].decode()
    return " ".join([body(html_of(record)), summary, console.file.getvalue()])


def test_a_credit_report_has_only_the_words_of_credit(tmp_path, monkeypatch):
    monkeypatch.setattr(cases, "WORDS", "credit")
    text = _everything(cases.huge(tmp_path))
    assert [found[0] for found in NOT_CREDIT.finditer(text)] == []
    for words in ("defaults", "Decline rate", "Cut-off in use", "Drift from the development sample"):
        assert words in text
    assert "reference group" in text and " an default" not in text and " an decline" not in text


def test_a_fraud_report_says_fraud_and_alert(tmp_path, monkeypatch):
    monkeypatch.setattr(cases, "WORDS", "fraud")
    text = _everything(cases.waiver(tmp_path))
    assert "of frauds are caught" in text and "Alert rate" in text
    assert not re.search(r"\bevents?\b(?!\))", text, re.I)


@pytest.mark.parametrize(
    ("column", "value"), [("alert", "event"), ("alert type", "high event risk"), ("shop", "events' holdout")]
)
def test_users_own_text_is_never_reworded(tmp_path, column, value):
    rows = cases._scored(3000)
    values = pl.Series(column, [value, f"{value} ", "threshold"] * 1000)
    rows.with_columns(values).write_parquet(tmp_path / "events.parquet")
    plan = {
        "model": {"name": "alert model", "score": "score", "threshold": 0.1, "thresholds": {"alerts": 0.2}},
        "holdout": {"path": "events.parquet", "label": "fraud", "segments": [column]},
        "inventory": {"purpose": "Raises an alert."},
        "report": {"words": "credit"},
    }
    rule = {"id": "alert-rate", "metric": "alert_rate", "at_most": 0.0001, "rationale": "Each alert costs."}
    rules = [
        rule | {"segment": {"column": column, "value": value}},
        rule | {"id": "each", "segment": column, "parameters": {"threshold": "alerts"}},
        rule | {"id": "no-value", "segment": {"column": column, "value": "reference"}},
        rule | {"id": "no-column", "segment": "event"},
        rule | {"id": "no-threshold", "parameters": {"threshold": "event"}},
    ]
    record = cases._validate(tmp_path, plan, {"requirements": rules})
    own = MetricInfo(title="Alert age", unit="number", better="lower", definition="Of an alert.", custom=True)
    changes = {
        "glossary": record.glossary | {"age": own},
        "measurements": [*record.measurements, Measurement(metric="age", value=2)],
    }
    firm = {"sections/firm.html": "Our own alert desk."}
    text = _everything(with_look(record.model_copy(update=changes), templates=firm))
    kept = [f"here {column} is {value}, there were", "Decline rate (cut-off alerts)", "is 'reference'"]
    kept += ["the rows by 'event'", "no cut-off named 'event'", f"Results by {column}", "alert model"]
    kept += ["Raises an alert.", "Each alert costs.", "events.parquet", "Alert age 2", "Of an alert."]
    assert [words for words in [*kept, "Our own alert desk."] if words not in text] == []
    reworded = [reword_all(value, "credit"), "\u2018cut-off\u2019", "\ufdd0", "\ufdd1"]
    assert [words for words in reworded[value == "event" :] if words in text + record.model_dump_json()] == []


def test_a_lowered_check_and_each_caveats_id_are_on_page_one(tmp_path):
    cases._scored(3000).write_parquet(tmp_path / "rows.parquet")
    plan = {
        "model": {"name": "m", "score": "score", "threshold": 0.1},
        "holdout": {"path": "rows.parquet", "label": "fraud"},
    }
    policy = {
        "checks": {"limit_backwards": {"level": "note", "reason": "The queue <must> stay short."}},
        "requirements": [{"id": "few", "metric": "recall", "at_most": 0.999}],
    }
    record = cases._validate(tmp_path, plan, policy)
    page = front(html_of(record))
    assert "limit_backwards. Only a note. The queue <must> stay short." in page
    assert "are not swapped. [limit_backwards]" in page
    assert _everything(record).count("stay short.") == 3

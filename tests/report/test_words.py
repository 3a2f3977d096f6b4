import io
import re

import polars as pl
import pytest
from rich.console import Console

from governance.record import Caveat, Measurement, MetricInfo
from governance.report import draw
from governance.report.terminal import show
from tests.report import cases
from tests.report.reading import body, front, html_of, with_look

NOT_CREDIT = re.compile(r".{0,30}(fraud|alert|\bevents?\b(?!\))|threshold|holdout(?!\.parquet)).{0,30}", re.I)


def _everything(record):
    console = Console(file=io.StringIO(), width=200)
    show(record, console)
    summary = draw(record, b"{}", ["md"])["summary.md"].decode()
    return " ".join([body(html_of(record)), summary, console.file.getvalue()])


def test_a_credit_report_has_only_the_words_of_credit(case):
    text = _everything(with_look(case("huge"), words="credit"))
    assert [found[0] for found in NOT_CREDIT.finditer(text)] == []
    for words in ("defaults", "Decline rate", "Cut-off in use", "Drift from the development sample"):
        assert words in text
    assert "reference group" in text and " an default" not in text and " an decline" not in text


def test_a_fraud_report_says_fraud_and_alert(case):
    text = _everything(with_look(case("waiver"), words="fraud"))
    assert "of frauds are caught" in text and "Alert rate" in text
    assert not re.search(r"\bevents?\b(?!\))", text, re.I)


@pytest.mark.parametrize(("column", "value"), [("alert", "event"), ("alert type", "high event risk")])
def test_users_own_text_is_never_reworded(tmp_path, column, value):
    cases._scored(3000).with_columns(pl.lit(value).alias(column)).write_parquet(tmp_path / "events.parquet")
    plan = {
        "model": {"name": "alert model", "score": "score", "threshold": 0.1},
        "holdout": {"path": "events.parquet", "label": "fraud", "segments": [column]},
        "inventory": {"purpose": "Raises an alert."},
    }
    rule = {"id": "alert-rate", "metric": "alert_rate", "at_most": 0.0001, "segment": column}
    record = cases._validate(tmp_path, plan, {"requirements": [rule | {"rationale": "Each alert costs."}]})
    own = MetricInfo(title="Alert age", unit="number", better="lower", definition="Of an alert.", custom=True)
    changes = {
        "caveats": [Caveat(topic="x", text="No alert meets alert-rate, nor 'events'.")],
        "glossary": record.glossary | {"age": own},
        "measurements": [*record.measurements, Measurement(metric="age", value=2)],
    }
    firm = {"sections/firm.html": "Our own alert desk."}
    html = html_of(with_look(record.model_copy(update=changes), words="credit", templates=firm))
    assert f"Decline rate where {column} is {value}:" in front(html)
    kept = ["Raises an alert.", "Each alert costs.", "events.parquet", "alert model", f"Results by {column}"]
    kept += [
        "No decline meets alert-rate, nor 'events'.",
        "Alert age 2",
        "Of an alert.",
        "Our own alert desk.",
    ]
    assert [text for text in kept if text not in body(html)] == []

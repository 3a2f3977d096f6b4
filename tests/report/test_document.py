import re
from collections import Counter
from datetime import UTC, datetime

import polars as pl
import pytest

from governance.record import Caveat, CheckedSignoff, Measurement, MetricInfo, Signoff, ThresholdCurve
from tests.report import cases
from tests.report.reading import body, front, html_of, tree, with_look, words

SHOWN = cases.HOSTILE.replace("\x1b", "\\x1b").replace("\u202e", "\\u202e")


def _headings(html):
    return {heading.get("id") for heading in tree(html).iter("h2")}


def test_page_one_gives_the_decision_its_grounds_and_the_conditions(case, drawn):
    record, text = case("waiver"), front(drawn("waiver", "html"))
    assert "Policy result No-go" in text
    assert "Approved by Model Risk Committee on 2 March 2026" in text
    assert "The old rules keep running" in text.split("Conditions")[1]
    assert text.index("alert-quality") < text.index("catch-rate") < text.index("worth")
    assert all(finding.id in text for finding in record.findings)


def test_a_correction_and_rows_set_aside_reach_page_one_behind_any_number_of_caveats(case):
    record = case("waiver")
    vital = [caveat for caveat in record.caveats if caveat.topic in ("correction", "set_aside")]
    graver = [Caveat(topic="other", text=f"Graver {n}.") for n in range(30)]
    text = front(html_of(record.model_copy(update={"caveats": graver + vital})))
    assert len(vital) == 2
    assert all(caveat.text in text for caveat in vital)
    assert "Graver 29." not in text


def test_a_figure_is_never_rounded_onto_its_limit_in_any_section(case):
    record = case("plain")
    close = Measurement(metric="recall", value=0.199996, low=0.1, high=0.3)
    others = [found for found in record.measurements if found.metric != "recall"]
    finding = record.findings[0]
    finding = finding.model_copy(
        update={"checks": [finding.checks[0].model_copy(update={"measurement": close})]}
    )
    text = body(html_of(record.model_copy(update={"measurements": [close, *others], "findings": [finding]})))
    assert "Recall 19.9996%" in text
    assert "Recall 20.0%" not in text


def test_sections_appear_only_with_their_inputs(drawn):
    optional = {
        "segments",
        "fairness",
        "time",
        "drift",
        "leakage",
        "challenger",
        "drivers",
        "speed",
        "utility",
    }
    assert not optional & _headings(drawn("plain", "html"))
    assert optional <= _headings(drawn("huge", "html"))
    assert "fairness; results over time; drift" in body(drawn("plain", "html")).split("Not assessed")[1]


def test_a_metric_that_no_template_knows_is_still_shown(case):
    record = case("plain")
    info = MetricInfo(title="Novelty", unit="share", better="higher", definition="Quite new.")
    update = {
        "measurements": [*record.measurements, Measurement(metric="novelty", value=0.125)],
        "glossary": record.glossary | {"novelty": info},
    }
    assert "Novelty 12.5%" in body(html_of(record.model_copy(update=update)))


@pytest.mark.parametrize("name", ["waiver", "huge"])
def test_numbers_run_in_order_and_every_link_lands(drawn, name):
    page = tree(drawn(name, "html"))
    ids = Counter(element.get("id") for element in page.iter() if element.get("id"))
    assert max(ids.values()) == 1
    assert {link.get("href")[1:] for link in page.iter("a")} <= set(ids)
    for kind in ("Table", "Figure"):
        numbers = [int(n) for n in re.findall(rf"\b{kind} (\d+)\.", words(page))]
        assert numbers == list(range(1, len(numbers) + 1))
    assert all(words(figure.find("figcaption")) for figure in page.iter("figure"))
    assert not re.search(r"\b(None|nan|complian\w+)\b", words(page.find("body")))


def test_users_text_stays_text(drawn):
    html = drawn("hostile", "html").decode()
    page = tree(html)
    assert [image.get("alt") for image in page.iter("img")] == ["Logo"]
    assert "\x1b" not in html and "\u202e" not in html
    for place in (f"Name {SHOWN}", f"Results by {SHOWN}", f"Applied {SHOWN}"):
        assert place in words(page)


def test_dollar_signs_in_a_chart_are_not_maths(drawn):
    labels = [words(text) for text in tree(drawn("hostile", "html")).iter("{http://www.w3.org/2000/svg}text")]
    assert "Net utility, in $x^2$<b>円" in labels


def test_signoffs_stand_apart_from_the_policys_result(case):
    def signed(role, verdict, **key):
        given = {"name": "Head of Validation", "comment": "See the minutes.", "record_sha256": "0" * 64}
        signoff = Signoff(role=role, verdict=verdict, dated=datetime(2027, 1, 5, tzinfo=UTC), **given)
        return CheckedSignoff(file=f"{role}.json", signoff=signoff, **key)

    signoffs = [signed("validator", "approve", key_id="abc"), signed("approver", "reject")]
    text = front(html_of(case("waiver"), signoffs))
    assert "Decision Rejected" in text and "Policy result: No-go" in text
    assert "opinion Approve (Head of Validation, 5 January 2027), signed with a key that was not" in text
    assert "decision Reject (Head of Validation, 5 January 2027), unsigned" in text
    assert "2 that differ" in front(html_of(case("waiver"), [*signoffs, signed("approver", "approve")]))


@pytest.mark.parametrize(
    ("labels", "scores"),
    [([0] * 40, [0.3] * 40), ([1] * 40, [0.3] * 40), ([1] + [0] * 39, [0.0] * 40), ([1, 0], [1.0, 0.0])],
    ids=["no events", "only events", "all zero", "two rows"],
)
def test_a_degenerate_holdout_is_drawn_without_a_false_figure(tmp_path, labels, scores):
    table = pl.DataFrame({"fraud": labels, "score": scores, "day": datetime(2026, 1, 1), "group": None})
    table = table.with_columns(pl.col("group").cast(pl.String))
    html = html_of(cases.plain(tmp_path, table, time="day", segments=["group"]))
    assert "(missing)" in body(html)
    assert not re.search(r"\b(None|nan|inf)\b", html)


def test_a_segment_table_leads_with_the_metric_that_the_policy_limits(case):
    record = case("waiver")
    each = next(finding for finding in record.findings if finding.each)
    changed = each.model_copy(update={"metric": "roc_auc"})
    text = body(html_of(record.model_copy(update={"findings": [changed]})))
    assert "Events ROC-AUC Against the limit Recall" in text.split("Results by channel")[1]


def test_the_decision_curves_reading_does_not_bridge_thresholds_where_the_model_does_harm(case):
    thresholds, benefit = [0.01, 0.05, 0.1, 0.5, 0.9], [0.2, 0.1, -0.1, -0.2, 0.1]
    curve = ThresholdCurve(thresholds=thresholds, net_benefit=benefit, net_benefit_all=[0] * 5)
    text = body(html_of(case("plain").model_copy(update={"threshold_curve": curve})))
    assert "0.0100 to 0.0500, does not hold the threshold in use" in text


def test_section_one_gives_only_what_page_one_does_not(case, drawn):
    def section(html):
        return words(next(s for s in tree(html).iter("section") if s.find("h2[@id='findings']") is not None))

    small, large = case("waiver"), case("huge")
    assert not [
        f.id
        for f in small.findings
        if f.status != "pass" and f.explanation in section(drawn("waiver", "html"))
    ]
    assert "The rules caught 70%." in section(drawn("waiver", "html"))
    text = body(drawn("huge", "html"))
    assert not [f.id for f in large.findings if f.status != "pass" and f.explanation not in text]
    replaced = section(html_of(with_look(small, templates={"front.html": ""})))
    assert all(one.explanation in replaced for one in small.findings)
    assert all(caveat.text in replaced for caveat in small.caveats)


def test_every_failing_segment_is_named_or_counted(case, drawn):
    text = body(drawn("many", "html"))
    for finding in case("many").findings:
        failed = sum(check.status == "fail" for check in finding.checks)
        table = text.split(f"{finding.id}’ is not met")[1].split("is not met")[0].split("The model")[0]
        assert len(re.findall(r"\bFail\b", table)) + int(re.search(r"(\d+) more failed", table)[1]) == failed
    assert "These are 15 of 500 values" in text


def test_one_period_or_one_score_draws_no_chart_of_a_dot(tmp_path):
    table = pl.DataFrame({"fraud": [1, 0, 0, 0] * 10, "score": 0.3, "day": datetime(2026, 1, 1)})
    html = html_of(cases.plain(tmp_path, table, time="day"))
    titles = [svg.get("aria-label") for svg in tree(html).iter() if svg.get("class") == "chart"]
    assert titles == ["Net benefit against threshold"]


def test_no_key_or_overflow_guard_is_shown(drawn):
    assert not re.search(r"1e18|holdout\.(label|amount|segments)|NaN|Quiet", body(drawn("waiver", "html")))

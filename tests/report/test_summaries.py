import io

import pytest
from junitparser import JUnitXml
from markdown_it import MarkdownIt
from rich.console import Console

from governance.report.formats.terminal import show
from tests.report import cases
from tests.report.reading import tree, words

SHOWN = cases.HOSTILE.replace("\x1b", "\\x1b").replace("\u202e", "\\u202e")


def _terminal(record):
    console = Console(file=io.StringIO(), width=80)
    show(record, console)
    return console.file.getvalue()


@pytest.mark.parametrize("name", ["plain", "waiver", "hostile"])
def test_junit_fails_exactly_when_the_decision_is_no_go(case, drawn, name):
    (suite,) = JUnitXml.fromstring(drawn(name, "junit"))
    stated = suite.tests, suite.failures, suite.skipped
    suite.update_statistics()
    assert stated == (suite.tests, suite.failures, suite.skipped)
    assert suite.tests == len(case(name).findings)
    assert bool(suite.failures) == (case(name).decision == "no_go")


def test_junit_keeps_users_text_and_shows_a_waiver_as_skipped(drawn):
    (suite,) = JUnitXml.fromstring(drawn("hostile", "junit"))
    assert [one.name for one in suite if one.is_skipped] == [SHOWN]


def test_markdown_keeps_users_text_in_its_cell(drawn):
    page = tree(MarkdownIt("commonmark").enable("table").render(drawn("hostile", "md").decode()))
    assert words(page.find(".//h2")) == f"No-go: {SHOWN}, version 2.1"
    assert not [element for element in page.iter() if element.tag in ("img", "a", "em", "style")]
    rows = [[words(cell) for cell in row] for row in page.find(".//tbody")]
    assert [row[:2] for row in rows] == [["Fail", "each"], ["Waived", SHOWN]]
    assert rows[1][-2:] == ["at least 99%, whole interval", "🔴 Red"]


def test_the_terminal_shows_every_finding_whole_in_80_columns(case):
    text = _terminal(case("waiver"))
    assert max(map(len, text.splitlines())) <= 80
    assert "…" not in text
    assert all(finding.id in text for finding in case("waiver").findings)
    assert "Decision: No-go." in text


def test_the_terminal_obeys_no_markup_or_escape_code(case):
    text = _terminal(case("hostile"))
    assert "\x1b" not in text
    assert SHOWN.replace(" ", "") in "".join(text.split())


@pytest.mark.parametrize("length", [28, 29, 45, 78])
def test_the_terminal_never_splits_an_id(case, length):
    name = ("recall-in-" * 8)[: length - 1] + "z"
    findings = [one.model_copy(update={"id": name, "status": "pass"}) for one in case("waiver").findings]
    text = _terminal(case("waiver").model_copy(update={"findings": findings}))
    assert text.count(name) == len(findings)
    assert max(map(len, text.splitlines())) <= 80 and "…" not in text

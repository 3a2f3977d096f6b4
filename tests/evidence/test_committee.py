"""From a run to a package: the draft, its sign-offs, the final report and the workbook."""

import hashlib
import io
import json
import re
import shutil
import zipfile
from datetime import date
from pathlib import Path

import fastexcel
import polars as pl
import pytest
from pypdf import PdfReader
from ruamel.yaml import YAML

import governance
from governance import InputError, Record
from governance.commands.assess import assess
from governance.commands.package import package
from governance.evidence import seal, sign_off
from governance.evidence.signing_off import signoff_notes
from governance.report.formats import workbook
from governance.report.layout import prose

WRITTEN = """\
summary: |
  Fit for use, **with care**. <script>alert(1)</script>
areas: [{name: Data, rating: Amber, text: "![chart](https://a.org/a.png) [x](file:///etc/hosts)"}]
issues:
  - {id: V-1, title: Minor wording, severity: low, owner: Us, due: 2999-03-31, status: open}
  - {id: V-2, title: "=1+1 overrides", severity: high, owner: Them, due: 2020-01-31, text: "a\\n\\n- b"}
  - {id: V-7, title: Put right, severity: high, due: 2020-01-31, status: closed}
"""
SEGMENTS = ["=cmd|x", "<r><t>x</t></r>", *(f"shop {number}" for number in range(28))]


def sign(folder, role="validator", key=None, name=None, **more):
    fields = {"name": name or f"The {role}", "verdict": "approve", "comment": None} | more
    return sign_off(folder, role=role, signer=key and key.signer, **fields)


def load(file):
    return YAML(typ="safe").load(file)


@pytest.fixture(scope="module")
def done(tmp_path_factory, make_rows, keys):
    """A run, and in `signed` and `package` the same with two sign-offs."""
    home = tmp_path_factory.mktemp("committee")
    rules = [
        {"id": "auc", "metric": "roc_auc", "at_least": 0.7},
        {"id": "all_caught", "metric": "recall", "at_least": 0.99, "severity": "advisory"},
    ]
    rows = make_rows(1500)
    governance.validate(
        {
            "model": {"score": "score", "threshold": 0.3},
            "holdout": {"label": "label", "segments": ["region"]},
        },
        holdout=rows.with_columns(region=rows["region"].scatter(range(1500), SEGMENTS * 50)),
        policy={"requirements": rules},
        out=home / "run",
        formats="json",
        sign=keys["pipeline"].private,
    )
    (home / "written.yaml").write_text(WRITTEN)
    shutil.copytree(home / "run", home / "signed")
    sign(home / "signed", key=keys["validator"], assessment=home / "written.yaml")
    sign(home / "signed", "approver", keys["approver"])
    people = [keys["validator"].public, keys["approver"].public]
    assert (
        package(home / "signed", home / "package", sign=keys["pipeline"].private, signoff_keys=people) == []
    )
    return home


@pytest.fixture
def here(done, tmp_path, monkeypatch):
    shutil.copytree(done, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_draft_states_the_findings_and_no_opinion(here, command):
    assert command("assess", "run", "--out", "draft.yaml").code == 0
    draft = load(here / "draft.yaml")
    (issue,) = draft["issues"]
    assert issue["finding"] == "all_caught" and issue["text"] == Record.load("run").findings[1].explanation
    blanks = [draft["summary"], issue["severity"], issue["owner"], issue["due"]]
    assert draft["areas"] and not any(blanks + [area["rating"] or area["text"] for area in draft["areas"]])
    assert (
        command("render", "run", "--assessment", "draft.yaml", "--out", "copy", "--format", "html,md").code
        == 0
    )
    assert "Draft, not signed" in (here / "copy/report.html").read_text()
    assert "A draft" in (here / "copy/summary.md").read_text()
    assert command("assess", "run", "--out", "draft.yaml").code == 2
    assert command("assess", "run", "--out", "draft.yaml", "--force").code == 0
    (here / "policy.yaml").write_text("requirements: []")
    for mine in ("policy.yaml", "run/draft.yaml", "package/assessment.yaml"):
        assert command("assess", "run", "--out", mine, "--force").code == 2


@pytest.mark.parametrize("previous", ["signed", "package"])
def test_open_issues_carry_forward(here, previous):
    assert "Overdue: V-2." in assess(Path("run"), Path("next.yaml"), previous=Path(previous))
    issues = load(here / "next.yaml")["issues"]
    assert [(one["id"], one.get("overdue_since")) for one in issues] == [
        ("V-1", None),
        ("V-2", date(2020, 1, 31)),
        ("V-8", None),
    ]
    assert (issues[1]["owner"], issues[1]["text"].strip()) == ("Them", "a\n\n- b")
    (here / "next.yaml").write_text((here / "next.yaml").read_text().replace("due: 2020", "due: 2999", 1))
    governance.render("run", "copy", formats="html", assessment="next.yaml")
    assert "missed an earlier due date, 31 January 2020" in (here / "copy/report.html").read_text()
    with pytest.raises(InputError, match="no signed assessment"):
        assess(Path("run"), Path("other.yaml"), previous=Path("run"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("id: V-7", "id: v-1", r"line 7, .*repeated from line 5"),
        ("2999-03-31", "2999-02-30", r"line 5, issues\[1\].due"),
        ("2999-03-31", "03/04/2027", r"line 5, .*could be"),
        ("2999-03-31", "soon", r"line 5, issues\[1\].due"),
        ("severity: low", "severity: dire", r"line 5, .*'high'"),
        ("with care", "*a **b " * 300 + "c" + " b** a*" * 300, "line 1, summary: .*nested past the limit"),
        ("Fit for", "> " * 25, "line 1, summary: .*nested past the limit"),
        ("Fit for", "|a" * 41 + "\n  " + "|-" * 41 + "\n  ", "41 columns"),
        ("Fit for", "|a" * 40 + "\n  " + "|-" * 40 + "\n  a" * 260, "5,000 cells"),
        ("areas:", f"record: {'a' * 64}\nareas:", r"line 3, record: is about another run"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_assessment_is_refused_with_its_line(here, old, new, message):
    (here / "bad.yaml").write_text(WRITTEN.replace(old, new))
    with pytest.raises(InputError, match=message):
        sign(here / "run", assessment=here / "bad.yaml")
    assert not (here / "run/signoffs").exists()


def test_an_assessment_kept_in_another_run_is_refused(here, sealed):
    other = sealed(name="other")
    for file in (*here.glob("signed/signoffs/*.yaml"), here / "package/assessment.yaml"):
        with pytest.raises(InputError, match="line 1: was signed for another run"):
            sign(other, assessment=file)


def test_a_finding_with_an_open_issue_gets_no_second_one(here):
    (here / "linked.yaml").write_text(WRITTEN.replace("owner: Us", "finding: all_caught"))
    sign(here / "run", assessment=here / "linked.yaml")
    news = assess(Path("run"), Path("next.yaml"), previous=Path("run"))
    assert [one["id"] for one in load(here / "next.yaml")["issues"]] == ["V-1", "V-2"]
    assert "V-1 is about all_caught, which is still red." in news


@pytest.mark.parametrize(("blind", "issues"), [("north", ["V-1", "V-2"]), ("south", ["V-1", "V-2", "V-3"])])
def test_a_segment_that_newly_fails_gets_an_issue_of_its_own(tmp_path, make_rows, blind, issues):
    def run(name, blind, *rules):
        rows = make_rows(3000).with_columns(region=pl.Series(["north", "south"] * 1500))
        unrelated = pl.col("score").shuffle(seed=0)
        rows = rows.with_columns(score=pl.when(pl.col("region") == blind).then(unrelated).otherwise("score"))
        plan = {
            "model": {"name": name, "score": "score"},
            "holdout": {"label": "label", "segments": ["region"]},
        }
        each = {"id": "each", "metric": "roc_auc", "segment": "region", "at_least": 0.6}
        governance.validate(
            plan, holdout=rows, policy={"requirements": [each, *rules]}, out=tmp_path / name, formats="json"
        )
        return tmp_path / name

    old = run("old", "north", {"id": "perfect", "metric": "roc_auc", "at_least": 0.999})
    assess(old, tmp_path / "old.yaml")
    sign(old, assessment=tmp_path / "old.yaml")
    news = " ".join(assess(run("new", blind), tmp_path / "new.yaml", previous=old))
    assert [one["id"] for one in load(tmp_path / "new.yaml")["issues"]] == issues
    assert "was of 'old', and this run is of 'new'" in news and "perfect, which is not among" in news


def test_a_signer_is_told_of_a_blank_opinion_and_an_unknown_finding(here):
    (here / "blank.yaml").write_text("issues: [{id: V-1, title: Typo, finding: all_cought}]")
    blank, unknown = signoff_notes(here / "run", "approve", here / "blank.yaml")
    assert "no summary" in blank and "all_cought" in unknown
    assert not list(signoff_notes(here / "run", "approve", here / "written.yaml"))


def test_a_signoff_binds_the_assessments_bytes(here):
    (stored,) = here.glob("signed/signoffs/*.yaml")
    assert stored.read_text() == WRITTEN
    (here / "written.yaml").write_text(WRITTEN.replace("with care", "freely"))
    with pytest.raises(InputError, match="not the assessment that was signed"):
        governance.render("signed", "copy", formats="md", signoffs=True, assessment="written.yaml")
    for spoil, fault in (
        (lambda: stored.write_text(WRITTEN + " "), "was altered"),
        (stored.unlink, "was removed"),
    ):
        spoil()
        (problem,) = governance.verify("signed").problems
        assert problem.startswith(f"signoffs/{stored.name}: {fault}")


def test_a_revision_replaces_the_authors_own_version_and_nobody_elses(here):
    def shown(**more):
        governance.render("signed", "copy", formats="md", signoffs=True, force=True, **more)
        return (here / "copy/summary.md").read_text()

    (here / "revised.yaml").write_text(WRITTEN.replace("with care", "freely"))
    sign(here / "signed", assessment=here / "revised.yaml")
    assert "freely" in shown()
    sign(here / "signed", "approver", assessment=here / "written.yaml")
    with pytest.raises(InputError, match="different assessments"):
        shown()
    assert "Another version was signed off by The approver" in shown(assessment="revised.yaml")


def test_page_one_has_the_decision_the_opinion_the_worst_issues_and_who_signed(done):
    page = " ".join(PdfReader(done / "package/report.pdf").pages[0].extract_text().split())
    for words in ("Go with conditions", "Fit for use, with care", "Overdue", "The validator", "The approver"):
        assert words in page
    assert page.index("1+1 overrides") < page.index("Minor wording") and "Put right" not in page
    html = (done / "package/report.html").read_text()
    assert "<strong>with care</strong>" in html and not re.search('<script|a\\.png|href="file', html)
    assert (done / "package/record.json").read_bytes() == (done / "run/record.json").read_bytes()


def test_the_report_says_when_one_person_signed_in_two_roles(here):
    for role in ("validator", "approver"):
        sign(here / "run", role, name="Model Risk")
    governance.render("run", "copy", formats="html", signoffs=True)
    assert "as both validator and approver" in (here / "copy/report.html").read_text()
    assert "as both validator and approver" not in (here / "package/report.html").read_text()


def test_one_changed_byte_anywhere_in_a_package_is_named(here, keys):
    folder = here / "package"
    files = [file for file in folder.rglob("*") if file.is_file()]
    assert len(files) == 17
    for file in files:
        data = bytearray(file.read_bytes())
        for intact in (False, True):
            data[len(data) // 2] ^= 1
            file.write_bytes(data)
            problems = governance.verify(folder, key=keys["pipeline"].public).problems
            named = {problem.partition(":")[0] for problem in problems}
            assert named == (set() if intact else {file.relative_to(folder).as_posix()})
    gone = next(folder.glob("run/signoffs/*approver*"))
    gone.unlink()
    (folder / "signoffs").mkdir()
    (folder / "run/.note").touch()
    named = [problem.partition(":")[0] for problem in governance.verify(folder).problems]
    assert named == ["run/.note", f"run/signoffs/{gone.name}", "signoffs"]


def test_resealing_a_package_does_not_pass_off_another_opinion(here, keys):
    folder = here / "package"
    for name in ("statement.json", "envelope.json"):
        (folder / name).unlink()
    (folder / "assessment.yaml").write_text("summary: All is well.")
    files = {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*.*")}
    (folder / "statement.json").write_bytes(
        seal(files, Record.load(folder), None, "package")["statement.json"]
    )
    assert governance.verify(folder).problems == (
        "assessment.yaml: is not an assessment that was signed off.",
    )
    assert "no valid signature" in governance.verify(folder, key=keys["pipeline"].public).problems[0]


def test_a_package_is_never_added_to_or_lost(here, command, make_plan, make_rows, monkeypatch):
    monkeypatch.setattr("governance.commands.package.FORMATS", ("md",))
    approve = ("--role", "approver", "--name", "Another", "--verdict", "approve")
    for words in (
        ("signoff", "package", *approve),
        ("signoff", "package/run", *approve),
        ("validate", make_plan(make_rows(300)), "--out", "package", "--format", "json", "--force"),
        ("package", "signed", "--out", "package"),
        ("package", "signed", "--out", "run", "--force"),
        ("package", "signed", "--out", "signed/package"),
        ("package", "run", "--out", "new", "--assessment", "written.yaml"),
    ):
        assert command(*words).code == 2, words
    result = command("package", "run", "--out", "package", "--force")
    assert "no assessment" in result.out and "approver has not signed" in result.out
    (aside,) = here.glob("package.replaced-*")
    assert governance.verify("package") and len(governance.verify(aside).signoffs) == 2


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("signed/signoffs/*approver*", {"format": 4}),
        ("signed/signoffs/*approver*", {"signoff": {"format": 4, "novelty": 1}}),
        ("package/statement.json", {"format": 4}),
    ],
)
def test_a_newer_signoff_or_package_asks_for_an_upgrade(here, name, change):
    (file,) = here.glob(name)
    tree = json.loads((here / "package/statement.json").read_bytes())
    if "signoffs" in name:
        tree = json.loads(sign(here / "run", "approver").read_bytes())
    tree["predicate"] |= change | {"checksum": "0" * 64}
    blank = json.dumps(tree, indent=1).encode()
    file.write_bytes(blank.replace(b"0" * 64, hashlib.sha256(blank).hexdigest().encode()))
    with pytest.raises(InputError, match=r"format 4.*Upgrade"):
        governance.verify(name.partition("/")[0])


def test_the_workbook_has_every_segment_unrounded_and_no_formula(done, tmp_path):
    file, record = done / "package/tables.xlsx", Record.load(done / "run")
    book = fastexcel.read_excel(file)
    segments = book.load_sheet("Segments").to_polars()
    assert sorted(name.strip() for name in segments["Segment"]) == sorted(SEGMENTS)
    for row in segments.iter_rows(named=True):
        found = record.measurement("brier", segment=("region", row["Segment"].strip()))
        assert row[record.glossary["brier"].title] == pytest.approx(found.value, rel=1e-14)
    assert book.load_sheet("All measurements").height == len(record.measurements)
    assert book.load_sheet("Issues").to_polars()["Title"][0] == "=1+1 overrides"
    with zipfile.ZipFile(file) as parts:
        assert not any(re.search(b"<f[ >]|<hyperlink", parts.read(name)) for name in parts.namelist())
    for name in "ab":
        governance.render(done / "run", tmp_path / name, formats="xlsx")
    assert (tmp_path / "a/tables.xlsx").read_bytes() == (tmp_path / "b/tables.xlsx").read_bytes()


def test_a_table_too_long_for_a_sheet_goes_on(done, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 20)
    book = fastexcel.read_excel(
        io.BytesIO(workbook.draw_workbook(Record.load(done / "run"), "", (), None)).read()
    )
    assert [book.load_sheet(name).height for name in ("Segments", "Segments 2")] == [20, 10]


@pytest.mark.parametrize(
    "text",
    ["roc_auc *a* _b_ __c__", "[a](https://b.c) <https://b.c> &amp; `x` \\", "# a", "1. a", "- a", "> a"],
)
def test_a_findings_words_stay_text_in_a_draft(text):
    assert prose.opening(prose.escaped(text)) == text


@pytest.mark.parametrize(
    ("ratio", "light", "new"),
    [(1.5, "red", 0), (1.4, "red", 0), (2.5, "red", 1), (0.5, "red", 1), (1, "green", 0)],
)
def test_a_carried_issue_is_shown_beside_this_runs_result(tmp_path, ratio, light, new):
    def run(name, ratio):
        labels = [row < 1000 * ratio for row in range(10_000)]
        scores = [0.05 + row * 7919 % 10_000 / 100_000 for row in range(10_000)]
        rows = pl.DataFrame({"score": scores, "label": labels})
        plan = {"model": {"name": "m", "score": "score"}, "holdout": {"label": "label"}}
        level = {"id": "level", "metric": "observed_expected", "at_least": 0.8, "at_most": 1.25}
        return governance.validate(
            plan, holdout=rows, policy={"requirements": [level]}, out=tmp_path / name, formats="json"
        )

    run("old", 1.5)
    assess(tmp_path / "old", tmp_path / "old.yaml")
    sign(tmp_path / "old", assessment=tmp_path / "old.yaml")
    record, draft = run("new", ratio), tmp_path / "new.yaml"
    news = " ".join(assess(tmp_path / "new", draft, previous=tmp_path / "old"))
    assert (len(load(draft)["issues"]), "has grown worse" in news) == (1 + new, new)
    assert f"# - {record.caveats[0].text[:30]}" in draft.read_text()
    governance.render(tmp_path / "new", tmp_path / "out", formats="html", assessment=draft)
    page = (tmp_path / "out/report.html").read_text()
    assert re.search(rf"In this run it is {light}\. There were [^<]*Observed / expected: {ratio:.2f}", page)
    assert ("its finding is now green" in page) == (light == "green")

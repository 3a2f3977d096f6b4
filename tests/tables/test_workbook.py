import zipfile

import pytest
import xlsxwriter

SCORED = {"label": "label", "score": "score"}
TABLE = [["label", "score"], [True, 0.25], [False, 0.5]]


@pytest.fixture
def workbook(tmp_path):
    def write(**sheets):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for index, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                    sheet.write_row(index, 0, row)
        return tmp_path / "a.xlsx"

    return write


def test_notes_and_empty_sheets_are_passed_over(read, workbook):
    rows, facts = read(workbook(Notes=[["Read me"]], Data=TABLE, Spare=[]), SCORED)
    assert rows.rows() == [(True, 0.25, 1), (False, 0.5, 2)]
    assert facts.reading["sheet"] == "Data"


def test_two_tables_need_a_choice(read, refusal, workbook):
    path = workbook(Train=TABLE, Test=TABLE[:2])
    assert "holdout.sheet" in refusal(path, SCORED)
    assert "Did you mean 'Test'?" in refusal(path, SCORED, sheet="Tests")
    assert read(path, SCORED, sheet="test")[1].rows_used == 1


def test_rows_are_numbered_as_in_the_sheet(refusal, workbook):
    assert "(row 8: '3')" in refusal(workbook(Data=[[], ["Title"], [], *TABLE, [], [True, 3]]), SCORED)


def test_an_error_cell_is_not_a_missing_value(refusal, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(1, 1, ["x", 1, 2])
        sheet.write_formula(4, 1, "=1/0", None, "#DIV/0!")
    assert "(row 5: '#DIV/0!')" in refusal(tmp_path / "a.xlsx", {"x": "number"})


def test_an_empty_workbook(refusal, workbook):
    assert "is empty" in refusal(workbook(Data=[]), SCORED)


def test_a_stray_cell_far_from_the_table(refusal, workbook):
    path = workbook(Data={0: TABLE[0], 1_000_000: [None] * 16_000 + ["x"]})
    assert "over the limit of 30,000,000 cells" in refusal(path, SCORED)


@pytest.mark.parametrize(("limit", "words"), [("MAX_BYTES", "is over"), ("MAX_UNPACKED_BYTES", "unpacks to")])
def test_size_limits(refusal, workbook, monkeypatch, limit, words):
    monkeypatch.setattr(f"governance.tables.formats.workbook.{limit}", 1_000)
    assert words in refusal(workbook(Data=TABLE), SCORED)


def test_a_real_number_beside_decimal_comma_text_is_not_read_as_thousands(refusal, workbook):
    assert "1.234" in refusal(
        workbook(Data=[["k", "x"], ["a", "2,5"], ["b", 1.234], ["c", "3,75"]]), {"x": "number"}
    )
    assert "1.234" in refusal('{"x": "2,5"}\n{"x": 1.234}\n{"x": "3,75"}\n', {"x": "number"}, "a.jsonl")


def test_an_error_value_that_the_library_lacks_is_named(tmp_path, refusal):
    with xlsxwriter.Workbook(tmp_path / "old.xlsx") as book:
        sheet = book.add_worksheet("Scores")
        sheet.write(0, 0, "x")
        sheet.write_formula(1, 0, "=1/0", None, "#DIV/0!")
    with zipfile.ZipFile(tmp_path / "old.xlsx") as old, zipfile.ZipFile(tmp_path / "new.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"#DIV/0!", b"#SPILL!"))
    assert "sheet 'Scores' shows the error #SPILL!" in refusal(tmp_path / "new.xlsx", {"x": "number"})

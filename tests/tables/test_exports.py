"""Files as R, SAS, Excel and SQL clients write them."""

import zipfile
from datetime import datetime

import pytest
import xlsxwriter

from governance.columns import Need
from governance.errors import InputError

SCORED = {"label": "label", "score": "score"}


@pytest.mark.parametrize(
    "text",
    [
        '"score" "label" "note"\n"1" 0.25 1 "a b"\n"2" 0.5 0 NA\n',
        '"score"\t"label"\n"Mazda RX4"\t0.25\t1\n"Datsun 710"\t0.5\t0\n',
        '"score";"label"\n"7";0,25;1\n"3";0,5;0\n',
        '"score","label","note"\n"1",0.25,1,\n"2",0.5,0,\n',
        "score,label\n7,0.25,1\n3,0.5,0\n",
        '"","score","label"\n"1",0.25,1\n"2",0.5,0\n',
        "id,score,label\n1,0.25,1,\n2,0.5,0,\n",
        '"id","score","label"\n"1","0.25","1",\n"2","0.5","0",\n',
        "score,label\n-----,-----\n0.25,1\n0.5,0\n\n(2 rows affected)\n",
        " score | label \n-------+-------\n  0.25 | t\n   0.5 | f\n(2 rows)\n\n",
        "score,label\r\n0.25,Y\r\n0.5,N\r\n\x1a",
        "note,score,note,label\na,0.25,b,T\nc,0.5,d,F\n",
    ],
)
def test_layouts(read, text):
    assert read(text, SCORED)[0].rows() == [(True, 0.25, 1), (False, 0.5, 2)]


def test_a_decimal_comma_is_not_taken_for_row_names(refusal):
    assert "header_row" in refusal("id,x,y\n1,0,0,5\n2,1,0,25\n", {"x": "number"})


def test_a_letter_may_stand_for_something_else(values, refusal):
    assert values(["F", "N", "N"], "label", positive="F") == [True, False, False]
    assert values(["Y", "N"], "label", positive="N") == [False, True]
    assert "holdout.positive" in refusal("label,score\nF,0.5\nN,0.5\n", SCORED)


@pytest.mark.parametrize("kind", ["number", "any"])
@pytest.mark.parametrize("absent", [".", "   .", ".A", "._", ".z", "(null)", "[NULL]", "\\\\N", "#NULL!"])
def test_missing_numbers(values, small_batches, absent, kind):
    assert values([absent] * 9 + ["1.5", "2.5"], kind) == [None] * 9 + [1.5, 2.5]


@pytest.mark.parametrize(
    "cells",
    [
        [" $1,250.00 ", " $-   ", " $(3.50)"],
        [" 1.250,00 € ", " -   € ", "-3,50 € "],
        [" 1,250.00 ", " -   ", " (3.50)"],
        ["R$ 1.250,00", "R$ -", "-R$ 3,50"],
        ["CHF 1'250.00", "CHF 0.00", "CHF -3.50"],
    ],
)
def test_accounting_formats(values, cells):
    assert values(cells, "number") == [1250, 0, -3.5]


def test_a_bare_dash_is_not_zero(values):
    with pytest.raises(InputError, match=r"holdout\.missing"):
        values(["1.5", "-"], "number")


@pytest.mark.parametrize("kind", ["number", "any", "rank"])
def test_a_percentage_needs_its_key_where_the_units_matter(values, kind):
    cells = ["12.5%", "7 %"]
    with pytest.raises(InputError, match=r"holdout\.percent"):
        values(cells, kind)
    assert values(cells, kind, percent="number") == [12.5, 7]
    assert values(cells, kind, percent="fraction") == [0.125, 0.07]
    assert values(cells, Need("x", kind, any_units=True)) == [0.125, 0.07]
    assert values(cells, "score", percent="number") == [0.125, 0.07]


def test_a_range_makes_the_units_matter(read, refusal):
    text = "k,x\na,12%\n"
    assert read(text, {}, columns={"x": {"type": "float"}})[1].rows_used == 1
    assert "holdout.percent" in refusal(text, {}, columns={"x": {"max": 1}})


def test_months_and_quarters(values):
    cells = (
        "2026-04|2026/04|202604|2026M04|04/2026|Apr 2026|April 2026|APR2026|2026 Apr|2026Q2|2026-Q2|Q2 2026"
    )
    assert set(values(cells.split("|"), "time")) == {datetime(2026, 4, 1)}
    assert values(["Apr-26"], "time", date_format="%b-%y") == [datetime(2026, 4, 1)]
    with pytest.raises(InputError, match=r"holdout\.date_format"):
        values(["Apr-26"], "time")


def test_the_clocks_of_sas_oracle_and_db2(values):
    cells = [
        "13JAN2026:14:30:05",
        "13JAN26:14:30:05.000",
        "13-JAN-26 02.30.05.000000 PM",
        "2026-01-13-14.30.05.000000",
    ]
    assert set(values(cells, "time")) == {datetime(2026, 1, 13, 14, 30, 5)}


@pytest.mark.parametrize("more", ["1,0.5\n", "1"])
def test_a_file_that_grows_while_it_is_read(reader, tmp_path, small_batches, more):
    opened = reader("label,score\n" + "0,0.5\n" * 20, SCORED)
    batches = opened.check(opened.parts[0])
    next(batches)
    with (tmp_path / "holdout.csv").open("a") as file:
        file.write(more)
    with pytest.raises(InputError, match="changed during the run"):
        list(batches)


def with_formulas(path, results, calculated=False):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_formula(0, 2, "=TODAY()")
        sheet.write_row(2, 2, ["x", "double"])
        for row, result in enumerate(results, 3):
            sheet.write_number(row, 2, row)
            sheet.write_formula(row, 3, f"=C{row + 1}*2", None, result)
    if calculated:  # Excel drops the request once it has calculated.
        with zipfile.ZipFile(path) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in members.items():
                archive.writestr(name, data.replace(b'fullCalcOnLoad="1"', b""))
    return path


@pytest.mark.parametrize(("results", "calculated"), [([0, 0], False), (["", ""], False), (["", 8], True)])
def test_formulas_that_were_never_calculated(read, refusal, tmp_path, results, calculated):
    path = with_formulas(tmp_path / "a.xlsx", results, calculated)
    assert "never calculated (first in row 4)" in refusal(path, {"double": "number"}, max_bad_share=0.5)
    assert read(path, {"x": "number"})[0]["x"].to_list() == [3, 4]


@pytest.mark.parametrize(("results", "calculated"), [([0, 8], False), ([0, 0], True)])
def test_a_result_of_zero(read, tmp_path, results, calculated):
    path = with_formulas(tmp_path / "a.xlsx", results, calculated)
    assert read(path, {"double": "number"})[0]["double"].to_list() == results


def test_whole_numbers_stay_whole_with_their_thousands_marked(read):
    rows = read("x;y\n30 140;1,5\n900;2\n", {"x": "any"})[0]
    assert rows["x"].dtype.is_integer()
    assert rows["x"].to_list() == [30_140, 900]

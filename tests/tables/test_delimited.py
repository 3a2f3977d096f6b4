import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

SCORED = {"label": "label", "score": "score"}


def notes(*cells):
    return "label,score,note\n" + "".join(f"{at % 2},0.5,{cell}\n" for at, cell in enumerate(cells))


@pytest.mark.parametrize("row", ["1,0.5", "1,0,5,x", "1,0,5,"])
def test_a_ragged_row_is_refused_though_its_fault_is_in_no_column_that_is_read(refusal, small_batches, row):
    assert "line 12: has" in refusal(notes(*"abcdefghij") + row + "\n0,0.1,z\n", SCORED)


def test_a_trailing_separator_does_not_hide_a_shifted_row(refusal):
    text = "label,score\n" + "0,0,\n" * 300 + "1,0,1\n"
    assert "line 302: has a value after the last column" in refusal(text, SCORED)


@pytest.mark.parametrize("cut", [False, True])
@pytest.mark.parametrize(
    "cells",
    [("a", '"big', "c", "d"), ("a", '"big', "c", '5"', "e"), ("a", '"big', '"small', "e"), ("a", '"last')],
)
def test_a_stray_quote_never_swallows_rows(refusal, request, cells, cut):
    if cut:
        request.getfixturevalue("small_batches")
    assert "line 3: a quote" in refusal(notes(*cells), SCORED)


def test_a_stray_quote_in_the_header(refusal):
    assert "line 1: a quote" in refusal(notes("a", 'b"', "c").replace("note", '"note'), SCORED)


def test_a_quote_inside_a_value_is_text(read):
    assert read(notes('5" nail', '6" nail'), {"note": "any"})[0]["note"].to_list() == ['5" nail', '6" nail']


def test_lines_are_counted_as_an_editor_does(refusal, small_batches):
    text = "Title\n\n" + notes('"one\ntwo"', "b") + "\n1,7,c\n"
    assert "(line 8: '7')" in refusal(text, SCORED)


def test_a_repeated_header_is_refused(refusal):
    assert "repeats the column 'score'" in refusal("label,score,score \n1,0.5,0.1\n", SCORED)


def test_names_that_differ_only_in_case_need_the_exact_spelling(read, refusal):
    assert "could be the column 'Score' or 'SCORE'" in refusal("label,Score,SCORE\n1,0.5,0.1\n", SCORED)
    assert read("label,Score,score\n1,0.5,0.1\n", SCORED)[0]["score"][0] == 0.1


def test_one_column_cannot_be_two_features(refusal):
    assert "needs both 'x' and 'X'" in refusal("x,y\n1,2\n", {"x": "number", "X": "number"})


def test_two_columns_with_decimal_commas(read):
    assert read("label;score\n1;0,5\n0;0,25\n", SCORED)[0]["score"].to_list() == [0.5, 0.25]


def test_the_plan_can_state_the_layout(read):
    text = "a:b:c\nlabel:score\n1:0.5\n"
    assert read(text, SCORED, separator=":", header_row=2)[0].rows() == [(True, 0.5, 1)]


def test_too_many_columns(refusal):
    assert "over the limit of 10,000" in refusal(",".join(f"c{at}" for at in range(10_001)), SCORED)


def test_a_line_without_end(refusal):
    assert "has a line over the limit" in refusal("x" * 11_000_000, SCORED)


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.text('ab" \n;é', max_size=6).map(lambda text: f"<{text}>"), min_size=1, max_size=12))
def test_whatever_pythons_writer_writes_comes_back(read, small_batches, cells):
    text = io.StringIO()
    csv.writer(text).writerows([["n", "note"], *enumerate(cells)])
    assert read(text.getvalue(), {"note": "category"}, separator=",")[0]["note"].to_list() == cells


@pytest.mark.parametrize("title", ["Holdout, January", "# one, two, three\n# four", "Exported, 2026"])
def test_a_title_as_wide_as_the_table(read, title):
    assert read(f"{title}\nlabel,score\n1,0.5\n0,0.25\n", SCORED)[1].rows_used == 2


@pytest.mark.parametrize(
    ("rows", "line"), [("yes,high\nyes,0.5", 2), ("NA,NA\n1,0.5", 2), ("1,1\nlabel,score\n0,0", 3)]
)
def test_a_row_of_words_is_not_taken_for_the_header(refusal, rows, line):
    assert f"(line {line}: " in refusal(f"label,score\n{rows}\n", SCORED)


@pytest.mark.parametrize("short", ["Page 2\n", "1,0.5\n"])
def test_a_short_line_does_not_excuse_a_stray_quote(refusal, short):
    text = notes("a", '"big tv', *"bcd") + short + '0,0.1,screen 7"\n'
    assert "line 3: a quote" in refusal(text, SCORED)


def test_rows_above_a_repeated_header_are_not_titles(refusal):
    assert "(line 4: 'Score')" in refusal(
        "label,score\nyes,1%\nno,2%\nLabel,Score\nyes,0.9\nno,0.1\n", SCORED
    )


def test_any_separator_that_the_first_line_names(read, refusal):
    assert read("sep=§\nlabel§score\n0§0.1\n1§0.9\n", SCORED)[0]["score"].to_list() == [0.1, 0.9]
    assert "names a quote" in refusal('sep="\nlabel,score\n1,0.2\n', SCORED)


@pytest.mark.parametrize("rows_before", [1, 300])
def test_a_line_just_past_the_limit_is_refused_with_its_number(read, refusal, rows_before):
    start = notes(*"a" * rows_before) + "1,0.5,"
    assert read(start + "x" * (10_000_000 - 6) + "\n", SCORED)[1].rows_used == rows_before + 1
    assert f"characters (line {rows_before + 2})" in refusal(start + "x" * (10_000_000 - 5) + "\n", SCORED)


@pytest.mark.parametrize(
    "text",
    [
        'label, score, note\n1, 0.5, "a, b"\n0,  0.25,  "c"\n',
        '"label" "score" "note"\n1    0.5   "a, b"\n 0 0.25  "c"\n',
        "Report, January\nExported, 2026\nlabel;score;note\n1;0,5;a, b\n0;0,25;c\n",
        'label,score,note,tags\n1,0.5,"a, b",x|y\n0,0.25,c,y|z\n',
        'label,score,note\n\n1,0.5,"a, b"\n , ,\n  \n"","",""\n0,0.25,c\n(2 rows)\n',
    ],
)
def test_padding_blank_rows_and_rival_separators(read, small_batches, text):
    rows = read(text, SCORED | {"note": "category"})[0]
    assert rows.rows() == [(True, 0.5, "a, b", 1), (False, 0.25, "c", 2)]


def test_a_row_that_is_blank_only_in_the_columns_read_is_a_row(read):
    rows, facts = read("a,b\n1,x\n,y\n,\n\n2,z\n", {"a": "number"})
    assert (rows["a"].to_list(), facts.empty_rows) == ([1, None, 2], 2)


def test_an_id_with_letters_above_one_without_is_not_the_header(read):
    assert read("id\nL-41\n42\n", {"id": "id"})[0]["id"].to_list() == ["L-41", "42"]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "odd", ['1,0.5,"a, b"', "", "1,0.5,Zoë", "\ufeff1,0.5,a", "1,0.5,a\r0,0.5,b"], ids=repr
)
def test_rows_and_lines_carry_on_where_plain_bytes_end(reader, small_batches, end, odd):
    lines = ["label,score,note", *(f"{at % 2},0.5,n{at}" for at in range(20)), odd, "0,0.25,x", "1,0.75,y"]
    text = end.join(lines) + end
    rows = enumerate(csv.reader(io.StringIO(text, newline=None)), 1)
    wanted = [(line, *row) for line, row in rows if row and line > 1]
    table = reader(text, {"note": "category"}).table
    raws = [raw for part in table.parts() for raw in table.batches(part, table.columns)]
    assert [
        (line, *row) for raw in raws for line, row in zip(raw.places, raw.cells.rows(), strict=True)
    ] == wanted


@pytest.mark.parametrize(
    ("fault", "message"), [(b"\xff", "is not UTF-8 text"), (b"\0", "holds NUL characters")]
)
def test_a_late_fault_in_a_column_that_is_not_read_is_refused(refusal, fault, message):
    assert message in refusal(notes(*"a" * 300_000).encode() + b"1,0.5," + fault + b"\n", SCORED)

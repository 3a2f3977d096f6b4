"""Numbers, dates, categories and labels as they are spelled and stored."""

from datetime import date, datetime
from decimal import Decimal

import polars as pl
import pytest

from governance.columns import Need
from governance.errors import InputError


@pytest.mark.parametrize(
    ("cells", "plan", "expected"),
    [
        (["1,234", "2.5"], {}, [1234, 2.5]),
        (["1,234", "2,5"], {}, [1.234, 2.5]),
        (["1.234", "2,5"], {}, [1234, 2.5]),
        (["1.234", "2"], {}, [1.234, 2]),
        (["1,234", "0,123"], {}, [1.234, 0.123]),
        (["1,234", "1,234,567"], {}, [1234, 1234567]),
        (["1,234"], {"decimal": "."}, [1234]),
        (["1,234", "1.234"], {"decimal": ","}, [1.234, 1234]),
        (["1 234,5", "1\u00a0234", "1,5E-2"], {}, [1234.5, 1234, 0.015]),
        (["1'234.5", "1,23,456.5"], {}, [1234.5, 123456.5]),
        (["$1,234.50", "-$2.00", "($3.00)", "−4", "5-", " +6 "], {}, [1234.5, -2, -3, -4, -5, 6]),
        (["NA", "#N/A", "NaN", "None", "", "1"], {}, [None] * 5 + [1]),
        (["?", "-999.0", "1"], {"missing": ["?", "-999"]}, [None, None, 1]),
        (["True", "FALSE"], {}, [1, 0]),
    ],
)
def test_numbers(values, cells, plan, expected):
    assert values(cells, "number", **plan) == expected


@pytest.mark.parametrize(
    ("cells", "separator"), [(["1,234", "5"], "\t"), (["1,234"], ";"), (["1.234", "12"], ";")]
)
def test_a_mark_that_could_be_either(values, cells, separator):
    with pytest.raises(InputError, match=r"ambiguous: in '1.234'.*holdout\.decimal"):
        values(cells, "number", separator)


def test_other_columns_can_confirm_a_decimal_mark_but_not_a_thousands_mark(read, refusal):
    kinds = {"s": "score", "x": "number"}
    assert read("s;x\n0,5;1,234\n", kinds)[0]["x"][0] == 1.234
    assert "ambiguous" in refusal("s;x\n0,5;1.234\n", kinds)


@pytest.mark.parametrize(
    "odd", ["3,7", "12,34.5", "1.2.3", "12%", "€3", "inf", "1e999", "0x10", "1_000", "-"]
)
def test_what_is_not_a_number(values, odd):
    with pytest.raises(InputError, match=f"must be a finite number, but 1 row is not .line 4: '{odd}'"):
        values(["$1.5", "$2.25", odd], "number")


def test_a_score_may_be_a_percentage(values):
    assert values(["12.3%", "7 %", "0.5"], "score") == [0.123, 0.07, 0.5]


def test_late_rows_are_typed_like_early_ones(values, small_batches):
    assert values(["1"] * 200 + ["0.5"], "any")[-1] == 0.5
    assert values([""] * 200 + ["a"], "any")[-1] == "a"
    assert values(["1,234"] * 200 + ["1,5"], "any")[0] == 1.234
    assert values(["01/02/2026"] * 200 + ["01/13/2026"], "time")[0] == datetime(2026, 1, 2)


@pytest.mark.parametrize("cells", [["1", "2", "unknown"], [*map(str, range(30)), *["unknown"] * 40]])
def test_stray_words_do_not_turn_numbers_into_text(values, cells):
    with pytest.raises(InputError, match=r"'unknown'.*holdout\.missing.*holdout\.columns\.x\.type"):
        values(cells, "any")
    assert values(cells, "any", columns={"x": {"type": "text"}}) == cells
    assert values(cells, "any", missing=["unknown"])[-1] is None


def test_categories(values):
    assert values(["007", "2.0", "True", " a ", "None", "NA"], "category") == [
        "007",
        "2",
        "true",
        "a",
        "None",
        None,
    ]
    assert values(["NA", ""], "category", missing=[]) == ["NA", None]
    assert values(["NA", "2.0"], Need("x", "category", allowed=("NA", "2.0"))) == ["NA", "2.0"]
    assert values(["007", "7", "8.0"], "id") == ["007", "7", "8"]
    assert values(["7", "7.0"], "id", columns={"x": {"type": "text"}}) == ["7", "7.0"]


@pytest.mark.parametrize(
    ("stored", "kind", "expected", "dtype"),
    [
        (pl.Series([0.5, float("nan")], dtype=pl.Float32), "number", [0.5, None], pl.Float32),
        (pl.Series([0.5], dtype=pl.Float32), "score", [0.5], pl.Float64),
        (pl.Series([Decimal("1.50")]), "amount", [1.5], pl.Float64),
        (pl.Series([True]), "number", [1], pl.Float64),
        (pl.Series([None]), "number", [None], pl.Float64),
        (pl.Series([None]), "category", [None], pl.String),
        (pl.Series([None]), "time", [None], pl.Datetime("us")),
        (pl.Series([2.0, 2.5, float("nan")]), "category", ["2", "2.5", None], pl.String),
        (pl.Series([Decimal("20.00"), Decimal("2.50")]), "category", ["20", "2.5"], pl.String),
        (pl.Series([True]), "category", ["true"], pl.String),
        (pl.Series(["NA"], dtype=pl.Categorical), "category", ["NA"], pl.String),
        (pl.Series([3], dtype=pl.Int8), "any", [3], pl.Int8),
        (pl.Series([2**62 + 1]), "id", [str(2**62 + 1)], pl.String),
        (pl.Series([date(2026, 1, 2)]), "time", [datetime(2026, 1, 2)], pl.Datetime("us")),
        (
            pl.Series([datetime(2026, 1, 2)]).dt.replace_time_zone("Asia/Tokyo").dt.cast_time_unit("ns"),
            "time",
            [datetime(2026, 1, 1, 15)],
            pl.Datetime("us"),
        ),
    ],
)
def test_stored_types(read, stored, kind, expected, dtype):
    found = read(stored.to_frame("x"), {"x": kind})[0]["x"]
    assert (found.to_list(), found.dtype) == (expected, dtype)


@pytest.mark.parametrize(
    ("stored", "kind"),
    [(["0.5"], "score"), ([True], "score"), ([[1]], "number"), ([date.min], "number"), ([b"a"], "category")],
)
def test_wrong_stored_types(refusal, stored, kind):
    assert "column 'x' has the wrong type" in refusal(pl.DataFrame({"x": stored}), {"x": kind})


@pytest.mark.parametrize(
    "cell",
    [
        *("2026-01-13", "2026/1/13", "20260113", "13/01/2026", "1/13/2026", "13.01.2026", "13 Jan 2026"),
        *("13-JAN-26", "13JAN2026", "January 13, 2026", "Tue, 13th January 2026", "2026-01-13T00:00:00Z"),
        *("2026-01-13 00:00", "2026-01-13T01:30:00+01:30", "2026-01-12 19:00:00-05", "1/13/2026 12:00 AM"),
    ],
)
def test_spellings_of_one_moment(values, cell):
    assert values([cell], "time") == [datetime(2026, 1, 13)]


@pytest.mark.parametrize(
    ("cell", "date_format", "expected"),
    [
        ("01/02/2026", "day_first", datetime(2026, 2, 1)),
        ("01/02/26 1:02:03.5 pm", "month_first", datetime(2026, 1, 2, 13, 2, 3, 500_000)),
        ("26.02.01", "%y.%m.%d", datetime(2026, 2, 1)),
        ("202602", "%Y%m", datetime(2026, 2, 1)),
        ("1.2.2026 03:04:05.25", "%d.%m.%Y %H:%M:%S.%f", datetime(2026, 2, 1, 3, 4, 5, 250_000)),
        ("2026-02-01 01:00 +0100", "%Y-%m-%d %H:%M %z", datetime(2026, 2, 1)),
        ("86400", "epoch_seconds", datetime(1970, 1, 2)),
        ("1500", "epoch_milliseconds", datetime(1970, 1, 1, 0, 0, 1, 500_000)),
    ],
)
def test_stated_date_formats(values, cell, date_format, expected):
    assert values([cell], "time", date_format=date_format) == [expected]


@pytest.mark.parametrize("cell", ["01/02/2026", "01.02.2026", "26/02/13", "13-02-26"])
def test_dates_that_could_be_either(values, cell):
    with pytest.raises(InputError, match=rf"ambiguous: '{cell}'.*holdout\.date_format"):
        values([cell], "time")


@pytest.mark.parametrize(
    "cell", ["2026-02-30", "2026-01-02 25:00", "46024", "9999-12-31", "01/13/2026", "soon"]
)
def test_what_is_not_a_date(values, cell):
    with pytest.raises(InputError, match=r"must be a date, but 1 row is not .line 4"):
        values(["13/01/2026", "14/01/2026", cell], "time")


def test_a_numeric_time_needs_its_unit(read, refusal):
    frame = pl.DataFrame({"t": [86_400]})
    assert "epoch_seconds" in refusal(frame, {"t": "time"})
    assert read(frame, {"t": "time"}, date_format="epoch_seconds")[0]["t"][0] == datetime(1970, 1, 2)


@pytest.mark.parametrize(
    ("cells", "positive"),
    [
        (["1", "0", "0.0"], None),
        (["TRUE", "false", "False"], None),
        (["Yes", " no", "NO"], None),
        (["true", "false", "false"], "1"),
        (["Bad", "good", "good"], "bad"),
        (["0", "1", "1"], "0"),
        (["2", "1", "1"], "2.0"),
        (["1", "-1", "-1"], "1"),
    ],
)
def test_labels(values, cells, positive):
    assert values(cells, "label", positive=positive) == [True, False, False]


@pytest.mark.parametrize(
    ("labels", "positive", "words"),
    [
        (["good", "bad"], None, "Name it in holdout.positive"),
        ([1, 2], None, "Name it in holdout.positive"),
        (["good", "bad"], "fraud", "never holds 'fraud'"),
        ([0, 1, 2, 0], None, "'2' in 1 row (first row 3)"),
        ([0.0, 1.0, 0.7], None, "'0.7' in 1 row"),
        ([0.0, 0.7], None, "'0.7' in 1 row"),
        (["1", "yes"], "1", "spells an event in two ways"),
        (list(range(100)), None, "holds many"),
        ([0, 1, None], None, "must be present"),
        ([0.0, 1.0, float("nan")], None, "must be present"),
        ([None], None, "must be present"),
    ],
)
def test_bad_labels(refusal, labels, positive, words):
    assert words in refusal(pl.DataFrame({"y": labels}), {"y": "label"}, positive=positive)


def test_one_class_is_not_an_error(values):
    assert values(["0"], "label") == values(["good"], "label", positive="bad") == [False]


def test_no_list_can_name_nested_values(refusal):
    assert "wrong type" in refusal(
        pl.DataFrame({"x": [[1]]}), {"x": "any"}, columns={"x": {"allowed": ["1"]}}
    )


def test_a_doubtful_mark_is_refused_however_late_it_comes(values, small_batches):
    with pytest.raises(InputError, match=r"ambiguous: in '1.234'"):
        values(["12"] * 200 + ["1.234"], "number", ";")
    assert values(["12"] * 200 + ["1.234", "2,5"], "number", ";")[-2:] == [1234, 2.5]


def test_categories_with_spaces_around_them(values):
    need = Need("x", "category", allowed=(" a", "b "))
    assert values([" a", "a", "b "], need, columns={"x": {"allowed": ["a", "b "]}}) == [" a", " a", "b "]
    with pytest.raises(InputError, match="differ only by spaces"):
        values(["a"], Need("x", "category", known=(" a", "a")))

import polars as pl
import pytest

from governance.columns import Need


def column(cells):
    return "k,x\n" + "".join(f"k,{cell}\n" for cell in cells)


@pytest.mark.parametrize(
    ("cells", "rule", "expected"),
    [
        (["True", "FALSE", ""], {}, pl.Series([True, False, None])),
        (["True"] * 30 + ["maybe"], {}, pl.Series(["True"] * 30 + ["maybe"])),
        (["7995", "0", str(2**62 + 1)], {}, pl.Series([7995, 0, 2**62 + 1])),
        (["1"] * 30 + ["2.0"], {}, pl.Series([1.0] * 30 + [2.0])),
        (["1"] * 30 + ["NA"], {}, pl.Series([1.0] * 30 + [None])),
        (["007", "8.0"], {"type": "integer"}, pl.Series([7, 8])),
        (["007", "8"], {"type": "float"}, pl.Series([7.0, 8.0])),
        (["007", "8"], {"type": "text"}, pl.Series(["007", "8"])),
    ],
)
def test_every_row_has_a_say_in_the_type(read, small_batches, cells, rule, expected):
    found = read(column(cells), {"x": "any"}, columns={"x": rule})[0]["x"]
    assert (found.dtype, found.to_list()) == (expected.dtype, expected.to_list())


def test_whole_numbers_keep_their_gaps_for_a_reader_that_can_hold_them(read):
    found = read(column(["1", "", "-9"]), {"x": Need("x", "any", integer_gaps=True)}, missing=["-9"])[0]["x"]
    assert (found.dtype, found.to_list()) == (pl.Int64, [1, None, None])


def test_a_leading_zero_needs_a_type(refusal, small_batches):
    message = refusal(column(["1.5"] * 30 + ["007"]), {"x": "any"})
    assert "shaped like '999' has a leading zero" in message
    assert "holdout.columns.x.type" in message


def test_a_declared_integer_is_not_rounded(refusal):
    assert "a whole number" in refusal(column(["1", "2.5"]), {"x": "any"}, columns={"x": {"type": "integer"}})

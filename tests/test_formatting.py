import pytest
from hypothesis import given
from hypothesis import strategies as st

from governance.formatting import figure, limits_text


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (60 / 74, "share", "81.1%"),
        (42646 / 42648, "share", "99.995%"),
        (1, "share", "100%"),
        (0.0017, "share", "0.17%"),
        (0.99996, "number", "0.99996"),
        (-4134.4, "money", "−4,134"),
        (42722, "count", "42,722"),
        (None, "ms", "no value"),
    ],
)
def test_figures(value, unit, text):
    assert figure(value, unit) == text


@given(st.integers(1, 999), st.floats(-1e-3, 1e-3).filter(lambda gap: gap == 0 or abs(gap) > 1e-12))
def test_a_figure_stays_on_its_side_of_the_limit(thousandths, gap):
    limit = thousandths / 1000
    shown = float(figure(limit + gap, "share", limits=[limit]).rstrip("%"))
    assert (shown > thousandths / 10, shown < thousandths / 10) == (gap > 0, gap < 0)


def test_limits_are_printed_as_set():
    assert limits_text(0.999, None, "share") == "at least 99.9%"
    assert limits_text(-1.1, 1000, "money", "EUR") == "from −1.1 EUR to 1,000 EUR"


def test_a_limit_that_was_pasted_from_a_calculation_is_printed_short():
    limit = 58 / 74
    assert limits_text(limit, None, "share") == "at least about 78.3784%"
    assert figure(limit, "share", limits=[limit]) == "78.3784%"
    assert figure(0.78377, "share", limits=[limit]) == "78.377%"
    assert limits_text(None, 123_456_789.25, "money") == "at most 123,456,789.25"

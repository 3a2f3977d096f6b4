import re

import pytest

from governance.columns import Need

DETAILS = [
    "jane.doe@example.com",
    "4111-1111-1111-1234",
    "4111111111111234",
    "GB29NWBK60161331926819",
    "Jane Doe",
    "+44 20 7946 0958",
    "078-05-1120",
    "12 Acacia Avenue",
    "王 小明",
]


def column(*cells):
    return "k\tx\n" + "".join(f"{at}\t{cell}\n" for at, cell in enumerate(cells))


@pytest.mark.parametrize("detail", DETAILS)
def test_no_refusal_quotes_a_customers_detail(refusal, detail):
    known = Need("x", "category", allowed=("web", "shop"))
    messages = [
        refusal(column("0.5", "0.25", detail), {"x": "score"}),
        refusal(column("2026-01-13", detail), {"x": "time"}),
        refusal(column(detail, detail), {"x": "id"}),
        refusal(column("0", "1", detail), {"x": "label"}),
        refusal(column(detail, *"abcdefgh"), {"x": "label"}),
        refusal(column("web", detail), {"x": known}),
        refusal(column("web", detail), {}, columns={"x": {"allowed": ["web"]}}),
        refusal(column("web", detail), {}, columns={"x": {"pattern": "web"}}),
        refusal(column("true", detail), {}, columns={"x": {"type": "boolean"}}),
        refusal(column("web"), {"x": Need("x", "category", allowed=(detail,))}),
        refusal(f"{detail}\t0.5\t1\nother\t0.25\t0\n", {"score": "score"}),
    ]
    for message in messages:
        assert detail.casefold() not in message.casefold()
        assert re.search(r"(lines?|number) \d", message)


def test_a_hidden_value_is_shown_by_its_shape(refusal):
    assert "(line 3: shaped like 'Aa-9999')" in refusal(column("Xy-1234", "Xy-1234"), {"x": "id"})


@pytest.mark.parametrize(
    ("cells", "need"),
    [
        (("0.5", "0.2", "12,5.0"), "number"),
        (("0.5", "1.0000000002"), "score"),
        (("0.5", "0.2", "unknown"), "number"),
        (("2026-01-13", "2026-13-45"), "time"),
        (("good", "bad", "Charged off", "charged off"), "label"),
        (("web", "kiosk"), Need("x", "category", allowed=("web",))),
    ],
)
def test_a_value_that_identifies_nobody_is_shown(refusal, cells, need):
    assert f"'{cells[-1]}'" in refusal(column(*cells), {"x": need})


@pytest.mark.parametrize(
    ("name", "value", "kind"), [("surname", "Okafor", "label"), ("dob", "01/02/1980", "time")]
)
def test_nothing_is_shown_of_a_column_named_as_personal(refusal, name, value, kind):
    assert value.lower() not in refusal(f"k,{name}\n1,{value}\n", {name: kind}).lower()


@pytest.mark.parametrize(
    "first", ["L-8519", "0b9f6c1e-7d2a-4c3b-9e8f-5a4d3c2b1a09", "GB29NWBK60161331926819"]
)
def test_a_list_of_ids_with_no_header_is_refused_without_its_first(refusal, first):
    message = refusal(f"{first}\nL-8520\n", {"id": "id"})
    assert "not column names" in message
    assert first not in message

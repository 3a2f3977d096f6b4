import pytest

from governance.columns import Need

REGION = {"region": "category"}
KNOWS_EMPTY = {"region": Need("region", "category", known=("", "EU"))}


def table(*regions, amount="1"):
    return "region,amount\n" + "".join(f"{region},{amount}\n" for region in regions)


@pytest.mark.parametrize("word", ["NA", "N/A", "n/a", "null", "NULL"])
@pytest.mark.parametrize("kind", ["category", "any"])
def test_a_word_beside_blanks_is_never_pooled_with_them_unasked(read, refusal, small_batches, word, kind):
    text, needs = table(word, *["south"] * 20, ""), {"region": kind}
    assert f"'{word}' in 1 row (first line 2) beside empty fields" in refusal(text, needs)
    assert read(text, needs, missing=[])[0]["region"].gather([0, -1]).to_list() == [word, None]
    assert read(text, needs, missing=[word])[0]["region"].null_count() == 2
    assert read(text, needs, columns={"region": {"allowed": [word, "south"]}})[0]["region"][0] == word


def test_na_beside_another_spelling_of_missing(refusal):
    assert "beside 'NULL'" in refusal(table("NA", "south", "NULL"), REGION)


def test_na_among_codes_is_asked_about_unless_the_file_writes_its_gaps_so(read, refusal):
    needs = REGION | {"amount": "number"}
    assert "among other codes" in refusal(table("EU", "NA", "APAC"), needs)
    assert read(table("EU", "NA", "APAC", amount="NA"), needs)[0]["region"].to_list() == ["EU", None, "APAC"]


@pytest.mark.parametrize(
    ("regions", "need", "wanted"),
    [
        (("south", "NA"), "category", ["south", None]),
        (("south", "NaN", ""), "category", ["south", None, None]),
        (("south", "None", ""), "category", ["south", "None", None]),
        (("EU", "NA", ""), Need("region", "category", known=("EU", "NA")), ["EU", "NA", None]),
        (("EU", "NA", ""), Need("region", "any", any_units=True), ["EU", None, None]),
        (("1", "NA", ""), "number", [1, None, None]),
    ],
)
def test_no_question_where_there_is_no_doubt(read, regions, need, wanted):
    assert read(table(*regions), {"region": need})[0]["region"].to_list() == wanted


def test_an_empty_field_may_be_a_models_category(read, refusal):
    text = table("EU", "")
    assert "knows empty text as a category" in refusal(text, KNOWS_EMPTY)
    for nullable, wanted in ((False, ""), (True, None)):
        rows, _ = read(text, KNOWS_EMPTY, columns={"region": {"nullable": nullable}})
        assert rows["region"].to_list() == ["EU", wanted]
    assert read(table("EU"), KNOWS_EMPTY)[0]["region"].to_list() == ["EU"]

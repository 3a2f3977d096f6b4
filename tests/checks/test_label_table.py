from hashlib import md5
from uuid import UUID

import polars as pl
import pytest

from tests.checks.cases import fires, stays_quiet

BOTH = ("listed_ids_in_another_form", "listed_events_have_no_row")
RANKING = {"id": "ranking", "metric": "roc_auc", "at_least": 0.55}
FORMS = {
    "number": str,
    "prefix": "LN-{}".format,
    "padded": "LN{:07}".format,
    "hash": lambda number: md5(str(number).encode()).hexdigest(),
    "uuid": lambda number: str(UUID(bytes=md5(str(number).encode()).digest())),
}


@pytest.fixture
def book(make_rows):
    return make_rows(3000).with_row_index("number", 8500)


@pytest.fixture
def joined(run_plan, tmp_path):
    def run(rows, listed, requirement=RANKING, holdout=None, **keys):
        listed.filter(label=1).select("id").write_csv(tmp_path / "events.csv")
        labels = {"path": str(tmp_path / "events.csv"), "absent": 0} | keys
        return run_plan(
            rows.drop("label"), requirement, holdout={"id": "id", "labels": labels} | (holdout or {})
        )

    return run


def with_ids(rows, even, odd=None):
    ids = [(odd if odd and number % 2 else even)(number) for number in rows["number"]]
    return rows.with_columns(id=pl.Series(ids))


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        (str, "L-{}".format),
        (str, "{}/1".format),
        (str, "44{:08}".format),
        (FORMS["prefix"], str),
        (FORMS["prefix"], "L-{}".format),
        (FORMS["uuid"], FORMS["hash"]),
    ],
)
@fires("listed_ids_in_another_form", says="shaped like")
def test_half_of_the_events_are_listed_in_another_form(joined, book, usual, other):
    return joined(with_ids(book, usual), with_ids(book, usual, other))


@fires("listed_ids_in_another_form", "note")
def test_no_finding_rests_on_the_labels(joined, book):
    rows = {"id": "rows", "metric": "rows", "at_least": 1}
    return joined(with_ids(book, str), with_ids(book, str, "L-{}".format), rows)


@stays_quiet(*BOTH)
def test_the_plan_says_that_the_other_ids_are_other_rows(joined, book):
    return joined(with_ids(book, str), with_ids(book, str, "L-{}".format), match="exact")


@pytest.mark.parametrize("form", ["number", "padded"])
@fires("listed_events_have_no_row")
def test_events_were_purged_from_the_holdout(joined, book, form):
    book = with_ids(book, FORMS[form])
    return joined(book.filter((pl.col("label") == 0) | (pl.col("number") % 2 == 0)), book)


@pytest.mark.parametrize("form", FORMS)
@stays_quiet(*BOTH)
def test_a_list_that_covers_a_longer_period(joined, book, form):
    book = with_ids(book, FORMS[form])
    return joined(book.slice(500, 1000), book)


@pytest.mark.parametrize("share", [0.3, 0.95])
@stays_quiet(*BOTH)
def test_a_holdout_that_is_a_random_sample(joined, book, share):
    book = with_ids(book, str)
    return joined(book.sample(fraction=share, seed=0), book)


@stays_quiet(*BOTH)
def test_rows_that_where_left_out(joined, book):
    book = with_ids(book, str, "CARD-{}".format).with_columns(card=pl.col("number") % 2)
    return joined(book, book, holdout={"where": "card = 0"})

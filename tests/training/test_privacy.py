"""A bundle is copied to registries and servers, so it holds no customer's details."""

import numpy as np
import polars as pl
import pytest

from governance.errors import InputError
from governance.models.bundle import load_bundle
from governance.models.bundle.training_rows import FALSE_MATCHES
from governance.training.features import reason_to_exclude

WHO = np.random.default_rng(0).integers(100, size=900)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("contact", [f"person{number}@example.org" for number in WHO]),
        ("contact", [f"4111 1111 1111 {number:04}" for number in WHO]),
        ("origin", [f"192.0.2.{number}" for number in WHO]),
        ("Last Name", [f"Name {number}" for number in WHO]),
        ("phone", 2079460000 + WHO),
        ("ref", 4111111111110000 + WHO),
    ],
)
def test_customers_details_are_refused(name, values):
    assert "customers' details" in reason_to_exclude(pl.Series(name, values), declared=False)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("card", ["debit", "credit"] * 50),
        ("merchant_name", [f"Shop {number}" for number in WHO]),
        ("card_limit", WHO * 1000),
        ("address", WHO),  # years at it
        ("income", ["10000-19999", "20000-29999"] * 50),
    ],
)
def test_other_columns_are_not(name, values):
    assert reason_to_exclude(pl.Series(name, values), declared=False) is None


def test_many_categories_are_stored_as_digests_and_score_as_before(loans, run, tmp_path):
    frame = loans()[0].with_columns(bad=pl.col("bad") | pl.Series(WHO < 10).cast(int))
    short, long = (
        frame.with_columns(who=pl.Series([form.format(n) for n in WHO])) for form in ("P{}", "Person {}")
    )
    long = long.with_columns(pl.col("job").replace("judge", "ann@example.org"))
    run(short, out="short"), run(long, out="long")
    stored = b"".join(file.read_bytes() for file in (tmp_path / "long").iterdir())
    assert b"Person" not in stored and b"example.org" not in stored and b"office" in stored

    model = load_bundle(tmp_path / "long")
    scores = model.predict(long.drop("bad"))
    assert scores == pytest.approx(load_bundle(tmp_path / "short").predict(short.drop("bad")), abs=1e-9)
    assert model.predict(long.drop("bad").head(1)) == pytest.approx(scores[:1])
    stranger = long.drop("bad").with_columns(who=pl.lit("Person 999"))
    with pytest.raises(InputError, match="'who' has categories that the bundle was not trained on"):
        model.predict(stranger)
    assert len(load_bundle(tmp_path / "long", unseen_categories="missing").predict(stranger)) == 900


def claimed(folder, rows):
    known = load_bundle(folder).training_rows
    return known.may_hold(known.keys(rows.drop("bad"))).mean()


def test_training_rows_are_recognised_among_false_matches(loans, run, tmp_path):
    run(loans()[0])
    assert claimed(tmp_path / "out", loans()[0]) == 1
    assert claimed(tmp_path / "out", loans(40_000, seed=1)[0]) == pytest.approx(FALSE_MATCHES, rel=0.25)


def test_rows_that_could_be_guessed_are_not_kept(loans, run, tmp_path):
    coarse = loans()[0].drop("loan").with_columns(pl.col("debt").round(1))
    run(coarse)
    assert claimed(tmp_path / "out", coarse) == 0

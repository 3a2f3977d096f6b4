import json
import math
import subprocess

import numpy as np
import polars as pl
import pytest

import governance
from governance.columns import Range
from governance.errors import InputError
from governance.models import load_model
from governance.models.points_table.notation import Notation
from governance.plan import ModelSpec
from tests.oracles.cards import CARDS, taiwan

INF = math.inf


@pytest.fixture
def card(tmp_path):
    def load(*lines, header="variable,bin,points", **keys):
        (tmp_path / "card.csv").write_text("\n".join([header, *lines]) + "\n", encoding="utf-8")
        return load_model(ModelSpec(path="card.csv", **keys), tmp_path)

    return load


@pytest.mark.parametrize("file", ["scorecardpy", "optbinning", "optbinning-detailed"])
def test_points_equal_the_librarys_own(file):
    expected = json.loads((CARDS / f"{file.partition('-')[0]}.expected.json").read_text())
    model = load_model(ModelSpec(path=f"{file}.csv"), CARDS)
    rows = taiwan().select(need.column for need in model.features)
    scores = model.predict(rows)
    assert scores[:500] == pytest.approx(expected["first_scores"], abs=1e-7)
    assert scores.sum() == pytest.approx(expected["sum_of_scores"], abs=1e-4)
    assert model.contributions(rows).total == pytest.approx(scores, abs=1e-8)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["[-inf,26.0)", "(-inf, 26.00)", "<26", "Under 26", "age < 26", "low - <26"], (-INF, 26, "left")),
        (["<= 26", "≤26", "up to 26", "26 or less", "26 and under", "(-Inf,26]"], (-INF, 26, "both")),
        (["[26.0,inf)", "26+", ">= 26", "26 and over", "26 or more", "26 - high"], (26, INF, "left")),
        (["> 26", "over 26", "more than 26"], (26, INF, "none")),
        (["26-35", "26 – 35", "26 to 35", "[26, 35]", "26 <= age <= 35"], (26, 35, "both")),
        (["26 to under 35", "26 - <35", "26<=x<35", ">=26 and <35", "[26;35["], (26, 35, "left")),
        (["$1,000 - $25,000", "1 000 to 25 000", "[1e3, 2.5e+4]"], (1000, 25_000, "both")),
        (["-5--1", "−5 to −1"], (-5, -1, "both")),
        (["[100,200)"], (100, 200, "left")),
        (["[0,5; 1,5)"], (0.5, 1.5, "left")),
    ],
)
def test_ranges_as_they_are_written(texts, expected):
    assert {text: Notation("age", False).range(text) for text in texts} == dict.fromkeys(
        texts, Range(*expected)
    )


def test_a_typed_table(card):
    model = card(
        *("Base points;;500", "Age;under 25;-10,5", ";25-34;0", ";35+;12", ";-999;3", ";Missing;-4", ";;"),
        *("Home;own, mortgage;20", ";=cmd|x;1", ";other;2", ";else;-7"),
        header="Characteristic;Attribute;Score",
    )
    rows = pl.DataFrame(
        {"Age": [24.9, 25, 35, -999, None], "Home": ["own", "mortgage", "=cmd|x", "other", "tent"]}
    )
    assert model.predict(rows).tolist() == [509.5, 520, 513, 505, 489]


def test_a_32_bit_value_on_an_edge_is_in_the_bin_above(card):
    model = card('x,"[-inf,0.7)",1', 'x,"[0.7,inf)",2')
    assert model.predict(pl.DataFrame({"x": np.array([0.7, 0.69], np.float32)})).tolist() == [2, 1]


def test_a_special_value_comes_before_its_range(card):
    model = card("x,0.0,-27", 'x,"[-inf,4000.0)%,%missing",-2', 'x,"[4000.0,inf)",18')
    assert model.predict(pl.DataFrame({"x": [0, 1, None, 4000]})).tolist() == [-27, -2, -2, 18]


def test_names_of_bands_and_a_plain_special_are_categories(card):
    model = card('x,"18-24%,%25-34",1', "X,35+,2", "y,special,10", "y,missing,20")
    assert model.predict(pl.DataFrame({"x": ["25-34", "35+"], "y": ["special", None]})).tolist() == [11, 22]


def test_lists_of_codes_are_categories(card):
    model = card('x,"[1, 4]",1', 'x,"[2, 3]",2', "y,[1. 2.],10", "y,[3.],20")
    assert model.predict(pl.DataFrame({"x": ["4", "2"], "y": ["3", "1"]})).tolist() == [21, 12]


@pytest.mark.parametrize(
    ("lines", "says"),
    [
        (['x,"[-inf,30)",1', 'x,"[26,inf)",2'], r"line 3, variable 'x'.*overlaps '\[-inf,30\)'"),
        (["x,18-25,1", "x,25-35,2"], "line 3.*overlaps '18-25'"),
        (["x,<2,1", "x,2,1", "x,2+,2"], "overlaps"),
        (['x,"[-inf,26)",1', 'x,"[30,inf)",2'], "line 3.*gap from 26 to 30"),
        (["x,<26,1", "x,>26,2"], "gap at 26"),
        (["x,18-25,1", "x,30-35,2"], "gap from 25 to 30"),
        (['x,"own%,%rent",1', "x,rent,2"], "both hold 'rent'"),
        (["x,<1,1", "x,1+,1", "x,missing,1", "x,Missing,2"], "line 5.*overlaps"),
        (['x,"[-inf,26)",1', 'x,"[26,oops)",2'], "line 3.*not a range"),
        (["x,under 25,1", "x,25 ot 34,2", "x,else,0"], "line 3.*not a range"),
        (["basepoints,,", "x,own,1"], "line 2.*has no points"),
        (["x,35-25,1"], "holds no value"),
        (["x,<30%,1", "x,30%+,1"], "per cent"),
        (["x,own,ten"], "line 2.*'ten', are not a plain number"),
        (["x,own,"], "has no points"),
        (["x,,3"], "no bin"),
        (["basepoints,,1", "basepoints,,2"], "a second time"),
        (["basepoints,,1"], "has no bins"),
    ],
)
def test_a_faulty_table_is_refused_with_the_place(card, lines, says):
    with pytest.raises(InputError, match=says):
        card(*lines)


def test_special_codes_that_the_export_lost_are_asked_for(card):
    with pytest.raises(InputError, match="which codes"):
        card('x,"(-inf, inf)",9,1', "x,Special,3,5", "x,Missing,0,1", header="Variable,Bin,Count,Points")


@pytest.mark.parametrize(("column", "value"), [("age", 25.5), ("age", None), ("home", "tent")])
def test_a_value_in_no_bin_is_refused_with_its_row(card, tmp_path, column, value):
    card("age,18-25,1", "age,26+,2", "home,own,3")
    rows = {"age": [20.0, 30.0, 40.0], "home": ["own"] * 3, "label": [0, 1, 0]}
    rows[column][2] = value
    with pytest.raises(InputError, match=rf"(?s){column}.*row 3|row 3.*{column}"):
        governance.validate(
            {"model": {"path": str(tmp_path / "card.csv")}, "holdout": {"label": "label"}},
            holdout=pl.DataFrame(rows),
            policy={"requirements": [{"id": "gini", "metric": "gini", "at_least": 0.3}]},
        )


def test_from_init_to_the_deployment_question(command, tmp_path):
    taiwan().write_csv(tmp_path / "loans.csv")
    pl.read_csv(CARDS / "scorecardpy.csv").select("variable", "bin", "points").write_excel(
        tmp_path / "card.xlsx"
    )
    assert command("init", "loans.csv", "--model", "card.xlsx", "--out", "draft").code == 0
    assert "card.xlsx" in (tmp_path / "draft/plan.yaml").read_text()
    assert command("validate", "draft/plan.yaml", "--out", "drafted", "--format", "json").code in (0, 1)
    (tmp_path / "policy.yaml").write_text("requirements: [{id: gini, metric: gini, at_least: 0.3}]")
    (tmp_path / "plan.yaml").write_text(
        "model: {path: card.xlsx, threshold: 450}\nholdout: {path: loans.csv, label: default}\n"
        "policy: policy.yaml"
    )
    for arguments in (
        "genpkey -algorithm ed25519 -out signer.key",
        "pkey -in signer.key -pubout -out signer.pub",
    ):
        subprocess.run(["openssl", *arguments.split()], check=True)
    run = command("validate", "plan.yaml", "--out", "run", "--format", "json", "--sign", "signer.key")
    assert run.code == 0, run
    question = ("verify", "run", "--key", "signer.pub", "--policy", "policy.yaml", "--threshold", "450")
    answer = command(*question, "--model", "card.xlsx")
    assert answer.code == 0, answer
    assert command(*question, "--model", CARDS / "optbinning.csv").code == 1

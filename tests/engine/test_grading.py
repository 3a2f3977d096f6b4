"""A row gets the grade that the scale's owner gives it."""

import numpy as np
import polars as pl
import pytest

import governance
from governance.engine.grading import by_points
from governance.errors import InputError
from governance.plan import ModelSpec
from governance.record.scoring import Grade
from governance.run.master_scale import read_master_scale

POLICY = {"requirements": [{"id": "rows", "metric": "rows", "at_least": 1}]}


def test_a_32_bit_score_on_an_edge_reaches_the_grade():
    edges = np.arange(1, 100) / 100
    scale = [Grade(name=str(edge), pd=edge, min_points=edge) for edge in (0, *edges)]
    on_edge = edges.astype(np.float32)
    below = np.nextafter(on_edge, np.float32(0))
    assert by_points(scale, on_edge.astype(float), "").tolist() == list(range(1, 100))
    assert by_points(scale, below.astype(float), "").tolist() == list(range(99))


@pytest.fixture
def scale(tmp_path):
    def write(text):
        (tmp_path / "scale.csv").write_text(text)
        return tmp_path / "scale.csv"

    return write


@pytest.mark.parametrize("text", ["grade;PD (%)\nA;1,250\nB;12,500\n", "grade,PD (%)\nA,1.250\nB,12.500\n"])
def test_three_decimals_in_a_pd_are_not_thousands(scale, text):
    grades = read_master_scale(scale(text), ModelSpec(grade="grade", master_scale="scale.csv"), "model")
    assert [grade.pd for grade in grades] == [0.0125, 0.125]


def test_a_default_grade_needs_no_points(scale):
    path = scale("grade,pd,min_points\nA,1%,600\nB,5%,\nD,100%,\n")
    grades = read_master_scale(path, ModelSpec(score="points", master_scale="scale.csv"), "model")
    assert [grade.name for grade in grades] == ["A", "B"]


@pytest.fixture
def beside_grades(scale):
    def run(scores, **keys):
        rows = pl.DataFrame({"score": scores * 20, "grade": list("ABBC") * 20, "label": [0, 0, 0, 0, 1] * 16})
        path = str(scale("grade,pd\nA,1%\nB,5%\nC,20%\n"))
        model = {"score": "score", "grade": "grade", "master_scale": path, **keys}
        return governance.validate(
            {"model": model, "holdout": {"label": "label"}}, holdout=rows, policy=POLICY
        )

    return run


@pytest.mark.parametrize(
    ("scores", "threshold"),
    [([700, 640, 610, 500], 550), ([10, 300, 400, 900], 550), ([0.01, 0.04, 0.06, 0.2], 0.1)],
)
def test_scores_beside_grades_need_no_scale(beside_grades, scores, threshold):
    assert beside_grades(scores, threshold=threshold).measurement("alert_rate").value == 0.25
    assert beside_grades(scores).measurement("rows").value == 80


def test_a_cut_off_in_points_is_refused_for_pds(beside_grades):
    with pytest.raises(InputError, match="holds PDs"):
        beside_grades([0.01, 0.04, 0.06, 0.2], threshold=550)

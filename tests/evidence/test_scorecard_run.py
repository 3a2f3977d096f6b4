"""A model in points, with a master scale and a warning limit, from the run to its deployment."""

import json
import shutil

import fastexcel
import pytest
from junitparser import JUnitXml
from ruamel.yaml import YAML

import governance

SOURCE = """
import numpy as np

def points(rows):
    chance = rows["score"].to_numpy()
    return 600 + 20 * np.log2((1 - chance) / chance / 50)
"""
SCALE = "grade,pd,min_points\nA,0.01,580\nB,0.08,530\nC,0.4,\n"
PLAN = """
model:
  path: code/card.py:points
  features: [score]
  files: []
  scale: {base_points: 600, base_odds: 50, points_to_double: 20}
  master_scale: scale.csv
  threshold: {by: region, values: {north: 520}, default: 530}
  thresholds: {refer: 560}
holdout: {path: rows.parquet, label: label}
policy: gate.yaml
"""
RULES = [{"id": "auc", "metric": "roc_auc", "at_least": 0.6, "warn": {"at_least": 0.99}}]
CHECKS = {"grades_unjudged": {"level": "note", "reason": "The grades are reviewed elsewhere."}}
QUESTION = "verify run --key key.pub --policy gate.yaml --model code/card.py:points --allow-conditions"
QUESTION += " --threshold 530 --threshold region:north=520 --threshold refer=560"
SCALED = [*QUESTION.split(), "--scale", "600,50,20"]


@pytest.fixture(scope="module")
def done(tmp_path_factory, make_rows, keys):
    home = tmp_path_factory.mktemp("scorecard")
    (home / "code").mkdir()
    gate = json.dumps({"requirements": RULES, "checks": CHECKS})
    for name, text in {
        "code/card.py": SOURCE,
        "scale.csv": SCALE,
        "plan.yaml": PLAN,
        "gate.yaml": gate,
    }.items():
        (home / name).write_text(text)
    make_rows(1500).write_parquet(home / "rows.parquet")
    shutil.copy(keys["pipeline"].public, home / "key.pub")
    governance.validate(
        home / "plan.yaml", out=home / "run", formats="junit,xlsx", sign=keys["pipeline"].private
    )
    return home


@pytest.fixture
def here(done, tmp_path):
    return shutil.copytree(done, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("more", "code", "words"),
    [
        ("", 1, "600 points at odds of 50 to 1"),
        ("--scale 600,50,20 --master-scale scale.csv", 0, "may be deployed"),
        ("--scale 600,50,40", 1, "not as 600 points at odds of 50 to 1, which double every 40"),
        ("--scale riskier", 1, "riskier when higher"),
        ("--scale 600,50", 2, "is not a scale"),
        ("--scale 600,nan,20", 2, "is not a scale"),
        ("--scale 600,50,20 --master-scale gate.yaml", 1, "is not the master scale"),
        ("--master-scale nowhere.csv", 2, "nowhere.csv"),
    ],
)
def test_the_scale_is_part_of_the_question(here, command, more, code, words):
    result = command(*QUESTION.split(), *more.split())
    assert result.code == code and words in " ".join((result.out + result.err).split())


def test_another_master_scale_fails_the_question_and_the_replay(here, command):
    assert command("verify", "run", "--replay", "plan.yaml").code == 0
    (here / "scale.csv").rename(here / "kept.csv")
    assert "--master-scale" in command(*SCALED).out
    (here / "scale.csv").write_text(SCALE.replace("0.08", "0.8"))
    assert command(*SCALED).code == 1
    assert command(*SCALED, "--master-scale", "kept.csv").code == 0
    (problem,) = governance.verify("run", replay="plan.yaml").problems
    assert problem.startswith("master_scale")


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("refer: 560", "refer: 561", "model.thresholds"),
        ("north: 520", "north: 521", "model.threshold_by"),
        ("base_odds: 50", "base_odds: 60", "model.scale"),
        ("policy:", "challenger: {path: 'code/card.py:points'}\npolicy:", "challenger"),
    ],
)
def test_a_replay_names_the_setting_that_changed(here, old, new, named):
    (here / "plan.yaml").write_text(PLAN.replace(old, new))
    assert governance.verify(here / "run", replay=here / "plan.yaml").problems[0].startswith(named)


def test_an_amber_light_is_a_condition_everywhere(here, command):
    assert command(*(word for word in SCALED if word != "--allow-conditions")).code == 1
    command("assess", "run", "--out", "draft.yaml")
    (issue,) = YAML(typ="safe").load(here / "draft.yaml")["issues"]
    assert issue["title"] == "Target missed: “The scores rank risk well enough”"
    (suite,) = JUnitXml.fromfile(str(here / "run/junit.xml"))
    assert (suite.failures, suite.skipped) == (0, 1) and next(iter(suite)).result[0].message.startswith(
        "Amber"
    )
    (row,) = fastexcel.read_excel(here / "run/tables.xlsx").load_sheet("Findings").to_polars().to_dicts()
    assert (row["Light"], row["Warning limit, at least"]) == ("amber", 0.99)

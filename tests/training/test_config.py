import pytest

from governance.errors import InputError
from governance.training import TrainingConfig
from governance.training.config import load_config


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "train.yaml").write_text(f"data: {{path: rows.csv, label: bad}}\n{text}")
        return load_config(tmp_path / "train.yaml").content

    return load


def test_only_the_path_and_the_label_are_required(load):
    config = load("")
    assert list(config.members.chosen()) == ["xgboost", "focal_network", "random_forest"]
    assert (config.members.focal_network.alpha, config.members.focal_network.gamma) == (0.8, 2)
    assert config.negative_sampling_rate == 1


@pytest.mark.parametrize(
    "members",
    [
        "[random_forest, {xgboost: {max_depth: 3}}]",
        "\n  - xgboost: {max_depth: 3}\n  - random_forest:",
        "\n  xgboost:\n    max_depth: 3\n  random_forest:",
        "[{name: xgboost, max_depth: 3}, {name: random_forest}]",
    ],
)
def test_every_spelling_of_the_members_means_the_same(load, members):
    chosen = load(f"members: {members}").members.chosen()
    assert list(chosen) == ["xgboost", "random_forest"]
    assert chosen["xgboost"].max_depth == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("members:\n  - xgboost\n  - focal_network: {gama: 1}", r"line 4, .*Did you mean 'gamma'"),
        ("members:\n  - xgboost\n  - focal_network: {alpha: 80}", r"line 4, .*less than 1"),
        ("members: [xgbost]", "Did you mean 'xgboost'"),
        ("members: [xgboost, xgboost]", "names 'xgboost' twice"),
        ("members: []", "names no member"),
        ("members:", "should list members"),
        ("negative_sampling_rate: 0", "greater than 0"),
        ("folds: 1", "greater than or equal to 2"),
        ("costs: {false_alert: 50}", "'costs' needs data.amount"),
    ],
)
def test_faults_name_the_place_and_the_remedy(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_the_schema_accepts_a_list_of_members():
    from jsonschema import validate

    members = ["xgboost", {"random_forest": {"max_depth": 3}}]
    validate(
        {"data": {"path": "a.csv", "label": "y"}, "members": members}, TrainingConfig.model_json_schema()
    )

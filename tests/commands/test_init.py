import json
from pathlib import Path

import jsonschema
import polars as pl
import pytest
from ruamel.yaml import YAML

from governance import yamlfile
from governance.columns import Need
from governance.commands.init import FILES, init
from governance.errors import InputError
from governance.metrics import REGISTRY
from governance.models import load_model
from governance.plan import Plan
from governance.policy import load_policy
from governance.resources import shipped
from governance.tables import Reader, open_table

ROWS = pl.DataFrame(
    {
        "transaction_id": range(20),
        "booked": [f"2026-01-{day + 1:02}" for day in range(20)],
        "online": [0, 1] * 10,
        "region": ["north", "south"] * 10,
        "Amount": [10.5 + day for day in range(20)],
        "fraud_score": [day / 25 for day in range(20)],
        "isFraud": [0] * 16 + [1] * 4,
    }
)


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Run init on rows or text, and return the plan and the sentences."""
    monkeypatch.chdir(tmp_path)

    def run(rows=ROWS, model=None):
        Path("h.csv").write_text(rows if isinstance(rows, str) else rows.write_csv(), encoding="utf-8")
        sentences = init(Path("h.csv"), model, Path("out/review"))
        return yamlfile.load(Path("out/review/plan.yaml"), Plan).content, "\n".join(sentences)

    return run


def metrics(folder):
    return {one.metric for one in load_policy(folder / "policy.yaml").content.requirements}


def test_evident_roles_are_filled_in_and_marked(start):
    plan, said = start()
    found = plan.holdout
    assert (plan.model.score, plan.model.threshold, found.path) == ("fraud_score", 0.5, "../../h.csv")
    assert (found.label, found.amount, found.id, found.time) == (
        "isFraud",
        "Amount",
        "transaction_id",
        "booked",
    )
    assert "To do" not in said
    assert said.count("Guessed") == 6
    assert "label: isFraud  # GUESS" in Path("out/review/plan.yaml").read_text()
    assert not any(REGISTRY[name].needs for name in metrics(Path("out/review")))


@pytest.mark.parametrize("name", ["plan", "policy"])
def test_each_file_meets_the_schema_that_it_names(start, name):
    start()
    text = Path(f"out/review/{name}.yaml").read_text()
    assert text.startswith(f"# yaml-language-server: $schema={name}.schema.json\n")
    schema = json.loads(Path(f"out/review/{name}.schema.json").read_text())
    jsonschema.validate(YAML(typ="safe").load(text), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(YAML(typ="safe").load(text) | {"typo": 1}, schema)


def test_next_months_file_passes_the_rules(start):
    plan, _ = start()
    later = ROWS.with_columns(Amount=pl.col("Amount") * -1e3, region=pl.lit("west"), booked=None).drop(
        "online"
    )
    assert Reader(open_table(later, plan.holdout), {}, plan.holdout).read_all()[1].rows_used == 20


@pytest.mark.parametrize("name", ['a: "b" #c', "null", "1.10", "é\u2028\x1b😀", "a\nb", "{x}", "*"])
def test_names_are_quoted(start, name):
    plan, _ = start(
        pl.DataFrame({name: ROWS["fraud_score"], "label": ROWS["isFraud"], f"{name}2": ROWS["region"]})
    )
    assert plan.model.score == name
    assert name in plan.holdout.columns


def test_the_rarer_label_is_guessed_to_be_the_event(start):
    plan, said = start(ROWS.with_columns(isFraud=pl.Series(["good"] * 16 + ["bad"] * 4)))
    assert plan.holdout.positive == "bad"
    assert "Guessed holdout.positive" in said


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (ROWS.with_columns(isFraud=pl.Series(["good", "bad"] * 10)), "holdout.positive"),
        (ROWS.rename({"isFraud": "other"}), "It could be 'online', 'other'"),
        (ROWS.with_columns(new_score="fraud_score"), "It could be 'fraud_score', 'new_score'"),
        ("label;score\n1;1.000\n0;0\n", "holdout.decimal"),
    ],
)
def test_what_is_ambiguous_is_left_to_the_user(start, rows, words):
    assert words in start(rows)[1].partition("To do")[2]
    assert "TO DO" in Path("out/review/plan.yaml").read_text()


def test_an_optional_role_that_would_be_refused_is_left_out(start):
    spoiled = ROWS.with_columns(transaction_id=1, Amount=-1.0, booked=pl.lit("01/02/2026"))
    plan, said = start(spoiled)
    assert (plan.holdout.id, plan.holdout.amount, plan.holdout.time) == (None, None, None)
    assert "To do" not in said


def test_a_function_is_found_from_the_plans_folder(start):
    Path("scorer.py").write_text("def predict(rows):\n    return rows['Amount'].to_numpy() / 100\n")
    plan, said = start(model="scorer:predict")
    assert plan.model.path == "../../scorer.py:predict"
    assert "model.features" in said


def test_a_bundle_brings_its_label_threshold_and_costs(tmp_path):
    example = shipped("examples") / "card-fraud"
    said = init(example / "holdout.parquet", str(example / "model"), tmp_path)
    plan = yamlfile.load(tmp_path / "plan.yaml", Plan).content
    model = load_model(plan.model, tmp_path)
    assert not any("To do" in sentence for sentence in said)
    assert (plan.holdout.label, plan.holdout.amount, plan.model.threshold) == ("Class", "Amount", None)
    assert plan.costs.false_alert == model.training.costs["false_alert"]
    assert {"net_utility", "latency_p99_ms"} <= metrics(tmp_path)
    needs = {need.column: need for need in model.features} | {"y": Need("Class", "label")}
    table = open_table(tmp_path / plan.holdout.path, plan.holdout)
    assert Reader(table, needs, plan.holdout).read_all()[1].rows_used == 42_722


def test_nothing_is_overwritten_without_force(start):
    start()
    with pytest.raises(InputError, match="--force"):
        start()
    init(Path("h.csv"), None, Path("out/review"), force=True)
    assert sorted(file.name for file in Path("out/review").iterdir()) == sorted(FILES)


@pytest.mark.parametrize(
    ("data", "words"), [(b"label,caf\xe9\n1,2\n", "give it as --encoding"), (b"label,score\n", "no rows")]
)
def test_a_file_that_cannot_be_read_leaves_nothing(tmp_path, data, words):
    (tmp_path / "h.csv").write_bytes(data)
    with pytest.raises(InputError, match=words):
        init(tmp_path / "h.csv", None, tmp_path / "out")
    assert not (tmp_path / "out").exists()

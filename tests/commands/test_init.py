import json
import sqlite3
from contextlib import closing
from pathlib import Path

import jsonschema
import polars as pl
import pytest
from ruamel.yaml import YAML

import governance
from governance import yamlfile
from governance.analyses import REGISTRY
from governance.columns import Need
from governance.commands.init import FILES, init
from governance.errors import InputError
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
    return {one.metric for one in load_policy(folder / "policy.yaml", REGISTRY).content.requirements}


def test_evident_roles_are_filled_in_and_marked(start):
    plan, said = start()
    found = plan.holdout
    assert (plan.model.score, plan.model.threshold, found.path) == ("fraud_score", None, "../../h.csv")
    assert (found.label, found.amount, found.id, found.time) == (
        "isFraud",
        "Amount",
        "transaction_id",
        "booked",
    )
    assert "To do" not in said
    assert said.count("Guessed") == 5
    assert "label: isFraud  # GUESS" in Path("out/review/plan.yaml").read_text()
    assert {need for name in metrics(Path("out/review")) for need in REGISTRY[name].needs} == {"amounts"}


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


def test_the_threshold_is_asked_for_and_its_requirements_wait(start, make_rows):
    plan, said = start(make_rows())
    assert plan.model.threshold is None and "Give model.threshold" in said
    record = run_as_written()
    assert record.decision == "go_with_conditions" and record.measurement("recall").value is None
    file = Path("out/review/plan.yaml")
    file.write_text(file.read_text().replace("# threshold: CUT_OFF", "threshold: 0.8"))
    assert [finding.id for finding in run_as_written().findings if finding.blocks] == ["recall"]


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"foreign": ["yes", "no"], "creditability": ["good", "bad"]}, "creditability"),
        ({"history": ["good", "bad"], "repaid": ["yes", "no"]}, None),
        ({"default_address": [0, 1], "status": ["open", "closed"]}, None),
        ({"default": ["no", "yes"], "y": ["no", "yes"]}, None),
        ({"class": [1, 2, 3], "loan_status": ["Fully Paid", "Charged Off"]}, "loan_status"),
        ({"online": [0, 1], "default.payment.next.month": [0, 1]}, "default.payment.next.month"),
        ({"online": [0, 1], "ISFRAUD": [0, 1]}, "ISFRAUD"),
    ],
)
def test_the_label_is_guessed_only_where_its_name_or_values_show_it(start, columns, label):
    rows = pl.DataFrame({name: values * (12 // len(values)) for name, values in columns.items()})
    plan, said = start(rows.with_columns(score=pl.int_range(12) / 12))
    assert plan.holdout.label == label
    assert ("set holdout.label" in said) == (label is None)


@pytest.mark.parametrize(
    ("name", "is_used"),
    [("sample_weight", True), ("WGT", True), ("risk_weight", False), ("weight_kg", False)],
)
def test_sampling_weights_are_turned_on(start, name, is_used):
    plan, _ = start(ROWS.with_columns((20.0 - 19 * pl.col("isFraud")).alias(name)))
    assert plan.holdout.weight == (name if is_used else None)


@pytest.mark.parametrize(("name", "is_cluster"), [("deal_ref", True), ("id", True), ("merchant_id", False)])
def test_any_id_that_repeats_is_the_cluster_unless_strangers_share_it(start, make_rows, name, is_cluster):
    plan, _ = start(make_rows(200).with_columns((pl.int_range(200) // 4).alias(name)))
    assert plan.holdout.cluster == (name if is_cluster else None)


def test_the_rarer_label_is_guessed_to_be_the_event(start):
    plan, said = start(ROWS.with_columns(isFraud=pl.Series(["good"] * 16 + ["bad"] * 4)))
    assert plan.holdout.positive == "bad"
    assert "Guessed holdout.positive" in said


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (ROWS.with_columns(isFraud=pl.Series(["a", "b"] * 10)), "holdout.positive"),
        (ROWS.with_columns(isFraud=1 - pl.col("isFraud")), "80.0% of the rows are '1'"),
        (ROWS.drop("isFraud"), "It could be 'online'"),
        (ROWS.with_columns(weight=2.0, sample_weight=1.0), "It could be 'weight', 'sample_weight'"),
        (ROWS.rename({"isFraud": "other"}), "It could be 'online', 'region', 'other'"),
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


def run_as_written():
    return governance.validate("out/review/plan.yaml")


@pytest.mark.parametrize(
    ("score", "label", "start_at", "direction", "policy"),
    [
        ("points", "default", 480, "safer", "credit-review@2"),
        ("score", "bad", 0, "safer", "credit-review@2"),
        ("score", "label", 480, "safer", None),
        ("score", "label", 0, "riskier", None),
        ("risk_score", "default", 480, "riskier", "credit-review@2"),
        ("score", "is_fraud", 480, "riskier", "fraud-release@2"),
    ],
)
def test_points_and_ranks_get_a_scale_from_names_alone(start, score, label, start_at, direction, policy):
    plan, said = start(pl.DataFrame({score: range(start_at, start_at + 400, 20), label: ROWS["isFraud"]}))
    assert (plan.model.score, plan.model.scale.higher_is, plan.model.threshold) == (score, direction, None)
    assert "To do" not in said and (policy in said if policy else "ready policy" not in said)
    record = run_as_written()
    assert record.measurement("roc_auc").value == (direction == "riskier")
    assert all(one.checks[0].measurement.value is not None for one in record.findings if not one.built_in)


def test_a_bureau_score_may_be_only_a_feature(start):
    said = start(ROWS.rename({"fraud_score": "output"}).with_columns(bureau_score=pl.col("Amount") * 20))[1]
    assert "It could be 'bureau_score', 'output'" in said


GRADED = pl.DataFrame(
    {"obligor": range(60), "Rating": ["B", "AA", "C"] * 20, "ead": 5, "default": [0, 0, 1] + [0] * 57}
)
PDS = pl.col("Rating").replace_strict({"AA": 0.001, "B": 0.02, "C": 0.1})


def test_grades_with_their_pds_give_a_master_scale(start):
    plan, said = start(GRADED.with_columns(pd=PDS))
    assert (plan.model.grade, plan.holdout.id, plan.holdout.exposure) == ("Rating", "obligor", "ead")
    assert "rating-review" in said and "To do" not in said
    assert [(one.grade, one.pd) for one in run_as_written().ratings.grades] == [
        ("AA", 0.001),
        ("B", 0.02),
        ("C", 0.1),
    ]


def test_a_master_scale_beside_the_holdout_is_taken(start):
    Path("Master scale 2026.csv").write_text("grade,pd\nAA,0.001\nA,0.01\nB,0.02\nC,0.1\n")
    plan, _ = start(GRADED.with_columns(points=pl.int_range(500, 560)))
    assert plan.model.score == "points" and len(run_as_written().ratings.grades) == 4


def test_grades_alone_ask_for_the_master_scale(start):
    assert "save the master scale" in start(GRADED)[1].partition("To do")[2]


def test_grades_whose_rows_differ_in_pd_are_only_offered(start):
    plan, _ = start(GRADED.with_columns(pd=PDS.shift(1).fill_null(0.02)))
    assert (plan.model.score, plan.model.grade) == ("pd", None)
    assert "# grade: Rating" in Path("out/review/plan.yaml").read_text()


@pytest.mark.parametrize(
    ("columns", "cluster"),
    [
        ({"card_id": [1, 2] * 10}, "card_id"),
        ({"card_id": [1, 2] * 10, "CustomerID": ["a", "b"] * 10}, "CustomerID"),
        ({"LOANID": [1, 2] * 10}, "LOANID"),
        ({"card_id": [None, None, *range(18)]}, None),
        ({"card_type": ["credit", "debit"] * 10, "card": ["visa", "amex"] * 10}, None),
    ],
)
def test_a_card_or_customer_that_repeats_is_the_cluster(start, columns, cluster):
    assert start(ROWS.hstack(pl.DataFrame(columns)))[0].holdout.cluster == cluster


def test_with_no_label_the_plan_monitors(start, make_rows):
    plan, said = start(make_rows(500).drop("label"))
    assert plan.holdout.label is None and "monitoring@3" in said and "reference" in said.partition("To do")[2]
    assert run_as_written().policy.purpose == "review"
    make_rows(500, seed=1).drop("label").write_parquet("out/review/development.parquet")
    file = Path("out/review/plan.yaml")
    file.write_text(file.read_text().replace("# reference:", "reference:"))
    record = run_as_written()
    assert record.decision == "go" and {"alert-volume", "roc-auc"} <= set(record.policy.left_out)


@pytest.mark.parametrize("kind", ["glob", "delta", "sas", "database"])
def test_any_source_gives_a_plan_that_runs(command, monkeypatch, kind):
    rows = ROWS.select(score="fraud_score", label="isFraud")
    if kind == "glob":
        rows[:9].write_csv("week-1.csv"), rows[9:].write_csv("week-2.csv")
        given = ["week-*.csv"]
    elif kind == "delta":
        rows.write_delta("scores")
        given = ["scores"]
    elif kind == "sas":
        pytest.importorskip("pyreadstat").write_xport(rows, "scores.xpt")
        given = ["scores.xpt"]
    else:
        with closing(sqlite3.connect("bank.db")) as bank:
            rows.to_pandas().to_sql("scores", bank, index=False)
        monkeypatch.setenv("BANK", "sqlite:///bank.db")
        given = ["--url-from", "BANK", "--query", "select *\nfrom scores -- 'all': #1"]
    assert command("init", *given, "--out", "out/review").code == 0
    assert [run_as_written().measurement(name).value for name in ("rows", "events")] == [20, 4]


@pytest.mark.parametrize("given", [[], ["--query", "select 1"], ["h.csv", "--url-from", "A", "--query", "q"]])
def test_the_holdout_has_one_place(command, given):
    refused = command("init", *given)
    assert refused.code == 2 and "--url-from and --query" in refused.err


@pytest.mark.parametrize("path", ["model/model.cbm", "model"])
def test_a_catboost_file_and_an_mlflow_folder(start, path):
    from catboost import CatBoostClassifier

    rows = ROWS.select("Amount", "region").to_pandas()
    own = CatBoostClassifier(3, cat_features=["region"], verbose=0, thread_count=1, allow_writing_files=False)
    Path("model").mkdir()
    own.fit(rows, ROWS["isFraud"].to_numpy()).save_model("model/model.cbm")
    Path("model/MLmodel").write_text("flavors: {catboost: {data: model.cbm}}")
    plan, said = start(model=path)
    assert "To do" not in said
    assert load_model(plan.model, Path("out/review")).predict(ROWS["Amount", "region"]) == pytest.approx(
        own.predict_proba(rows)[:, 1]
    )
